"""Readers for treebanks: CoNLL-U and KNP."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from corpora.files import PathLike, read_blocks, read_lines


class Tree(NamedTuple):
    """A sentence's words (CoNLL-U) or phrases (KNP), each with its head's index, or -1 for the root."""

    units: list[str]
    heads: list[int]
    relations: list[str]
    tags: list[str]


def read_conllu(path: PathLike) -> Iterator[Tree]:
    """Trees with the treebank's own tags (XPOS). Ranges of words and empty nodes are passed over."""
    for _, lines in groupby((line for block in read_blocks(path) for line in block.lines()), bool):
        rows = [row for row in (line.split("\t") for line in lines) if row[0].isdigit()]
        if rows:
            yield Tree([r[1] for r in rows], [int(r[6]) - 1 for r in rows], [r[7] for r in rows], [r[4] for r in rows])


def read_knp(path: PathLike) -> Iterator[Tree]:
    """Trees of bunsetsu. A phrase's tag is that of its last word."""
    tree = Tree([], [], [], [])
    for _, line in read_lines(path):
        fields = line.split(" ")
        if line == "EOS":
            yield tree
            tree = Tree([], [], [], [])
        elif fields[0] in ("*", "+") and fields[1][:-1].lstrip("-").isdigit():
            if fields[0] == "*":
                tree.units.append("")
                tree.tags.append("")
                tree.heads.append(int(fields[1][:-1]))
                tree.relations.append(fields[1][-1])
        elif not line.startswith("# S-ID"):
            tree.units[-1] += fields[0]
            tree.tags[-1] = fields[3]
