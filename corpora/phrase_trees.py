"""Japanese sentences as trees of phrases (bunsetsu), and reading them from KNP, CaboCha and JSON Lines."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, starmap
from typing import Any

import orjson

from corpora.files import PathLike, read_lines, source_name
from corpora.reporting import InputError, notes
from corpora.tokens import Word

KINDS = "DPAI"  # plain dependency, coordination, apposition, incomplete coordination
KNP_SPACE = "\\␣"
# KNP writes "* 3D"; the Kyoto corpus and CaboCha put the phrase's own number first.
_OPENER = re.compile(r"([*+]) (?:\d+ )?(-?\d+)([A-Z])[A-Z]*(?: .*)?")


@dataclass
class PhraseTree:
    """heads[i] is the index of phrase i's head, or -1 for the root."""

    phrases: list[str]
    heads: list[int]
    kinds: str = ""  # one of KINDS for each phrase; by default, all D
    place: str = ""
    choices: dict[int, list[str]] = field(default_factory=dict)  # the forms in which a phrase may be written
    distances: dict[int, float] = field(default_factory=dict)  # from a phrase to its head, in a source language
    probabilities: list[float] = field(default_factory=list)  # of each arc, from a parser
    words: list[list[Word]] = field(default_factory=list)  # of each phrase, from a parser

    @property
    def text(self) -> str:
        return "".join(self.phrases)

    def dependents(self) -> list[list[int]]:
        """Of each phrase, and last of all the roots."""
        found: list[list[int]] = [[] for _ in range(len(self.heads) + 1)]
        for index, head in enumerate(self.heads):
            found[head].append(index)
        return found

    def top_down(self) -> list[int]:
        """The phrases level by level from the root. Refuses what is no tree."""
        if len(self.heads) != len(self.phrases) or not all(-1 <= head < len(self.heads) for head in self.heads):
            raise InputError(f"{self.place or self.text}: a head is not among the phrases; number them from 0")
        dependents = self.dependents()
        order = dependents[-1][:1]
        for node in order:
            order += dependents[node]
        if len(order) != len(self.heads) or not order:
            raise InputError(
                f"{self.place or self.text}: this is no tree; give it one root, with head -1, and no cycle"
            )
        return order


def _surface(line: str) -> str:
    if "\t" in line:
        return line.partition("\t")[0]
    if line.startswith((KNP_SPACE, "\\  ")):
        return " "
    return line[:1] + re.split("[ \xa0]", line[1:], maxsplit=1)[0]


def _read_lattices(lines: Iterable[tuple[str, str]]) -> Iterator[PhraseTree]:
    tree = PhraseTree([], [])
    for place, line in lines:
        if line.strip() == "EOS":
            if tree.phrases:
                yield tree
            tree = PhraseTree([], [])
        elif opener := _OPENER.fullmatch(line.rstrip()):
            if opener[1] == "*":
                tree.phrases.append("")
                tree.heads.append(int(opener[2]))
                tree.kinds += opener[3] if opener[3] in KINDS else "D"
                tree.place = tree.place or place
        elif not tree.phrases:
            if not line.startswith(("#", ";;")):
                raise InputError(f'{place}: expected a phrase, such as "* 1D"; give KNP or CaboCha format')
        elif not line.startswith("@ ") or line.startswith("@ @ "):  # JUMAN lists other readings after "@"
            tree.phrases[-1] += _surface(line)
    if tree.phrases:
        yield tree


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value)


def _read_record(place: str, line: str) -> PhraseTree:
    tree = PhraseTree([], [], "", place)
    try:
        for index, phrase in enumerate(orjson.loads(line)["phrases"]):
            choices, kind, distance = (
                phrase.get("choices") or [phrase["text"]],
                phrase.get("kind", "D"),
                phrase.get("distance"),
            )
            if type(phrase["head"]) is not int or kind not in [*KINDS] or not isinstance(choices, list):
                raise TypeError
            if not all(map(_is_text, choices)) or not (distance is None or math.isfinite(distance)):
                raise TypeError
            tree.phrases.append(choices[0])
            tree.heads.append(phrase["head"])
            tree.kinds += kind
            if choices[1:]:
                tree.choices[index] = choices
            if distance is not None:
                tree.distances[index] = distance
    except orjson.JSONDecodeError, KeyError, TypeError, AttributeError:
        example = '{"phrases": [{"text": "本を", "head": 1}, {"text": "読む。", "head": -1}]}'
        raise InputError(f"{place}: not a tree; write each line as {example}") from None
    return tree


def is_tree_format(line: str) -> bool:
    """Whether a file that starts with this line holds trees, and not raw text."""
    return (
        line.lstrip().startswith(('{"', "{ ", "# ", ";;"))
        or line.strip() == "EOS"
        or bool(_OPENER.fullmatch(line.rstrip()))
    )


def trees_in(lines: Iterable[tuple[str, str]]) -> Iterator[PhraseTree]:
    """From lines that are not blank, each after its place. The first tells the format."""
    rest = iter(lines)
    if (first := next(rest, None)) is None:
        return
    every = chain([first], rest)
    yield from starmap(_read_record, every) if first[1].lstrip().startswith("{") else _read_lattices(every)


def read_trees(paths: Sequence[PathLike]) -> list[PhraseTree]:
    """A treebank. Most have a few slips, so what is no tree is passed over with a note."""
    trees, faults = [], []
    for tree in chain.from_iterable(trees_in(read_lines(path)) for path in paths):
        try:
            tree.top_down()
            trees.append(tree)
        except InputError as error:
            faults.append(error)
    if not trees:
        raise faults[0] if faults else InputError(f"{', '.join(map(source_name, paths))}: no trees; give a treebank")
    if faults:
        notes.warning("passed over %s sentences, the first at %s", f"{len(faults):,}", faults[0])
    return trees
