"""Trees made ready for ordering. Nothing here depends on the order in which a tree listed its phrases."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import pairwise

import numpy as np

from corpora.kernels import Ints, bounds_of
from corpora.phrase_trees import KINDS, PhraseTree
from corpora.tokens import ranges
from lmkit.dependency.phrases import Phrases

_SUMMED = ("size", "comma", "verbal", "topic", "nesting", "points")


@dataclass(frozen=True)
class Family:
    """A head's dependents, in an order that only their contents decide."""

    tree: int
    head: int
    dependents: list[int]


@dataclass(frozen=True)
class Forest:
    """The table has a row for each form of each phrase. A phrase's forms are sorted, and the first speaks for it."""

    trees: Sequence[PhraseTree]
    families: list[Family]
    forms: list[str]
    form_bounds: list[list[int]]  # by tree, and then by phrase
    table: dict[str, Ints]
    head_rows: Ints

    @classmethod
    def of(cls, trees: Sequence[PhraseTree]) -> Forest:
        families, forms, form_bounds, head_rows, kinds = [], list[str](), [], [], []
        orders = [tree.top_down() for tree in trees]
        for number, (tree, order) in enumerate(zip(trees, orders, strict=True)):
            own = [sorted(set(tree.choices.get(index, [text]))) for index, text in enumerate(tree.phrases)]
            starts = (len(forms) + bounds_of(list(map(len, own)))).tolist()
            for index, (head, texts) in enumerate(zip(tree.heads, own, strict=True)):
                head_rows += [starts[index if head < 0 else head]] * len(texts)
                kinds += [KINDS.index(tree.kinds[index:][:1] or "D")] * len(texts)
                forms += texts
            form_bounds.append(starts)
            families += _families(number, tree, order, own)
        # Each is read with its head after it, which tells MeCab more than the phrase alone.
        read = Phrases.given(
            [
                [text, forms[head]] if head != row else [text]
                for row, (text, head) in enumerate(zip(forms, head_rows, strict=True))
            ]
        )
        table = {name: values[read.bounds[:-1]] for name, values in read.attributes.items()}
        table["kind"] = np.array(kinds, np.int64)
        table |= _subtree_attributes(table, trees, orders, form_bounds)
        return cls(trees, families, forms, form_bounds, table, np.array(head_rows, np.int64))

    def rows(self, tree: int, phrase: int) -> range:
        return range(*self.form_bounds[tree][phrase : phrase + 2])


def _families(number: int, tree: PhraseTree, top_down: Sequence[int], forms: Sequence[list[str]]) -> list[Family]:
    dependents, signatures = tree.dependents(), [b""] * len(forms)
    for node in reversed(top_down):
        dependents[node].sort(key=signatures.__getitem__)
        own = (
            forms[node],
            tree.kinds[node:][:1] or "D",
            tree.distances.get(node),
            [signatures[d] for d in dependents[node]],
        )
        signatures[node] = blake2b(repr(own).encode(), digest_size=12).digest()
    order = list(top_down[:1])
    for node in order:
        order += dependents[node]
    return [Family(number, node, dependents[node]) for node in order if dependents[node]]


def _subtree_attributes(
    table: dict[str, Ints], trees: Sequence[PhraseTree], orders: Sequence[list[int]], form_bounds: Sequence[list[int]]
) -> dict[str, Ints]:
    """Sums over each phrase and all under it, and what its dependents are."""
    own = np.column_stack([*(table[name] for name in _SUMMED), np.ones_like(table["size"])])
    under, links, dependents = np.zeros_like(own), np.zeros_like(table["size"]), np.zeros_like(table["size"])
    arcs = [
        (starts[node], starts[tree.heads[node]])
        for tree, order, starts in zip(trees, orders, form_bounds, strict=True)
        for node in reversed(order[1:])
    ]
    for row, head in arcs:
        under[head] += under[row] + own[row]
    rows, heads = np.array(arcs, np.int64).reshape(-1, 2).T
    np.add.at(links, heads, table["relation"][rows])
    np.add.at(dependents, heads, 1)
    starts, stops = np.array([span for bounds in form_bounds for span in pairwise(bounds)], np.int64).reshape(-1, 2).T
    first_form = np.repeat(starts, stops - starts)
    whole = dict(zip([f"all_{name}" for name in (*_SUMMED, "phrases")], (under[first_form] + own).T, strict=True))
    return whole | {"below": links[first_form], "dependents": dependents[first_form]}


def every_pair(rows: Ints, bounds: Ints) -> tuple[Ints, Ints, Ints]:
    """For groups of rows: each group's whole square of ordered pairs, and where each square starts."""
    sizes = np.diff(bounds)
    own_size, own_start = np.repeat(sizes, sizes), np.repeat(bounds[:-1], sizes)
    return np.repeat(rows, own_size), rows[ranges(own_start, own_size)], bounds_of(sizes * sizes)
