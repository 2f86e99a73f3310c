"""Learning a dependency model from a treebank and, for word order, from raw text too."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from corpora.articles import in_batches
from corpora.kernels import Ints, Singles
from corpora.parallel import map_processes
from corpora.phrase_trees import KINDS, PhraseTree
from corpora.reporting import InputError, track
from lmkit.dependency import attachment, chunking, precedence
from lmkit.dependency.model import SHAPES, DependencyModel
from lmkit.dependency.parsing import Parser
from lmkit.dependency.phrases import Phrases
from lmkit.dependency.search import Pairs
from lmkit.dependency.siblings import Forest
from lmkit.dependency.statistics import Statistics

_BATCH_CHARACTERS = 1 << 18


def head_indices(trees: Sequence[PhraseTree], bounds: Ints) -> Ints:
    """Each phrase's head among all the trees' phrases, or -1."""
    heads = np.array([head for tree in trees for head in tree.heads], np.int64)
    return np.where(heads < 0, -1, heads + np.repeat(bounds[:-1], np.diff(bounds)))


def from_treebank(trees: Sequence[PhraseTree], parser: bool) -> DependencyModel:
    """All but word order. Without `parser`, only what ordering needs."""
    for tree in trees:
        if len(tree.top_down()) > chunking.MOST_PHRASES:
            raise InputError(f"{tree.place}: over {chunking.MOST_PHRASES} phrases; split the sentence")
    if not any(len(tree.phrases) > 1 for tree in trees):
        raise InputError("no tree has two phrases; give a treebank of whole sentences")
    phrases = Phrases.given([tree.phrases for tree in trees])
    table, bounds, heads = phrases.attributes, phrases.bounds, head_indices(trees, phrases.bounds)
    weights = {name: np.zeros(shape, np.float32) for name, shape in SHAPES.items()}
    if parser:
        rows = attachment.pair_rows(table, bounds, pairs := Pairs.within(bounds))
        kinds = np.array([KINDS.index(kind) for tree in trees for kind in tree.kinds.ljust(len(tree.heads), "D")])
        arcs = heads[pairs.first] == pairs.second
        weights["chunker"] = chunking.fit_chunker(trees)
        weights["attachment"] = attachment.fit_attachment(rows, heads, bounds, pairs)
        weights["kinds"] = attachment.fit_kinds(rows[arcs], kinds[pairs.first[arcs]])
    return DependencyModel(**weights, statistics=Statistics.count(table, bounds, heads))


def with_order(model: DependencyModel, trees: Sequence[PhraseTree], start: Singles | None) -> DependencyModel:
    return replace(model, precedence=precedence.fit_precedence(Forest.of(trees), start))


class _ParsedText:
    def __init__(self, model: DependencyModel, trees: Sequence[PhraseTree]) -> None:
        self._parser, self._known = Parser(model), {tree.text for tree in trees}

    def __call__(self, texts: list[str]) -> Forest | None:
        """Whole sentences that the treebank does not have."""
        parsed = (tree for trees in self._parser.parse_lines(texts) for tree in trees)
        trees = [
            replace(tree, words=[]) for tree in parsed if tree.text.endswith("。") and tree.text not in self._known
        ]
        return Forest.of(trees) if trees else None


def order_of_text(model: DependencyModel, trees: Sequence[PhraseTree], texts: Iterable[str]) -> Singles:
    """Weights for word order, from raw text as this model parses it."""
    forests = map_processes(_ParsedText(model, trees), in_batches(track(texts, "texts"), _BATCH_CHARACTERS))
    return precedence.pretrain_precedence(filter(None, forests))


def train(trees: Sequence[PhraseTree], texts: Iterable[str] | None = None) -> DependencyModel:
    """Word order is learned first from `texts`, if there are any, and then from the trees."""
    model = from_treebank(trees, True)
    return with_order(model, trees, None if texts is None else order_of_text(model, trees, texts))
