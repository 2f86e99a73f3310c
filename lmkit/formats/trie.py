"""The layout of KenLM's trie binary, and finding things in it.

Words are numbered in the order of their hashes. Each order is an array of bit-packed records, sorted by suffix and
then by first word; a record's pointer says where the n-grams that end in it start in the next order. Quantised values
index a table of floats. A compressed pointer's upper bits are found from an array of the records where they change.
"""

from collections.abc import Sequence

import numpy as np

from corpora.instructions import prefetch
from corpora.kernels import Ids, Ints, Number, inline
from lmkit.formats.header import SIGN, Storage, header_bytes
from lmkit.formats.probing import key_at

# Columns of the layout. START, WIDTH and a field's place in its record are in bits; tables are in cells, or 0.
COLUMNS = 14
START, COUNT, WIDTH, WORD_BITS = range(4)
PROB, BACKOFF, POINTER = 4, 7, 10  # each has three columns: place, bits, table
AT, BITS, TABLE = range(3)
OFFSETS = 13  # the length of the pointers' table
QUANTISING_VERSION, COMPRESSING_VERSION = 2, 0
MOST_NGRAMS = 2**33 - 1  # of one order, since a field is read from two cells


def _chopped_bits(entries: int, largest: int, most: int) -> int:
    """How many upper bits to take off the pointers, for the smallest file."""
    required = largest.bit_length()
    return min(range(min(required, most) + 1), key=lambda bits: 64 * (largest >> (required - bits)) - entries * bits)


def quantising_header(counts: Sequence[int]) -> int:
    return header_bytes(len(counts)) + 8 * (counts[0] + 1)


def lay_out(counts: Sequence[int], storage: Storage) -> tuple[Ints, int, list[int]]:
    """The layout, the byte where the spellings start, and the byte where each order from 2 up does."""
    tables = np.zeros((len(counts) + 1, COLUMNS), np.int64)
    tables[1:, COUNT], tables[0, START] = counts, header_bytes(len(counts)) // 4 + 2
    at = quantising_header(counts) + 8 * bool(storage.quantize)
    for order, row in enumerate(tables[2:], 2):
        row[WORD_BITS] = counts[0].bit_length()
        fields = [(PROB, storage.quantize or 31), (BACKOFF, storage.bits_of_backoff or 32)][: 1 + (order < len(counts))]
        row[WIDTH] = row[WORD_BITS]
        for field, bits in reversed(fields) if storage.quantize else fields:
            row[field + AT], row[field + BITS] = row[WIDTH], bits
            row[WIDTH] += bits
        for field, bits in fields if storage.quantize else ():
            row[field + TABLE], at = at // 4, at + (4 << bits)
    tables[1, START], tables[1, WIDTH], tables[1, PROB:OFFSETS] = 8 * at, 128, (0, 31, 0, 32, 32, 0, 64, 33, 0)
    at += 16 * (counts[0] + 2)
    starts = []
    for order, row in enumerate(tables[2:], 2):
        starts.append(at)
        if order < len(counts):
            bits = counts[order].bit_length()
            if storage.pointer_bits is not None:
                bits -= _chopped_bits(counts[order - 1] + 1, counts[order], storage.pointer_bits)
                row[POINTER + TABLE], row[OFFSETS] = 2 * -(-at // 8) + 2, (counts[order] >> bits) + 1
                at += 8 * (1 + int(row[OFFSETS])) + 7
            row[POINTER + AT], row[POINTER + BITS] = row[WIDTH], bits
            row[WIDTH] += bits
        row[START] = 8 * at
        at += -(-(counts[order - 1] + 1) * int(row[WIDTH]) // 8) + 8
    return tables, at, starts


@inline
def _field(cells: Ids, tables: Ints, order: Number, record: Number, place: Number, bits: Number) -> Number:
    bit = tables[order, START] + record * tables[order, WIDTH] + place
    return np.int64(key_at(cells, bit >> 5) >> np.uint64(bit & 31)) & ((1 << bits) - 1)


@inline
def first_word(cells: Ids, tables: Ints, order: Number, record: Number) -> Number:
    return _field(cells, tables, order, record, 0, tables[order, WORD_BITS])


@inline
def value(cells: Ids, tables: Ints, order: Number, record: Number, field: Number) -> Number:
    """The bits of a probability or a back-off."""
    stored = _field(cells, tables, order, record, tables[order, field + AT], tables[order, field + BITS])
    if tables[order, field + TABLE]:
        return np.int64(cells[tables[order, field + TABLE] + stored])
    return stored | (field == PROB) * np.int64(SIGN)


@inline
def pointer(cells: Ids, tables: Ints, order: Number, record: Number) -> Number:
    """It stays inside the next order, whatever a damaged file holds."""
    bits, upper, size = tables[order, POINTER + BITS], 0, tables[order, OFFSETS]
    while size > 1:
        upper += (size // 2) * (
            np.int64(key_at(cells, tables[order, POINTER + TABLE] + 2 * (upper + size // 2))) <= record
        )
        size -= size // 2
    return min(
        upper << bits | _field(cells, tables, order, record, tables[order, POINTER + AT], bits),
        tables[order + 1, COUNT],
    )


@inline
def _guess(low: Number, high: Number, least: Number, most: Number, wanted: Number) -> Number:
    """Where in low..high a value should lie, among evenly spread values from `least` to `most`."""
    share = (np.float64(wanted) - np.float64(least)) / (np.float64(most) - np.float64(least) + 1)
    return max(low, min(low + np.int64(share * (high - low)), high - 1))


@inline
def extend(cells: Ids, tables: Ints, order: Number, record: Number, word: Number) -> Number:
    """The record of the n-gram made by putting a word in front of this one, or -1."""
    low, high = pointer(cells, tables, order, record), pointer(cells, tables, order, record + 1)
    least, most = 0, tables[1, COUNT]
    while low < high:
        guess = _guess(low, high, least, most, word)
        found = first_word(cells, tables, order + 1, guess)
        if found == word:
            return guess
        if found < word:
            low, least = guess + 1, found + 1
        else:
            high, most = guess, found - 1
    return -1


@inline
def fetch_bigram(cells: Ids, tables: Ints, word: Number, before: Number) -> None:
    """Start fetching the records at and around the first guess of `extend`."""
    guess = _guess(pointer(cells, tables, 1, word), pointer(cells, tables, 1, word + 1), 0, tables[1, COUNT], before)
    for offset in (-16, 0, 16):
        prefetch(cells, ((tables[2, START] + guess * tables[2, WIDTH]) >> 5) + offset)


@inline
def word_id(cells: Ids, tables: Ints, word_hash: Number) -> Number:
    """A word's id, which is 0 for an unknown one."""
    low, high, least, most = 0, tables[1, COUNT] - 1, np.uint64(0), ~np.uint64(0)
    while low < high:
        guess = _guess(low, high, least, most, word_hash)
        found = key_at(cells, tables[0, START] + 2 * guess)
        if found == word_hash:
            return guess + 1
        if found < word_hash:
            low, least = guess + 1, found
        else:
            high, most = guess, found
    return 0
