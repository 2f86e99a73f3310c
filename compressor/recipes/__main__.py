"""Rebuild the shipped models: python -m compressor.recipes DATA WORK [tagger] [parser] [ja] [en]."""

import logging
import shutil
import sys
from pathlib import Path

from compressor.folder import SHIPPED
from compressor.recipes import sources
from compressor.recipes.english import EnglishRecipe
from compressor.recipes.japanese import JapaneseRecipe
from corpora.reporting import notes
from corpora.tagger import Tagger
from lmkit.dependency import model, read_trees, train


def main(data: Path, work: Path, parts: list[str]) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    notes.setLevel(logging.INFO)
    work.mkdir(parents=True, exist_ok=True)
    for part in parts or ["tagger", "parser", "ja", "en"]:
        if part == "tagger":
            Tagger.train(sources.tagged_english(data)).save()
        elif part == "parser":
            train(read_trees([data / "ja/wikipedia-train.knp.gz"]), sources.japanese_lines(data)).save(model.SHIPPED)
        else:
            recipe = JapaneseRecipe(data, work) if part == "ja" else EnglishRecipe(data, work)
            recipe.measure_folds()
            shutil.copytree(recipe.complete(), SHIPPED / part, dirs_exist_ok=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
