"""The sorted-array form of a back-off model, which every estimator, reader and writer takes or gives."""

from dataclasses import dataclass

import numpy as np

from corpora.kernels import Flags, Ids, Singles
from corpora.numbering import as_bytes, join_spans, line_spans

UNKNOWN, BEGIN, END = 0, 1, 2
SPECIAL_SPELLINGS = b"<unk>\n<s>\n</s>\n"
LOG_ZERO = -99.0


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
    def unigrams(cls, size: int) -> "Ngrams":
        return cls(np.zeros(size, np.uint32), np.zeros(size, np.uint32), np.arange(size, dtype=np.uint32))


@dataclass(frozen=True)
class Level:
    ngrams: Ngrams
    log_prob: Singles
    backoff: Singles  # log10; empty at the highest order
    implied: Flags | None = None  # absent from the file that was read, and worked out by backing off


@dataclass(frozen=True)
class BackoffModel:
    spellings: bytes  # of the words in the order of their ids, each ending in a line feed
    levels: list[Level]

    def words_of(self, order: int, indices: Ids) -> Ids:
        """The word ids of some n-grams, one row each."""
        rows = np.empty((len(indices), order), np.uint32)
        for column in reversed(range(order)):
            ngrams = self.levels[column].ngrams
            rows[:, column] = ngrams.word[indices]
            indices = ngrams.context[indices]
        return rows

    def restricted(self, keep: list[Flags]) -> "BackoffModel":
        """Only the marked n-grams, with their values as they are. Their contexts and suffixes must be marked too."""
        new_word = np.cumsum(keep[0], dtype=np.uint32) - np.uint32(1)
        new_index = np.zeros(1, np.uint32)
        levels = []
        for level, marks in zip(self.levels, keep, strict=True):
            rows, old = np.flatnonzero(marks), level.ngrams
            ngrams = Ngrams(new_index[old.context[rows]], new_index[old.suffix[rows]], new_word[old.word[rows]])
            levels.append(Level(ngrams, level.log_prob[rows], level.backoff[rows if len(level.backoff) else []]))
            new_index = np.cumsum(marks, dtype=np.uint32) - np.uint32(1)
        data = as_bytes(self.spellings)
        starts, ends = line_spans(data)
        return BackoffModel(join_spans(data, starts[keep[0]], ends[keep[0]]), levels)
