"""Filling a probing binary straight from the sorted arrays."""

import struct
from itertools import pairwise

import numpy as np

from corpora.kernels import Flags, Hashes, Ids, Ints, Singles, kernel, prefetch
from corpora.numbering import hash_lines
from corpora.parallel import map_threads, over_ranges
from corpora.reporting import track
from lmkit.arrays import BackoffModel, Level
from lmkit.formats.probing import (
    BUCKETS,
    BUCKETS_PER_ENTRY,
    PARAMETERS,
    SIGN,
    SIGNATURE,
    START,
    VOCABULARY,
    WIDTH,
    Image,
    cell_of,
    extend_key,
    home_bucket,
    key_at,
    lay_out,
)

_GROUP = 128
_PARTS = 2  # fixed, so that a model's bytes do not depend on the machine


@kernel
def _insert(cells: Ids, tables: Ints, table: int, keys: Hashes, first: Ids, second: Ids, low: int, high: int) -> Ints:
    """Insert the entries whose home is in buckets low..high, and give the ones that ran past `high`.

    Threads take different buckets, so they never write the same cell. Only a call for all buckets wraps around.
    """
    spilled = [0][:0]
    entries, homes = np.empty(_GROUP + 1, np.int64), np.empty(_GROUP + 1, np.int64)
    for start in range(0, len(keys), _GROUP):
        mine = 0
        for entry in range(start, min(start + _GROUP, len(keys))):
            entries[mine], homes[mine] = entry, home_bucket(tables, table, keys[entry])
            mine += (low <= homes[mine]) & (homes[mine] < high)
        for index in range(mine):
            prefetch(cells, cell_of(tables, table, homes[index]))
        for index in range(mine):
            entry, bucket = entries[index], homes[index]
            while bucket < high and key_at(cells, cell_of(tables, table, bucket)):
                bucket = 0 if low == 0 and bucket + 1 == tables[table, BUCKETS] else bucket + 1
            if bucket == high:
                spilled.append(entry)
                continue
            cell = cell_of(tables, table, bucket)
            cells[cell], cells[cell + 1], cells[cell + 2] = keys[entry], keys[entry] >> np.uint64(32), first[entry]
            if tables[table, WIDTH] == 4:
                cells[cell + 3] = second[entry]
    return np.array(spilled)


def _fill(cells: Ids, tables: Ints, table: int, keys: Hashes, first: Ids, second: Ids) -> None:
    buckets = int(tables[table, BUCKETS])
    parts = pairwise(buckets * part // _PARTS for part in range(_PARTS + 1))
    spilled = np.concatenate(list(map_threads(lambda p: _insert(cells, tables, table, keys, first, second, *p), parts)))
    _insert(cells, tables, table, keys[spilled], first[spilled], second[spilled], 0, buckets)


@kernel
def _keys(context: Ids, suffix: Ids, lower_keys: Hashes, lower_initials: Ids, keys: Hashes, initials: Ids) -> None:
    for index in range(len(context)):
        initials[index] = lower_initials[context[index]]
        keys[index] = extend_key(lower_keys[suffix[index]], initials[index])


def _level_keys(level: Level, lower_keys: Hashes, lower_initials: Ids) -> tuple[Hashes, Ids]:
    """Each n-gram's key and first word."""
    context, suffix = level.ngrams.context, level.ngrams.suffix
    keys, initials = np.empty(len(context), np.uint64), np.empty(len(context), np.uint32)
    over_ranges(
        lambda a, b: _keys(context[a:b], suffix[a:b], lower_keys, lower_initials, keys[a:b], initials[a:b]), len(keys)
    )
    return keys, initials


@kernel
def _mark(indices: Ids, marks: Flags) -> None:
    for index in indices:
        marks[index] = True


def _marks(indices: Ids, size: int) -> Flags:
    marks = np.zeros(size, np.bool_)
    over_ranges(lambda start, stop: _mark(indices[start:stop], marks), len(indices))
    return marks


def _bits(values: Singles) -> Ids:
    return values.view(np.uint32)


def _values(level: Level, above: Level | None) -> tuple[Ids, Ids]:
    """Probabilities and back-offs with KenLM's hints in their signs, which tell a query when to stop looking."""
    probs = _bits(level.log_prob) | SIGN
    if above is None:
        return probs, probs
    probs ^= _marks(above.ngrams.suffix, len(probs)) * SIGN
    # A back-off of minus zero says that no longer n-gram starts with this one.
    childless = ~_marks(above.ngrams.context, len(probs))
    return probs, np.where(level.backoff == 0, childless * SIGN, _bits(level.backoff))


def build_image(model: BackoffModel) -> Image:
    counts = [len(level.ngrams) for level in model.levels]
    tables, end = lay_out(counts)
    content = np.zeros(4 * end + len(model.spellings), np.uint8)
    header = SIGNATURE + PARAMETERS.pack(len(counts), BUCKETS_PER_ENTRY, 0, True, 0)
    header += struct.pack(f"<{len(counts)}Q", *counts)
    content.data[: len(header)] = header
    content.data[4 * end :] = model.spellings.replace(b"\n", b"\0")
    cells = content[: 4 * end].view(np.uint32)

    initials = model.levels[0].ngrams.word
    cells[tables[VOCABULARY, START] - 1] = counts[0]
    _fill(cells, tables, VOCABULARY, hash_lines(model.spellings)[1:], initials[1:], initials[1:])
    keys = initials.astype(np.uint64)
    for order in track(range(1, len(counts) + 1), "orders stored"):
        level = model.levels[order - 1]
        probs, backoffs = _values(level, model.levels[order] if order < len(counts) else None)
        if order == 1:
            unigrams = cells[tables[1, START] :][: 2 * counts[0]]
            unigrams[0::2], unigrams[1::2] = probs, backoffs if len(counts) > 1 else SIGN
        else:
            keys, initials = _level_keys(level, keys, initials)
            _fill(cells, tables, order, keys, probs, backoffs)
    cells.flags.writeable = False  # like a mapped file's, so that one compiled kernel serves both
    return Image(cells, tables, counts, content.data)
