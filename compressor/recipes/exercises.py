"""What a teacher learns from: trees, and the words that compressions keep."""

from collections.abc import Sequence
from typing import NamedTuple

from compressor.recipes import sources
from compressor.recipes.pruning import is_mark
from corpora.pairs import Pair, align
from corpora.tokens import Word
from corpora.treebanks import Tree

type Outcome = tuple[float, float, float]  # whether a word stays, whether its head does, and whether its phrase does


class Exercise(NamedTuple):
    words: list[Word]
    tree: Tree | None = None
    keep: list[float] | None = None  # as an editor would
    keep_if_short: list[float] | None = None
    outcomes: list[list[Outcome]] | None = None  # in each of those two compressions
    like_pairs: list[float] | None = None  # in the style of the real pairs, which in English is a headline's


def words_of(language: str, texts: Sequence[str]) -> list[list[Word]]:
    tokens = sources.analyse(language, texts)
    return [[tokens.words[index] for index in tokens.ids[first:stop].tolist()] for first, stop in tokens.text_spans]


def from_trees(language: str, trees: Sequence[Tree]) -> list[Exercise]:
    words = words_of(language, [(" " if language == "en" else "").join(tree.units) for tree in trees])
    return [Exercise(own, tree) for own, tree in zip(words, trees, strict=True) if 2 < len(own) == len(tree.units) < 90]


def from_edits(language: str, pairs: Sequence[Pair]) -> list[Exercise]:
    """A second reference, where there is one, is a much shorter compression."""
    exercises = []
    for words, pair in zip(words_of(language, [pair.text for pair in pairs]), pairs, strict=True):
        chosen = [align([word.text for word in words], reference).kept for reference in pair.references[:2]]
        natural, *short = ([float(i in kept) for i in range(len(words))] for kept in chosen)
        exercises.append(Exercise(words, None, natural, short[0] if short else None))
    return [exercise for exercise in exercises if len(exercise.words) < 120]


def from_google(sentences: Sequence[sources.Tagged]) -> list[Exercise]:
    words = words_of("en", [" ".join(sentence.words) for sentence in sentences])
    return [
        Exercise(own, like_pairs=list(map(float, sentence.keep)))
        for own, sentence in zip(words, sentences, strict=True)
        if len(own) <= 70
    ]


def outcomes(words: Sequence[Word], heads: Sequence[int], kept: Sequence[float]) -> list[Outcome]:
    """A phrase stays if any word of it does."""
    staying = set()
    for node in (node for node, word in enumerate(words) if kept[node] and not is_mark(word)):
        while node not in staying:
            staying.add(node)
            node = heads[node]
    return [(kept[node], kept[head], float(node in staying)) for node, head in enumerate(heads)]
