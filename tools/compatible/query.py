import sys
from collections.abc import Iterator, Sequence

from corpora.files import Block, read_blocks
from corpora.parallel import map_threads
from lmkit import Perplexity, load
from lmkit.formats.query_report import query_report
from lmkit.scores import Scores

from ..querying import BLOCK_BYTES
from .flags import Flags

_LEVELS = {"0": ["summary"], "1": ["summary", "sentence"], "2": ["summary", "sentence", "word"]}


def main(arguments: Sequence[str]) -> None:
    flags = Flags("query", "-v summary lm.binary < test.txt")
    flags.add("model", help="an ARPA file or a binary")
    flags.switch("-n", help="do not put <s> and </s> around each line")
    flags.switch("-b", help="answer each line at once, as is always done")
    flags.add("-v", action="append", choices=[*_LEVELS["2"], *_LEVELS], help="what to write (default: all three)")
    flags.add("-l", choices=["lazy", "populate", "read", "parallel"], help="either way, a binary is mapped lazily")
    given = flags.read(arguments)
    shown = {level for name in given.v or ["2"] for level in _LEVELS.get(name, [name])}
    model = load(given.model)

    def score(block: Block) -> tuple[Scores, bytes]:
        scores = model.score_tokenised(block.data, None, not given.n, not given.n)
        detail = "word" in shown, "sentence" in shown
        return scores, query_report(block.data, scores, *detail) if any(detail) else b""

    def written() -> Iterator[Scores]:
        for scores, report in map_threads(score, read_blocks("-", BLOCK_BYTES, eager=True), Block.is_trickle):
            sys.stdout.buffer.write(report)
            sys.stdout.buffer.flush()
            yield scores

    result = Perplexity.of(written())
    if "summary" in shown:
        print(f"Perplexity including OOVs:\t{result.perplexity!r}")
        print(f"Perplexity excluding OOVs:\t{result.perplexity_without_oov!r}")
        print(f"OOVs:\t{result.oov}\nTokens:\t{result.tokens}")
