"""The exact search over head-final trees whose arcs do not cross.

A tree scores arcs[i, j] for each phrase i with head j, plus siblings[i, k] if k is the next dependent of j after i.
"""

from typing import NamedTuple

import numpy as np

from corpora.kernels import Floats, Ints, Number, bounds_of, inline, kernel


class Pairs(NamedTuple):
    """Every pair i < j of each sentence's phrases, by sentence, then i, then j."""

    first: Ints
    second: Ints
    bounds: Ints

    @classmethod
    def within(cls, bounds: Ints) -> Pairs:
        lengths = np.diff(bounds)
        later = np.repeat(bounds[1:], lengths) - np.arange(bounds[-1]) - 1
        first = np.repeat(np.arange(bounds[-1]), later)
        second = np.arange(len(first)) - np.repeat(bounds_of(later)[:-1], later) + first + 1
        return cls(first, second, bounds_of(lengths * (lengths - 1) // 2))


@inline
def _add(total: Number, term: Number, best: bool) -> Number:
    larger = max(total, term)
    return larger if best or abs(total - term) > 30 else larger + np.log1p(np.exp(-abs(total - term)))


@inline
def _inside(arcs: Floats, siblings: Floats, best: bool, whole: Floats, joined: Floats) -> None:
    """whole[a, j] covers subtrees of j that start at a; joined[i, j] covers the arc from i to j, and all under it."""
    for width in range(1, len(arcs)):
        for start in range(len(arcs) - width):
            head = start + width
            total = 0.0 if width == 1 else -np.inf
            for after in range(start + 1, head):
                total = _add(total, siblings[start, after] + whole[start + 1, after] + joined[after, head], best)
            joined[start, head], total = total + arcs[start, head], -np.inf
            for outer in range(start, head):
                total = _add(total, whole[start, outer] + joined[outer, head], best)
            whole[start, head] = total


@inline
def _share(term: Number, total: Number, left: Number, best: bool) -> Number:
    """A term's part of what its total was given. Of equally good best terms, the first takes all that is `left`."""
    return left * (term >= total - 1e-9) if best else left * np.exp(term - total)


@kernel
def usage(arcs: Floats, siblings: Floats, best: bool) -> tuple[Floats, Floats]:
    """The probability of each arc and each pair of siblings; or, with `best`, 1 for those of the best tree."""
    size = len(arcs)
    tables = np.zeros((5, size, size))
    whole, joined, whole_use, arc_use, sibling_use = tables[0], tables[1], tables[2], tables[3], tables[4]
    _inside(arcs, siblings, best, whole, joined)
    whole_use[0, size - 1] = 1
    for width in range(size - 1, 0, -1):
        for start in range(size - width):
            head = start + width
            left = whole_use[start, head]
            for outer in range(start, head if left > 1e-12 else start):
                share = _share(whole[start, outer] + joined[outer, head], whole[start, head], left, best)
                whole_use[start, outer] += share
                arc_use[outer, head] += share
                left -= share * best
            left, total = arc_use[start, head], joined[start, head] - arcs[start, head]
            for after in range(start + 1, head if left > 1e-12 else start):
                share = _share(
                    siblings[start, after] + whole[start + 1, after] + joined[after, head], total, left, best
                )
                sibling_use[start, after] += share
                whole_use[start + 1, after] += share
                arc_use[after, head] += share
                left -= share * best
    return arc_use, sibling_use


class Scores(NamedTuple):
    """For each of `Pairs`: of the first depending on the second, of its arc passing over it, and of being siblings."""

    arcs: Floats
    passings: Floats
    siblings: Floats


@kernel
def square(scores: Scores, start: int, size: int) -> tuple[Floats, Floats]:
    """One sentence's `arcs` and `siblings`, from its pairs at `start`."""
    arcs, siblings = np.zeros((size, size)), np.zeros((size, size))
    for first in range(size):
        passed = 0.0
        for second in range(first + 1, size):
            arcs[first, second], siblings[first, second] = scores.arcs[start] + passed, scores.siblings[start]
            passed, start = passed + scores.passings[start], start + 1
    return arcs, siblings


@kernel
def best_trees(scores: Scores, bounds: Ints, pair_bounds: Ints) -> tuple[Ints, Floats]:
    """The pair that is each phrase's arc in the best tree, or -1 for a root; and the probability of every pair."""
    chosen, chances = np.full(bounds[-1], -1), np.empty(pair_bounds[-1])
    for sentence in range(len(bounds) - 1):
        pair, size = pair_bounds[sentence], bounds[sentence + 1] - bounds[sentence]
        arcs, siblings = square(scores, pair, size)
        used, likely = usage(arcs, siblings, True)[0], usage(arcs, siblings, False)[0]
        for first in range(size):
            for second in range(first + 1, size):
                if used[first, second]:
                    chosen[bounds[sentence] + first] = pair
                chances[pair], pair = min(likely[first, second], 1.0), pair + 1
    return chosen, chances
