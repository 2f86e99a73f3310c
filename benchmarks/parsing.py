"""Parsing and ordering, beside one bare MeCab process, and GiNZA if it is on PATH. Usage: parsing.py DATA."""

import shutil
import sys
import tempfile
from pathlib import Path

from compressing import bare_mecab
from timing import LMKIT, Shell, race, report

from corpora.articles import read_articles
from corpora.japanese import DETAILED_FORMAT
from lmkit.dependency import Parser

COPIES, GINZA_COPIES = 100, 3


def main(data: Path, work: Path) -> None:
    leads = list(read_articles([data / "ja/leads.jsonl"]))
    texts, parser = leads * COPIES, Parser()
    peer = bare_mecab(texts, work / "many", DETAILED_FORMAT)
    command, python, mecab = race(
        Shell(f"{LMKIT} parse {work}/many"), lambda: parser.parse_batch(texts), peer, rounds=2
    )
    report(f"parse, command ({len(texts) / command:,.0f} leads a second)", command, mecab)
    report(f"parse, Python ({len(texts) / python:,.0f} leads a second)", python, mecab)
    (work / "few").write_text("".join(f"{text}\n" for text in leads * GINZA_COPIES), encoding="utf-8")
    if shutil.which("ginza"):
        ours, ginza = Shell(f"{LMKIT} parse {work}/few"), Shell(f"ginza -p 0 -f cabocha {work}/few")
        report(f"parse, beside GiNZA, {len(leads) * GINZA_COPIES:,} leads", *race(ours, ginza, rounds=1))
    (seconds,) = race(Shell(f"{LMKIT} reorder {work}/few"))
    print(f"reorder, from raw text: {len(leads) * GINZA_COPIES / seconds:,.0f} leads a second")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
