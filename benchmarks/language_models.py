"""Building and querying, beside KenLM. Usage: language_models.py DATA, with KenLM's programs on PATH."""

import shutil
import sys
import tempfile
from pathlib import Path
from shlex import quote

from timing import LMKIT, race, report, shell

import lmkit


def time_building(work: str, text: str, label: str, orders: tuple[int, ...]) -> None:
    for order in orders:
        ours = shell(f"{LMKIT} build {text} --order {order} -o {work}/ours-{order}.binary")
        lmplz = f"lmplz -o {order} -S {'40%' if label == 'news' else '100M'} -T {work} < {text}"
        # Through a pipe the two programs overlap; through a file they do not compete. The faster way counts.
        piped = shell(f"{lmplz} | build_binary /dev/stdin {work}/peer.binary")
        staged = shell(f"{lmplz} > {work}/peer.arpa && build_binary {work}/peer.arpa {work}/peer.binary")
        seconds, *peers = race(ours, piped, staged, rounds=1 if order > 3 else 2)
        report(f"text to binary, {label}, order {order}", seconds, min(peers))


def time_queries(work: str, text: str) -> None:
    model, arpa = f"{work}/ours-3.binary", f"{work}/ours.arpa"
    peer = shell(f"lmplz -o 3 -S 40% -T {work} < {text} > {work}/peer.arpa")
    report("text to ARPA, order 3", *race(shell(f"{LMKIT} build {text} -o {arpa}"), peer, rounds=1))
    ours, peer = shell(f"{LMKIT} convert {arpa} {work}/a.binary"), shell(f"build_binary {arpa} {work}/b.binary")
    report("ARPA to binary, order 3", *race(ours, peer, rounds=1))
    report(
        "perplexity", *race(shell(f"{LMKIT} perplexity {model} {text}"), shell(f"query -v summary {model} < {text}"))
    )
    report("score", *race(shell(f"{LMKIT} score {model} {text}"), shell(f"query -v sentence {model} < {text}")))
    try:
        import kenlm
    except ImportError:
        print("the kenlm module is not installed, so Python queries are not timed")
        return
    lines = Path(text).read_text(encoding="utf-8").split("\n")[:500_000]
    own, other = lmkit.load(model), kenlm.Model(model)
    batch, single, module = race(
        lambda: own.score_batch(lines), lambda: list(map(own.score, lines)), lambda: list(map(other.score, lines))
    )
    report("Python score_batch", batch, module)
    report("Python score, a call for each sentence", single, module)


def main(data: Path) -> None:
    if missing := [name for name in ("lmplz", "build_binary", "query") if not shutil.which(name)]:
        sys.exit(f"put KenLM's programs on PATH; missing: {', '.join(missing)}")
    with tempfile.TemporaryDirectory() as work:
        text = f"{work}/news.txt"
        shell(f"{LMKIT} tokenize --language en {quote(str(data))}/en/news-?.jsonl.gz > {text}")()
        print(f"{sum(len(line.split()) for line in Path(text).read_bytes().splitlines()):,} tokens")
        time_building(work, quote(str(data / "lm/republic/republic.txt")), "republic.txt", (3,))
        time_building(work, text, "news", (2, 3, 5))
        time_queries(work, text)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
