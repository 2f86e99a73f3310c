"""Preparing and compressing, beside one bare MeCab process. Usage: compressing.py DATA."""

import shlex
import sys
import tempfile
from pathlib import Path

from timing import LMKIT, Shell, race, report

from compressor import Compressor
from corpora.articles import read_articles
from corpora.english import EnglishAnalyser
from corpora.japanese import DETAILED_FORMAT, JapaneseAnalyser
from corpora.treebanks import read_conllu

COPIES = 100
WORD_AND_TAG = r"%m\t%F-[0,1,2,3]\n"
# The same library, dictionary and fields as lmkit uses, and nothing else.
BARE_MECAB = "import MeCab, sys; sys.stdout.writelines(map(MeCab.Tagger(sys.argv[1]).parse, sys.stdin))"


def bare_mecab(texts: list[str], path: Path, formats: tuple[str, str]):
    path.write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")
    command = [sys.executable, "-c", BARE_MECAB, JapaneseAnalyser("unidic-lite").arguments(*formats)]
    return Shell(f"{shlex.join(command)} < {path}")


def time_japanese(data: Path, work: Path) -> None:
    corpus, leads = [data / "ja/wikinews.jsonl.gz", data / "ja/kyoto-articles.jsonl.gz"], data / "ja/leads.jsonl"
    arguments = shlex.join(map(str, [*corpus, "--language", "ja", "--exclude", leads, "-o", work / "news"]))
    peer = bare_mecab(list(read_articles(corpus)), work / "corpus.txt", (WORD_AND_TAG, WORD_AND_TAG))
    report("prepare", *race(Shell(f"{LMKIT} prepare {arguments}"), peer))

    texts = list(read_articles([leads])) * COPIES
    peer = bare_mecab(texts, work / "leads.txt", DETAILED_FORMAT)
    for method in ("plm", "learned"):
        compressor = Compressor.load("ja", method)
        command, python, mecab = race(
            Shell(f"{LMKIT} compress --method {method} {work}/leads.txt"),
            lambda compressor=compressor: compressor.compress_batch(texts),
            peer,
        )
        report(f"{method}, command ({len(texts) / command:,.0f} leads a second)", command, mecab)
        report(f"{method}, Python ({len(texts) / python:,.0f} leads a second)", python, mecab)


def time_english(data: Path) -> None:
    analyser = EnglishAnalyser()
    texts = list(read_articles([data / "en/news-3.jsonl.gz"]))[:1000]
    tokens = analyser.analyse(texts)
    spellings = tokens.labels("word")
    tagging, everything = race(
        lambda: analyser.tagger.tag(spellings, tokens.ids, tokens.bounds), lambda: analyser.analyse(texts)
    )
    print(
        f"English, one core: tags {len(tokens.ids) / tagging:,.0f} tokens a second; "
        f"from raw text {len(tokens.ids) / everything:,.0f}"
    )
    trees = list(read_conllu(data / "en/ewt-dev.conllu.gz"))
    found = analyser.analyse([" ".join(tree.units) for tree in trees], split=False, tokenized=True).by_text("pos")
    right = [a == b for tags, tree in zip(found, trees, strict=True) for a, b in zip(tags, tree.tags, strict=True)]
    print(f"English tags right on EWT dev: {sum(right) / len(right):.1%}")
    lines, compressor = [line for text in texts for line in text.split("\n") if line.strip()], Compressor.load("en")
    (seconds,) = race(lambda: compressor.compress_batch(lines))
    print(f"English learned, Python: {len(tokens.lengths) / seconds:,.0f} sentences a second")


def time_one_sentence() -> None:
    for language in ("ja", "en"):
        sample = shlex.quote(str(Path(__file__).parents[1] / f"examples/sentences-{language}.txt"))
        (seconds,) = race(Shell(f"head -n 1 {sample} | {LMKIT} compress"), rounds=5)
        print(f"one sentence from the shell, {language}: {seconds:.2f} s")


if __name__ == "__main__":
    time_one_sentence()
    with tempfile.TemporaryDirectory() as folder:
        time_japanese(Path(sys.argv[1]), Path(folder))
    time_english(Path(sys.argv[1]))
