"""Sorting 64-bit keys whose upper half is a word or an n-gram, and whose lower half says where it came from."""

from functools import partial
from itertools import pairwise

import numpy as np

from corpora.instructions import prefetch
from corpora.kernels import Hashes, Ids, Number, bare_kernel, bounds_of, inline
from corpora.parallel import RANGE_STEP, core_count, map_threads
from lmkit.columns import computed, histogram, running_totals
from lmkit.memory import new_array, scratch_array, window_size, windows

HALF = np.uint64(32)
FEW_KEYS = 32  # up to which insertion sort is the faster
_DIGIT_BITS = 11
DIGITS = 1 << _DIGIT_BITS
_AHEAD = 16


@inline
def insertion_sort(keys: Hashes, start: Number, stop: Number) -> None:
    for index in range(start + 1, stop):
        key, slot = keys[index], index
        while slot > start and keys[slot - 1] > key:
            keys[slot] = keys[slot - 1]
            slot -= 1
        keys[slot] = key


@bare_kernel
def radix_sort(keys: Hashes, spare: Hashes, tally: Ids) -> None:
    """Sort by the upper half of each key, looking only at the bits in which the keys differ."""
    least = most = keys[0]
    for key in keys:
        least, most = min(least, key), max(most, key)
    least = least >> HALF << HALF
    bits = int(np.log2(((most - least) >> HALF) + 0.5) + 1)
    passes = -(-bits // min(_DIGIT_BITS, int(np.log2(len(keys))) + 1))
    source, target = keys, spare[: len(keys)]
    for done in range(passes):
        width = -(-bits // passes)
        shift, mask = np.uint64(32 + done * width), np.uint64((1 << width) - 1)
        tally[: 1 << width] = 0
        for key in source:
            tally[((key - least) >> shift) & mask] += 1
        total = 0
        for digit in range(1 << width):
            tally[digit], total = total, total + tally[digit]
        for key in source:
            bucket = ((key - least) >> shift) & mask
            target[tally[bucket]] = key
            tally[bucket] += 1
        source, target = target, source
    for index in range(len(keys) * (passes % 2)):
        keys[index] = source[index]


@bare_kernel
def _place_keys(major: Ids, minor: Ids, low: int, high: int, free: Ids, keys: Hashes) -> None:
    for index in range(len(major)):
        prefetch(free, major[min(index + 2 * _AHEAD, len(major) - 1)])
        prefetch(keys, free[major[min(index + _AHEAD, len(major) - 1)]])
        if low <= major[index] < high:
            keys[free[major[index]]] = np.uint64(minor[index]) << HALF | np.uint64(index)
            free[major[index]] += 1


@bare_kernel
def _sort_runs(bounds: Ids, keys: Hashes, spare: Hashes, tally: Ids) -> int:
    """Sort each run, and replace each upper half by its number among the distinct ones. Gives how many there are."""
    distinct = 0
    for run in range(len(bounds) - 1):
        start, stop = np.int64(bounds[run]), np.int64(bounds[run + 1])
        if stop - start > FEW_KEYS:
            radix_sort(keys[start:stop], spare, tally)
        else:
            insertion_sort(keys, start, stop)
        previous = np.uint64(1) << HALF
        for index in range(start, stop):
            distinct += keys[index] >> HALF != previous
            previous = keys[index] >> HALF
            keys[index] = np.uint64(distinct - 1) << HALF | keys[index] << HALF >> HALF
    return distinct


@bare_kernel
def _write_ranks(keys: Hashes, first: int, ranks: Ids, low: int, high: int) -> None:
    for key in keys:
        index = np.int64(key << HALF >> HALF)
        if low <= index < high:
            ranks[index] = first + np.int64(key >> HALF)


def shards_of(bounds: Ids, size: int, step: int) -> list[tuple[int, int]]:
    """Ranges of runs that hold about `step` items each. bounds[r] is where run r starts among `size` items."""
    cuts = np.searchsorted(bounds, np.arange(0, size, step, dtype=np.uint32))
    return list(pairwise(sorted({0, *cuts.tolist(), len(bounds)})))


def rank_pairs(major: Ids, minor: Ids, major_size: int) -> tuple[Ids, int]:
    """Each pair's place among the distinct pairs in sorted order, and their number."""
    size, bounds = len(major), running_totals(histogram(major, major_size))
    free, keys = computed(lambda part: bounds[part], major_size, np.uint32), new_array(size, np.uint64)
    shares = shards_of(bounds[:-1], size, max(RANGE_STEP, window_size(keys) // core_count() + 1))
    list(map_threads(lambda share: _place_keys(major, minor, *share, free, keys), shares))
    shards, ranks = shards_of(bounds[:-1], size, RANGE_STEP), new_array(size, np.uint32)

    def sort(shard: tuple[int, int]) -> int:
        own = bounds[shard[0] : shard[1] + 1]
        return _sort_runs(own, keys, scratch_array(int(own[-1] - own[0]), np.uint64), np.empty(DIGITS, np.uint32))

    firsts = bounds_of(list(map_threads(sort, shards)))
    pieces = [keys[bounds[low] : bounds[high]] for low, high in shards]

    def write(low: int, high: int, piece: int) -> None:
        _write_ranks(pieces[piece], firsts[piece], ranks, low, high)

    for window in windows(ranks):
        list(map_threads(partial(write, *window), range(len(pieces))))
    return ranks, int(firsts[-1])
