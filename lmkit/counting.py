"""Counting the n-grams of every order.

The corpus's positions are sorted by the word at each. Each run of equal n-grams is then sorted by what follows,
which gives the next order already in sorted order. Runs are independent, so threads take shards of them, and
the sorted shards merge by being laid end to end.
"""

from functools import partial

import numpy as np

from corpora.instructions import prefetch
from corpora.kernels import Hashes, Ids, bare_kernel
from corpora.parallel import core_count, map_threads, over_ranges
from corpora.reporting import track
from lmkit.arrays import END, Counted, Ngrams
from lmkit.columns import computed, histogram, running_totals
from lmkit.memory import Spool, new_array, scratch_array, window_size, windows
from lmkit.sorting import DIGITS, FEW_KEYS, HALF, insertion_sort, radix_sort, shards_of

_SHARD_TOKENS = 1 << 18
_AHEAD = 24


@bare_kernel
def _place_positions(ids: Ids, start: int, stop: int, low: int, high: int, free: Ids, positions: Ids) -> None:
    for position in range(start, stop):
        if low <= ids[position] < high:
            positions[free[ids[position]]] = position
            free[ids[position]] += 1


@bare_kernel
def _extend_shard(
    start: int, stop: int, word: Ids, counts: Ids, runs: Ids, positions: Ids, ngram_at: Ids, found: Ids,
    keys: Hashes, spare: Hashes, tally: Ids,
) -> int:  # fmt: skip
    """Extend n-grams start..stop by one word. Fills `found` with the rows context, suffix, word, count and run.

    N-gram g stands at positions[runs[g]:runs[g] + counts[g]], which this sorts. ngram_at[p] is the n-gram at
    position p, so ngram_at[p + 1] is the suffix of the longer one at p, and sorts as its last word does.
    """
    filled = 0
    for context in range(start, stop):
        if word[context] == END:
            continue
        run, size = np.int64(runs[context]), np.int64(counts[context])
        for index in range(size):
            prefetch(ngram_at, positions[min(int(run + index) + _AHEAD, len(positions) - 1)])
            position = positions[run + index]
            keys[index] = np.uint64(ngram_at[position + 1]) << HALF | np.uint64(position)
        if size > FEW_KEYS:
            radix_sort(keys[:size], spare, tally)
        else:
            insertion_sort(keys, 0, size)
        for index in range(size):
            positions[run + index] = keys[index]
            if index == 0 or keys[index] >> HALF != keys[index - 1] >> HALF:
                found[0, filled], found[1, filled] = context, keys[index] >> HALF
                found[3, filled], found[4, filled] = 0, run + index
                filled += 1
            found[3, filled - 1] += 1
    for index in range(filled):
        found[2, index] = word[found[1, index]]
    return filled


@bare_kernel
def _mark_positions(
    counts: Ids, runs: Ids, positions: Ids, ngram_at: Ids, low: int, high: int, start: int, stop: int
) -> None:
    for ngram in range(start, stop):
        for index in range(np.int64(runs[ngram]), np.int64(runs[ngram]) + counts[ngram]):
            prefetch(ngram_at, min(max(np.int64(positions[min(index + _AHEAD, len(positions) - 1)]), low), high))
            if low <= positions[index] < high:
                ngram_at[positions[index]] = ngram


def _sort_by_word(ids: Ids, words: int) -> tuple[Ids, Ids, Ids]:
    """Each word's count, the start of its run, and the runs of positions."""
    step = max(_SHARD_TOKENS, len(ids) // min(core_count(), 8) + 1)
    shares = over_ranges(lambda start, stop: histogram(ids[start:stop], words), len(ids), step)
    counts = computed(lambda part: sum(share[part] for share in shares), words, np.uint32)
    runs = running_totals(counts)[:-1]
    free = runs.copy()
    for share in shares:
        free, share[:] = free + share, free
    positions = new_array(len(ids), np.uint32)

    def place(low: int, high: int, start: int, stop: int) -> None:
        _place_positions(ids, start, stop, low, high, shares[start // step], positions)

    for window in shards_of(runs, len(ids), window_size(positions)):
        over_ranges(partial(place, *window), len(ids), step)
    return counts, runs, positions


def _extend(below: Counted, words: int, runs: Ids, positions: Ids, ngram_at: Ids) -> tuple[Counted, Ids]:
    def extend(shard: tuple[int, int]) -> Ids:
        counts = below.counts[slice(*shard)]
        # An n-gram has no more extensions than there are words, however often it occurs.
        found = scratch_array(5 * int(np.minimum(counts, words).sum()), np.uint32).reshape(5, -1)
        keys, spare = scratch_array(2 * int(counts.max()), np.uint64).reshape(2, -1)
        ngrams = below.ngrams.word, below.counts, runs, positions, ngram_at
        return found[:, : _extend_shard(*shard, *ngrams, found, keys, spare, np.empty(DIGITS, np.uint32))]

    spools = [Spool(np.uint32, len(positions)) for _ in range(5)]
    for rows in map_threads(extend, shards_of(runs, len(positions), _SHARD_TOKENS)):
        for spool, row in zip(spools, rows, strict=True):
            spool.append(row)
    context, suffix, word, counts, new_runs = map_threads(Spool.array, spools)
    return Counted(Ngrams(context, suffix, word), counts), new_runs


def _mark(counts: Ids, runs: Ids, positions: Ids, ngram_at: Ids) -> None:
    for window in windows(ngram_at):
        over_ranges(partial(_mark_positions, counts, runs, positions, ngram_at, *window), len(runs), 1 << 16)


def count_ngrams(ids: Ids, words: int, order: int) -> list[Counted]:
    """How often each n-gram occurs, for each order from 1 up. The ids of the corpus are used up as scratch space."""
    counts, runs, positions = _sort_by_word(ids, words)
    orders = [Counted(Ngrams.unigrams(len(counts)), counts)]
    for length in track(range(2, order + 1), "orders counted"):
        if length > 2:
            _mark(orders[-1].counts, runs, positions, ids)
        counted, runs = _extend(orders[-1], words, runs, positions, ids)
        orders.append(counted)
    return orders
