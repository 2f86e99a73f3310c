"""Cutting a compression out of its source, and what each step of it costs in characters."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from compressor.batch import Batch
from corpora.kernels import Ints, Number, inline, kernel
from corpora.tokens import Word, WordTable

_CLOSING = frozenset([*",.;:!?)]}%/", "''", "'", "...", "--", "-", "n't"])
_OPENING = frozenset([*"([{$£€/`", "``", "--", "-"])
_PLAIN_FIRST_WORD = re.compile(r"[^\w@#]*(\w+)\b(?!://|@|\.\w+\.\w\w|\.\w\w)")
START, END, LEAD, SPACE_AFTER, SPACE_BEFORE, DOT = range(6)
_ENDS_IN_DOT, _IS_DOT = 1, 2


def _describe(word: Word) -> list[int]:
    text = word.text
    return [
        text in _OPENING,
        text in _CLOSING or text[0] in "'!?",
        text[-1].isascii() and text[-1].isalnum(),
        text[0].isascii() and text[0].isalnum(),
        _IS_DOT if text == "." else _ENDS_IN_DOT * (text[-1] == "." and text[0].isalpha()),
    ]


_edges = WordTable(_describe, 5)


class Spacing(NamedTuple):
    """For each token: its START and END; the LEAD, or space before its sentence; whether it wants a space after
    and before it when it stands at a gap; and whether it is or ends in a DOT."""

    columns: Ints

    @classmethod
    def of(cls, batch: Batch, tokenized: bool) -> Spacing:
        tokens = batch.tokens
        opening, closing, latin_end, latin_start, dot = _edges(tokens.words)[tokens.ids].T
        gaps = tokens.starts - np.roll(tokens.ends, 1)
        gaps[[start for start, end in tokens.text_spans if start < end]] = 0
        spaced_before = gaps > 0
        spaced_after = np.roll(spaced_before, -1)
        if tokenized:
            after = before = np.ones_like(dot)
        elif batch.language == "en":
            after, before = spaced_after | (opening == 0), spaced_before | (closing == 0)
        else:
            after, before = spaced_after | latin_end, spaced_before | latin_start
        return cls(np.stack([tokens.starts, tokens.ends, gaps[batch.first], after, before, dot], axis=1))

    def character_costs(self, batch: Batch) -> NDArray[np.int32]:
        """The characters that each packed step adds to the output."""
        return _character_costs(self.columns, batch.bounds, batch.pair_bounds[-1])

    def pieces(self, batch: Batch, kept: Ints, kept_bounds: Ints) -> tuple[list[int], list[tuple[int, int, int]]]:
        """Bounds into a list of (spaces, start, end): a compression is these spaces and slices of its source."""
        bounds, pieces = _pieces(self.columns, batch.first, kept, kept_bounds)
        return bounds.tolist(), pieces.tolist()


@inline
def _spaces_across_gap(columns: Ints, left: Number, right: Number) -> Number:
    """1 or 0; or -1, where a full stop would double an abbreviation's dot and is left out."""
    if columns[left, SPACE_AFTER] and columns[right, SPACE_BEFORE]:
        return 1
    return -1 if columns[left, DOT] == _ENDS_IN_DOT and columns[right, DOT] == _IS_DOT else 0


@kernel
def _character_costs(columns: Ints, bounds: Ints, size: int) -> NDArray[np.int32]:
    costs, filled = np.zeros(size, np.int32), 0
    for sentence in range(len(bounds) - 1):
        start, stop = bounds[sentence], bounds[sentence + 1]
        for right in range(start, stop):
            for left in range(start - 1, right):
                if left < start:
                    spaces = columns[right, LEAD]
                elif left + 1 == right:
                    spaces = columns[right, START] - columns[left, END]
                else:
                    spaces = _spaces_across_gap(columns, left, right)
                costs[filled] = spaces + columns[right, END] - columns[right, START]
                filled += 1
        filled += stop - start + 1
    return costs


@kernel
def word_costs(bounds: Ints, pair_bounds: Ints) -> NDArray[np.int32]:
    """1 for each step but those to </s>."""
    costs = np.ones(pair_bounds[-1], np.int32)
    for sentence in range(len(bounds) - 1):
        costs[pair_bounds[sentence + 1] - (bounds[sentence + 1] - bounds[sentence] + 1) : pair_bounds[sentence + 1]] = 0
    return costs


@kernel
def _pieces(columns: Ints, first: Ints, kept: Ints, kept_bounds: Ints) -> tuple[Ints, Ints]:
    pieces, bounds = np.empty((2 * len(kept), 3), np.int64), np.zeros(len(kept_bounds), np.int64)
    count = 0
    for path in range(len(kept_bounds) - 1):
        for index in range(kept_bounds[path], kept_bounds[path + 1]):
            token, opens = kept[index], index == kept_bounds[path] or first[kept[index - 1]] != first[kept[index]]
            if opens:  # the source's own space between sentences, which also tells where each starts
                end = columns[first[token], START]
                pieces[count, 0], pieces[count, 1], pieces[count, 2] = -1, end - columns[token, LEAD], end
                count += 1
            if opens or kept[index - 1] + 1 != token:
                spaces = 0 if opens else _spaces_across_gap(columns, kept[index - 1], token)
                pieces[count, 0], pieces[count, 1] = max(spaces, 0), columns[token, START] - min(spaces, 0)
                count += 1
            pieces[count - 1, 2] = columns[token, END]
        bounds[path + 1] = count
    return bounds, pieces[:count]


def cut(source: str, pieces: Sequence[Sequence[int]], capitalise: bool) -> str:
    """Join the pieces that `Spacing.pieces` gives. One with -1 spaces comes before each sentence."""
    sentences: list[str] = []
    for spaces, start, end in pieces:
        if spaces < 0:
            sentences.append(source[start:end])
        else:
            sentences[-1] += " " * spaces + source[start:end]
    return "".join(map(_capitalised, sentences) if capitalise else sentences)


def _capitalised(sentence: str) -> str:
    """Addresses, and names such as iPhone, keep their own spelling."""
    word = _PLAIN_FIRST_WORD.match(sentence)
    if word is None or not word[1].islower() or len(initial := word[1][0].upper()) > 1:
        return sentence
    return sentence[: word.start(1)] + initial + sentence[word.start(1) + 1 :]
