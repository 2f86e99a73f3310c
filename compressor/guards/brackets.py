"""Brackets and quotation marks stay balanced."""

import numpy as np

from compressor.batch import Batch
from compressor.decoder import CLOSING, INSIDE, OPENING
from compressor.guards.rules import Rules
from corpora.japanese import BRACKETS
from corpora.kernels import Flags, Ints, bounds_of, kernel
from corpora.tokens import Word, WordTable, ranges

_PAIRS = {"「": "」", "『": "』", "``": "''", "“": "”", "`": "'", '"': '"'}
_QUOTATION_KINDS = len(_PAIRS)
_PAIRS |= {opening: closing for opening, closing in BRACKETS.items() if opening not in _PAIRS}
# Japanese text often closes a half-width bracket with a full-width one.
_SAME = {"（": "(", "）": ")", "［": "[", "］": "]", "｢": "「", "｣": "」", "＂": '"'}
_OPENINGS = {mark: kind for kind, mark in enumerate(_PAIRS, 1)}
_CLOSINGS = {mark: kind for kind, mark in enumerate(_PAIRS.values(), 1)}
_MARKS = 3  # that one token can hold: MeCab reads a run of symbols such as %) as one word


def _marks(word: Word) -> list[int]:
    """The kind that each mark in the word opens, and the kind that it closes; 0 for none."""
    whole = word.text in _OPENINGS or word.text in _CLOSINGS
    symbols = [word.text] if whole else [_SAME.get(c, c) for c in word.text if c not in "'`’"]
    marks = [_SAME.get(mark, mark) for mark in symbols if mark in _OPENINGS or mark in _CLOSINGS][:_MARKS]
    if word.tag == "POS":
        marks = []
    return [kinds.get(mark, 0) for mark in marks + [""] * (_MARKS - len(marks)) for kinds in (_OPENINGS, _CLOSINGS)]


_table = WordTable(_marks, 2 * _MARKS)


@kernel
def _match(marks: Ints, ids: Ints, line_bounds: Ints) -> Ints:
    """Rows of opening token, closing token and kind, in the order in which they close."""
    pairs, count = np.empty((_MARKS * len(ids), 3), np.int64), 0
    waiting = np.empty((_MARKS * len(ids), 2), np.int64)
    for line in range(len(line_bounds) - 1):
        depth = 0
        for token in range(line_bounds[line], line_bounds[line + 1]):
            for slot in range(0, 2 * _MARKS, 2):
                opens, closes = marks[ids[token], slot], marks[ids[token], slot + 1]
                level = depth - 1 if closes else -1
                while level >= 0 and waiting[level, 1] != closes:
                    level -= 1
                if level >= 0:
                    pairs[count, 0], pairs[count, 1], pairs[count, 2] = waiting[level, 0], token, closes
                    count, depth = count + 1, depth - 1
                    for later in range(level, depth):
                        waiting[later, 0], waiting[later, 1] = waiting[later + 1, 0], waiting[later + 1, 1]
                elif opens:
                    waiting[depth, 0], waiting[depth, 1] = token, opens
                    depth += 1
    return pairs[:count]


def bracket_pairs(batch: Batch) -> Ints:
    tokens = batch.tokens
    return _match(_table(tokens.words), tokens.ids, tokens.bounds[tokens.text_bounds])


def depths(openings: Ints, closings: Ints, size: int) -> Ints:
    """How many of these pairs enclose each token, counting their own marks."""
    return np.cumsum(np.bincount(openings, minlength=size + 1) - np.bincount(closings + 1, minlength=size + 1))[:size]


def balance_brackets(rules: Rules, needs_marks: Flags) -> None:
    """A pair of marks stays, or goes with all that it encloses.

    An outermost quotation may also lose just its marks, unless it holds a token that `needs_marks`.
    """
    batch, size = rules.batch, len(needs_marks)
    openings, closings, kinds = bracket_pairs(batch).T
    spans_sentences = batch.last[openings] < closings
    quotation = (kinds <= _QUOTATION_KINDS) & ~spans_sentences
    alone = depths(openings[quotation], closings[quotation], size)
    marks_on_token = np.bincount(np.concatenate([openings, closings]), minlength=size)
    needy = bounds_of(needs_marks)
    free = quotation & (alone[openings] == 1) & (alone[closings] == 1) & (needy[openings] == needy[closings])
    free &= (marks_on_token[openings] == 1) & (marks_on_token[closings] == 1)

    low, high = batch.index.copy(), batch.index.copy()
    np.maximum.at(high, openings[~free], closings[~free])
    np.minimum.at(low, closings[~free], openings[~free])
    rules.takes_along(marks_on_token > 0, low, high)

    openings, closings = openings[free], closings[free]
    enclosed = ranges(openings, closings - openings + 1)
    rules.quotes[enclosed, 0], rules.quotes[enclosed, 1] = INSIDE, np.repeat(openings, closings - openings + 1)
    rules.quotes[openings, 0], rules.quotes[closings, 0] = OPENING, CLOSING
