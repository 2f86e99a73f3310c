"""The few kinds of rule that all guards are written in. Each forbids some gaps; the whole sentence breaks none."""

from collections.abc import Callable, Mapping

import numpy as np

from compressor.batch import Batch
from corpora.kernels import Flags, Ints, Singles, kernel
from corpora.tokens import Word, WordTable

_GAP_AFTER, _GAP_BEFORE = 1, 2


class WordClasses:
    """Named tests of a word, each run once for each distinct word."""

    def __init__(self, tests: Mapping[str, Callable[[Word], object]]) -> None:
        self._names = list(tests)
        self._table = WordTable(lambda word: [bool(test(word)) for test in tests.values()], len(tests), np.bool_)

    def __call__(self, batch: Batch) -> dict[str, Flags]:
        """For each name, which tokens pass its test."""
        return dict(zip(self._names, self._table(batch.tokens.words).T.take(batch.tokens.ids, axis=1), strict=True))


class Rules:
    """A gap is a run of deleted words. Its sides are the kept words, or sentence ends, before and after it."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        size = len(batch.tokens.ids)
        # A gap is forbidden if its left side's bits meet its right side's. The last entries are <s> and </s>.
        self._left, self._right = np.full(size + 1, _GAP_BEFORE), np.full(size + 1, _GAP_AFTER)
        self._next_bit = 4
        # A gap that holds a token must reach from its `low` to its `high`.
        self._low, self._high = batch.index.copy(), batch.index.copy()
        self._reach = np.full(size + 1, size)  # the farthest right side of a gap that has this left side
        self._not_alone = np.zeros(size, np.bool_)
        self.quotes = np.zeros((size, 2), np.int64)

    def needs_next(self, tokens: Flags) -> None:
        """If one of these is kept, so is the token after it."""
        self._left[:-1] |= tokens * _GAP_AFTER

    def needs_previous(self, tokens: Flags) -> None:
        self._right[:-1] |= tokens * _GAP_BEFORE

    def fuse_with_previous(self, tokens: Flags) -> None:
        """These stay or go together with the token before."""
        self.needs_previous(tokens)
        self.needs_next(self.batch.after(tokens))

    def fuse_with_next(self, tokens: Flags) -> None:
        self.fuse_with_previous(self.batch.before(tokens))

    def never_join(self, left: Flags, right: Flags, start: bool = False, end: bool = False) -> None:
        """No gap between a `left` token (or the sentence's start) and a `right` one (or its end)."""
        self._left |= np.append(left, start) * self._next_bit
        self._right |= np.append(right, end) * self._next_bit
        self._next_bit *= 2

    def never_first(self, tokens: Flags) -> None:
        """No gap from the sentence's start up to one of these."""
        self.never_join(np.zeros_like(tokens), tokens, start=True)

    def takes_along(self, tokens: Flags, low: Ints, high: Ints) -> None:
        """Deleting one of these deletes everything from its `low` to its `high`."""
        np.minimum(self._low, low, out=self._low, where=tokens)
        np.maximum(self._high, high, out=self._high, where=tokens)

    def completes(self, tokens: Flags, openers: Flags, breaks: Flags) -> None:
        """Deleting one of these deletes everything back to the last opener, unless a break comes after that."""
        opener = self.batch.run_start(openers | breaks)
        self.takes_along(tokens & openers[opener], opener, self.batch.index)

    def resumes_by(self, tokens: Flags, farthest: Ints) -> None:
        """After one of these, the next word kept is its `farthest` or an earlier one."""
        np.minimum(self._reach[:-1], farthest, out=self._reach[:-1], where=tokens)

    def keep(self, tokens: Flags) -> None:
        self._low[tokens] = -1

    def never_alone(self, tokens: Flags) -> None:
        """None of these is a whole gap."""
        self._not_alone |= tokens

    def barriers(self) -> Singles:
        """For each packed step, 0, or minus infinity if it is forbidden."""
        bounds, size = self.batch.bounds, self.batch.pair_bounds[-1]
        return _barriers(self._left, self._right, self._low, self._high, self._reach, self._not_alone, bounds, size)


@kernel
def _barriers(
    left: Ints, right: Ints, low: Ints, high: Ints, reach: Ints, not_alone: Flags, bounds: Ints, size: int
) -> Singles:
    barriers, filled = np.full(size, -np.inf, np.float32), 0
    for sentence in range(len(bounds) - 1):
        start, stop = bounds[sentence], bounds[sentence + 1]
        for second in range(start, stop + 1):
            filled += second - start + 1
            barriers[filled - 1] = 0
            bits, lowest = right[second if second < stop else -1], second
            if bits & _GAP_BEFORE:
                continue
            # No gap runs from <s> to </s>: at least one word stays.
            for first in range(second - 2, start - 2 + (second == stop), -1):
                lowest = min(lowest, low[first + 1])
                if high[first + 1] >= second or lowest < start:
                    break
                lone, side = first == second - 2 and not_alone[first + 1], first if first >= start else -1
                if lowest > first and not lone and second <= reach[side] and not left[side] & bits:
                    barriers[filled - second + first] = 0
    return barriers
