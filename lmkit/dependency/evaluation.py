"""Measuring a dependency model against a treebank."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from corpora.phrase_trees import PhraseTree
from corpora.reporting import InputError, track
from lmkit.dependency import generation, parsing
from lmkit.dependency.chunking import boundaries, chunk
from lmkit.dependency.generation import Generator
from lmkit.dependency.model import DependencyModel
from lmkit.dependency.parsing import Parser
from lmkit.dependency.phrases import Phrases, analyse
from lmkit.dependency.training import from_treebank, head_indices, order_of_text, with_order


def _boundary_counts(model: DependencyModel, trees: Sequence[PhraseTree]) -> tuple[int, int]:
    """Twice the boundaries that are right, and those found plus those wanted."""
    tokens = analyse([tree.text for tree in trees], split=False)
    opens, right, total = np.zeros(len(tokens.ids) + 1, np.bool_), 0, 0
    opens[chunk(model.chunker, tokens).token_bounds] = True
    for index, (tree, (start, stop)) in enumerate(zip(trees, tokens.text_spans, strict=True)):
        words, cuts = tokens.spelled(index), np.flatnonzero(opens[start : stop + 1]).tolist()
        found = boundaries(["", *("".join(words[low:high]) for low, high in pairwise(cuts))])
        wanted = boundaries(tree.phrases)
        right, total = right + 2 * len(found & wanted), total + len(found) + len(wanted)
    return right, total


def _order_counts(generator: Generator, trees: Sequence[PhraseTree]) -> tuple[int, int]:
    """How many heads with two or more dependents get them all in order, and how many there are."""
    right = total = 0
    for tree, (best,) in zip(trees, generator.reorder_batch(trees), strict=True):
        places = np.argsort(best.order)
        for dependents in filter(lambda own: len(own) > 1, tree.dependents()):
            right, total = right + bool((np.diff(places[dependents]) > 0).all()), total + 1
    return right, total


def _counts(model: DependencyModel, trees: Sequence[PhraseTree], parser: bool) -> dict[str, tuple[int, int]]:
    counts = {f"order, {method}": _order_counts(Generator(model, method), trees) for method in generation.METHODS}
    if parser:
        counts["boundary F1"] = _boundary_counts(model, trees)
        phrases = Phrases.given([tree.phrases for tree in trees])
        heads, last = head_indices(trees, phrases.bounds), phrases.bounds[1:] - 1
        for method in parsing.METHODS:
            right = np.delete(Parser(model, method).attach(phrases).heads == heads, last)
            counts[f"attachment, {method}"] = int(right.sum()), len(right)
    return counts


def evaluate(
    trees: Sequence[PhraseTree],
    model: DependencyModel | None = None,
    folds: int | None = None,
    texts: Iterable[str] | None = None,
    parser: bool = True,
) -> dict[str, float]:
    """Shares from 0 to 1. With `folds`, each block of the trees is measured by a model trained on the others.

    Those models' word order starts from `texts`, which are parsed once, by a parser trained on all the trees.
    """
    if folds is None and texts is None:
        parts = [_counts(model or DependencyModel.load(), trees, parser)]
    elif model is not None or folds is None or not 2 <= folds <= len(trees):
        raise InputError(
            "folds, from 2 to one for each tree, train their own models; give a model, or folds and any text"
        )
    else:
        start = None if texts is None else order_of_text(from_treebank(trees, True), trees, texts)
        parts = []
        for low, high in track(pairwise(len(trees) * fold // folds for fold in range(folds + 1)), "folds"):
            others = [*trees[:low], *trees[high:]]
            parts.append(_counts(with_order(from_treebank(others, parser), others, start), trees[low:high], parser))
    totals = {name: np.sum([part[name] for part in parts], axis=0) for name in parts[0]}
    return {name: float(right / total) for name, (right, total) in totals.items() if total}
