"""Filling linear-probing hash tables of n-grams."""

import numpy as np

from corpora.instructions import prefetch
from corpora.kernels import Hashes, Ids, Ints, bare_kernel, bounds_of
from corpora.parallel import RANGE_STEP, core_count, over_ranges
from lmkit.arrays import Ngrams
from lmkit.formats.probing import BUCKETS, WIDTH, cell_of, extend_key, home_bucket, key_at
from lmkit.memory import new_array
from lmkit.sorting import HALF

# A table is filled in parts that fit the processor's cache. They depend on its size alone, and so do the bytes.
_LEAST_PART_BITS, _MOST_PARTS = 15, 512


@bare_kernel
def _count_parts(tables: Ints, table: int, keys: Hashes, shift: int, sizes: Ints) -> None:
    for key in keys:
        sizes[home_bucket(tables, table, key) >> shift] += 1


@bare_kernel
def _share_out(
    tables: Ints, table: int, keys: Hashes, first: Ids, second: Ids, shift: int, free: Ints, entries: Hashes
) -> None:
    """Put each entry, as its key and its two values, among those of the part where its home is."""
    for index in range(len(keys)):
        part = home_bucket(tables, table, keys[index]) >> shift
        at = np.uint64(free[part])
        prefetch(entries, 2 * free[part] + 16)
        entries[at, 0], entries[at, 1] = keys[index], np.uint64(first[index]) | np.uint64(second[index]) << HALF
        free[part] += 1


@bare_kernel
def _insert(cells: Ids, tables: Ints, table: int, entries: Hashes, end: int) -> int:
    """Move the entries that would reach bucket `end` to the front, and give their number. With -1, all go in."""
    spilled = 0
    for index in range(len(entries)):
        prefetch(
            cells, cell_of(tables, table, home_bucket(tables, table, entries[min(index + 12, len(entries) - 1), 0]))
        )
        key, values = entries[index, 0], entries[index, 1]
        bucket = home_bucket(tables, table, key)
        while bucket != end and key_at(cells, cell_of(tables, table, bucket)):
            bucket = 0 if end < 0 and bucket + 1 == tables[table, BUCKETS] else bucket + 1
        if bucket == end:
            entries[spilled, 0], entries[spilled, 1] = key, values
            spilled += 1
            continue
        cell = cell_of(tables, table, bucket)
        cells[cell], cells[cell + 1], cells[cell + 2] = key, key >> HALF, values
        if tables[table, WIDTH] == 4:
            cells[cell + 3] = values >> HALF
    return spilled


def fill_table(cells: Ids, tables: Ints, table: int, keys: Hashes, first: Ids, second: Ids) -> None:
    buckets, step = int(tables[table, BUCKETS]), max(RANGE_STEP, len(keys) // core_count() + 1)
    shift = max(_LEAST_PART_BITS, (buckets // _MOST_PARTS).bit_length())
    sizes = np.zeros((len(keys) // step + 1, (buckets >> shift) + 1), np.int64)  # range of entries x part
    over_ranges(lambda a, b: _count_parts(tables, table, keys[a:b], shift, sizes[a // step]), len(keys), step)
    bounds, entries = bounds_of(sizes.sum(0)), new_array(2 * len(keys), np.uint64).reshape(-1, 2)
    free = bounds[:-1] + sizes.cumsum(0) - sizes

    def share_out(start: int, stop: int) -> None:
        own = keys[start:stop], first[start:stop], second[start:stop]
        _share_out(tables, table, *own, shift, free[start // step].copy(), entries)

    def fill_parts(start: int, stop: int) -> Hashes:
        parts = [(entries[bounds[n] : bounds[n + 1]], min((n + 1) << shift, buckets)) for n in range(start, stop)]
        return np.concatenate([own[: _insert(cells, tables, table, own, end)] for own, end in parts])

    over_ranges(share_out, len(keys), step)
    _insert(cells, tables, table, np.concatenate(over_ranges(fill_parts, len(bounds) - 1, 16)), -1)


@bare_kernel
def _keys(context: Ids, suffix: Ids, lower_keys: Hashes, lower_initials: Ids, keys: Hashes, initials: Ids) -> None:
    for index in range(len(context)):
        initials[index] = lower_initials[context[index]]
        keys[index] = extend_key(lower_keys[suffix[index]], initials[index])


def keys_of(ngrams: Ngrams, lower_keys: Hashes, lower_initials: Ids) -> tuple[Hashes, Ids]:
    """Each n-gram's key and first word."""
    context, suffix = ngrams.context, ngrams.suffix
    keys, initials = new_array(len(context), np.uint64), new_array(len(context), np.uint32)
    over_ranges(
        lambda a, b: _keys(context[a:b], suffix[a:b], lower_keys, lower_initials, keys[a:b], initials[a:b]), len(keys)
    )
    return keys, initials
