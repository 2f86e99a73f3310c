"""The sorted-array form of a back-off model, which every estimator, reader, editor and writer takes or gives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.kernels import Flags, Ids, Singles
from corpora.numbering import as_bytes, join_spans, line_spans
from lmkit.columns import computed, filled, gathered, mark, running_totals, selected

UNKNOWN, BEGIN, END = 0, 1, 2
SPECIAL_SPELLINGS = b"<unk>\n<s>\n</s>\n"
HIGHEST_ORDER = 255  # one byte in a binary's header
LOG_ZERO = -99.0
MISSING_UNKNOWN_LOG_PROB = -100.0  # as in KenLM
NO_BACKOFFS = np.empty(0, np.float32)


@dataclass(frozen=True)
class Ngrams:
    """The n-grams of one order, sorted by their words' ids from left to right.

    `context` and `suffix` index the order below: the n-gram without its last word, and without its first.
    Both always exist. Unigrams stand in the order of their ids, and both point to 0, the empty n-gram.
    """

    context: Ids
    suffix: Ids
    word: Ids  # the last one

    def __len__(self) -> int:
        return len(self.word)

    @classmethod
    def unigrams(cls, size: int) -> Ngrams:
        return cls(np.zeros(size, np.uint32), np.zeros(size, np.uint32), np.arange(size, dtype=np.uint32))


class Counted(NamedTuple):
    ngrams: Ngrams
    counts: NDArray[Any]  # unsigned


@dataclass(frozen=True)
class Level:
    ngrams: Ngrams
    log_prob: Singles
    backoff: Singles  # log10; empty at the highest order
    implied: Flags | None = None  # not the model's own, but part of a longer one; worked out by backing off

    def listed(self) -> Flags:
        """The model's own n-grams, in a new array."""
        implied, size = self.implied, len(self.ngrams)
        return filled(True, size, np.bool_) if implied is None else computed(lambda p: ~implied[p], size, np.bool_)


@dataclass(frozen=True)
class BackoffModel:
    spellings: bytes  # of the words in the order of their ids, each ending in a line feed
    levels: list[Level]

    @property
    def ngrams(self) -> list[Ngrams]:
        return [level.ngrams for level in self.levels]

    def truncated(self, order: int) -> BackoffModel:
        *lower, top = self.levels[:order]
        return BackoffModel(self.spellings, [*lower, replace(top, backoff=NO_BACKOFFS)])

    def restricted(self, keep: Sequence[Flags]) -> BackoffModel:
        """Only the marked n-grams, with their values as they are. Their contexts and suffixes must be marked too."""
        spellings, ngrams, rows = restrict(self.spellings, self.ngrams, keep)
        levels = []
        for level, own, chosen in zip(self.levels, ngrams, rows, strict=True):
            backoff = gathered(level.backoff, chosen) if len(level.backoff) else NO_BACKOFFS
            implied = None if level.implied is None else gathered(level.implied, chosen)
            levels.append(Level(own, gathered(level.log_prob, chosen), backoff, implied))
        return BackoffModel(spellings, levels)

    def needed(self, suffixes: bool) -> list[Flags]:
        """The model's own n-grams, and their contexts; with `suffixes`, those too."""
        marks = [level.listed() for level in self.levels]
        for index in reversed(range(1, len(marks))):
            if self.levels[index - 1].implied is not None:
                mark(self.levels[index].ngrams.context, marks[index - 1], marks[index])
                if suffixes:
                    mark(self.levels[index].ngrams.suffix, marks[index - 1], marks[index])
        return marks

    def compacted(self) -> BackoffModel:
        """Without the implied n-grams that no other needs."""
        keep = self.needed(suffixes=True)
        keep[0][: END + 1] = True
        return self if all(marks.all() for marks in keep) else self.restricted(keep)


def words_of(ngrams: Sequence[Ngrams], indices: Ids) -> Ids:
    """The word ids of some n-grams of the highest order given, one row each."""
    rows = np.empty((len(indices), len(ngrams)), np.uint32)
    for column in reversed(range(len(ngrams))):
        rows[:, column] = ngrams[column].word.take(indices)
        indices = ngrams[column].context.take(indices)
    return rows


def made_of(ngrams: Sequence[Ngrams], allowed: Flags) -> list[Flags]:
    """For each order, the n-grams whose words are all allowed."""

    def extend(below: Flags, own: Ngrams) -> Flags:
        return computed(lambda part: below[own.context[part]] & allowed[own.word[part]], len(own), np.bool_)

    marks = [allowed.copy()]
    for own in ngrams[1:]:
        marks.append(extend(marks[-1], own))
    return marks


def spellings_of(spellings: bytes, chosen: NDArray[Any]) -> bytes:
    data = as_bytes(spellings)
    starts, ends = line_spans(data)
    return join_spans(data, starts[chosen], ends[chosen])


def restrict(
    spellings: bytes, ngrams: Sequence[Ngrams], keep: Sequence[Flags]
) -> tuple[bytes, list[Ngrams], list[Ids]]:
    """The marked words and n-grams, and where the n-grams stood."""
    new_word, new_index = running_totals(keep[0]), np.zeros(1, np.uint32)

    def renumbered(numbers: Ids, old: Ids, chosen: Ids) -> Ids:
        return computed(lambda part: numbers.take(old.take(chosen[part])), len(chosen), np.uint32)

    kept, rows = [], [selected(marks) for marks in keep]
    for old, marks, chosen in zip(ngrams, keep, rows, strict=True):
        context, suffix = renumbered(new_index, old.context, chosen), renumbered(new_index, old.suffix, chosen)
        kept.append(Ngrams(context, suffix, renumbered(new_word, old.word, chosen)))
        new_index = running_totals(marks)
    return spellings_of(spellings, keep[0]), kept, rows
