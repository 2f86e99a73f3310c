"""Operations on arrays that have an entry for every token or n-gram. They go piece by piece, on all cores."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpora.kernels import Flags, Ids, Ints, bare_kernel, bounds_of
from corpora.parallel import RANGE_STEP, map_threads, over_ranges
from lmkit.memory import new_array, windows


def computed(formula: Callable[[slice], Any], size: int, dtype: DTypeLike) -> NDArray[Any]:
    """The array whose every part is formula(part)."""
    result = new_array(size, dtype)
    over_ranges(lambda start, stop: result.__setitem__(slice(start, stop), formula(slice(start, stop))), size)
    return result


def filled(value: float, size: int, dtype: DTypeLike) -> NDArray[Any]:
    return computed(lambda part: value, size, dtype)


def gathered(values: NDArray[Any], indices: Ids) -> NDArray[Any]:
    return computed(lambda part: values.take(indices[part]), len(indices), values.dtype)


@bare_kernel
def _scatter(
    values: NDArray[Any], places: Ids, result: NDArray[Any], low: int, high: int, start: int, stop: int
) -> None:
    for index in range(start, stop):
        if low <= places[index] < high:
            result[places[index]] = values[index]


def scatter(values: NDArray[Any], places: Ids, result: NDArray[Any]) -> NDArray[Any]:
    """Set result[places] = values. Values for the same place must be equal."""
    for window in windows(result):
        over_ranges(partial(_scatter, values, places, result, *window), len(values))
    return result


def scattered(values: NDArray[Any], places: Ids, size: int) -> NDArray[Any]:
    return scatter(values, places, new_array(size, values.dtype))


def joined(pieces: Sequence[NDArray[Any]]) -> NDArray[Any]:
    if len(pieces) == 1:
        return pieces[0]
    bounds = bounds_of([len(piece) for piece in pieces])
    result = new_array(int(bounds[-1]), pieces[0].dtype)
    list(map_threads(lambda n: np.copyto(result[bounds[n] : bounds[n + 1]], pieces[n]), range(len(pieces))))
    return result


@bare_kernel
def _mark(indices: Ids, marks: Flags, low: int, high: int) -> None:
    for index in indices:
        if low <= index < high:
            marks[index] = True


def mark(indices: Ids, marks: Flags, where: Flags | None = None) -> Flags:
    """Set marks[indices[where]]."""

    def mark_part(low: int, high: int, start: int, stop: int) -> None:
        own = indices[start:stop]
        _mark(own if where is None else own[where[start:stop]], marks, low, high)

    for window in windows(marks):
        over_ranges(partial(mark_part, *window), len(indices))
    return marks


def marked(indices: Ids, size: int) -> Flags:
    return mark(indices, new_array(size, np.bool_))


@bare_kernel
def _tally(values: Ids, counts: Ids) -> None:
    for value in values:
        counts[value] += 1


def histogram(values: Ids, size: int) -> Ids:
    counts = new_array(size, np.uint32)
    _tally(values, counts)
    return counts


@bare_kernel
def add_at(totals: NDArray[np.uint64], places: Ids, values: NDArray[Any]) -> None:
    for index in range(len(places)):
        totals[places[index]] += np.uint64(values[index])


def running_totals(counts: NDArray[Any]) -> Ids:
    """For each entry and for the end, the sum of the entries before it."""
    totals = new_array(len(counts) + 1, np.uint32)
    before = bounds_of(over_ranges(lambda start, stop: counts[start:stop].sum(dtype=np.int64), len(counts)))

    def add_up(start: int, stop: int) -> None:
        totals[start + 1 : stop + 1] = counts[start:stop].cumsum(dtype=np.uint32) + before[start // RANGE_STEP]

    over_ranges(add_up, len(counts))
    return totals


def selected(marks: Flags) -> Ids:
    """The indices of the marked entries."""
    bounds = bounds_of(over_ranges(lambda start, stop: np.count_nonzero(marks[start:stop]), len(marks)))
    indices = new_array(int(bounds[-1]), np.uint32)

    def find(start: int, stop: int) -> None:
        indices[slice(*bounds[start // RANGE_STEP :][:2])] = start + np.flatnonzero(marks[start:stop])

    over_ranges(find, len(marks))
    return indices


def count_of_counts(counts: NDArray[Any], up_to: int) -> Ints:
    """How many entries have each value from 0 to `up_to`."""

    def count(start: int, stop: int) -> Ids:
        return histogram(np.minimum(counts[start:stop], up_to + 1).astype(np.uint32, copy=False), up_to + 2)

    seen: Ints = np.array(over_ranges(count, len(counts)), np.int64).sum(0)
    return seen[:-1]
