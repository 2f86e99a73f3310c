"""The layout of KenLM's probing binary (format version 5), and finding things in it.

After the header come: a hash table from words to ids; the unigrams by id; a hash table for each higher order; and
the words' spellings. Every field is a multiple of four bytes, so the file is read as one array of 32-bit cells.
"""

import mmap
import os
import struct
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from corpora.files import PathLike
from corpora.kernels import Hashes, Ids, Ints, Number, inline, kernel
from corpora.reporting import InputError

MAGIC_START = b"mmap lm http://kheafield.com/code "
# The format's name, then known numbers that show the byte order and the width of each type.
SIGNATURE = struct.pack("<56s3f3IQ", MAGIC_START + b"format version 5\n", 0, 1, -0.5, 1, 2**32 - 1, 0, 1)
# Order, buckets an entry, kind of storage, whether spellings follow, version of that storage.
PARAMETERS = struct.Struct("<B3xfI?3xI")
BUCKETS_PER_ENTRY = 1.5
# A probability's sign bit is clear when a longer n-gram ends in this one.
SIGN = np.uint32(1 << 31)
START, BUCKETS, WIDTH = range(3)
VOCABULARY = 0

_KEY_FACTOR, _WORD_FACTOR = np.uint64(8978948897894561157), np.uint64(17894857484156487943)


class Image(NamedTuple):
    """A binary, in memory or mapped from a file."""

    cells: Ids
    tables: Ints  # START, BUCKETS and WIDTH of the vocabulary, then of each order
    counts: list[int]
    content: memoryview
    path: str = ""

    def __reduce__(self) -> tuple[Callable[[str], "Image"], tuple[str]]:
        """A worker process maps the file for itself."""
        return open_image, (self.path,)


def lay_out(counts: Sequence[int], multiplier: float = BUCKETS_PER_ENTRY) -> tuple[Ints, int]:
    """The tables' places in cells, and the cell where the spellings start."""

    def buckets(count: int) -> int:
        return max(count + 1, int(np.float32(multiplier) * np.float32(count)))

    shapes = [(buckets(counts[0]), 3), (counts[0] + 1, 2)]
    shapes += [(buckets(count), 4 if order < len(counts) else 3) for order, count in enumerate(counts[1:], 2)]
    header_bytes = len(SIGNATURE) + PARAMETERS.size + 8 * len(counts)
    start = 2 * -(-header_bytes // 8) + 2  # the vocabulary opens with its version and its size
    tables = []
    for size, width in shapes:
        tables.append((start, size, width))
        start += size * width
    return np.array(tables, np.int64), start


@inline
def extend_key(key: Number, word: Number) -> Number:
    """The key of the n-gram made by putting a word in front. A unigram's key is its id."""
    return (np.uint64(key) * _KEY_FACTOR) ^ (np.uint64(word + 1) * _WORD_FACTOR)


@inline
def key_at(cells: Ids, cell: Number) -> Number:
    return np.uint64(cells[np.uint64(cell)]) | np.uint64(cells[np.uint64(cell + 1)]) << np.uint64(32)


@inline
def home_bucket(tables: Ints, table: Number, key: Number) -> Number:
    return np.int64(key % np.uint64(tables[table, BUCKETS]))


@inline
def cell_of(tables: Ints, table: Number, bucket: Number) -> Number:
    return tables[table, START] + bucket * tables[table, WIDTH]


@inline
def find(cells: Ids, tables: Ints, table: Number, key: Number) -> Number:
    """The cell of a key's first value, or 0."""
    bucket, left = home_bucket(tables, table, key), tables[table, BUCKETS]
    stored = key_at(cells, cell_of(tables, table, bucket))
    while stored != key and stored != 0 and left:
        bucket = bucket + 1 if bucket + 1 < tables[table, BUCKETS] else 0
        stored = key_at(cells, cell_of(tables, table, bucket))
        left -= 1
    return cell_of(tables, table, bucket) + 2 if stored == key else 0


@inline
def word_id(cells: Ids, tables: Ints, word_hash: Number) -> Number:
    """A word's id, which is 0 for an unknown one."""
    cell = find(cells, tables, VOCABULARY, word_hash)
    return np.int64(cells[cell]) if cell and cells[cell] < tables[1, BUCKETS] else 0


@kernel
def word_ids(cells: Ids, tables: Ints, hashes: Hashes) -> Ids:
    ids = np.empty(len(hashes), np.uint32)
    for index in range(len(hashes)):
        ids[index] = word_id(cells, tables, hashes[index])
    return ids


def is_binary(path: PathLike) -> bool:
    with open(path, "rb") as stream:
        return stream.read(len(MAGIC_START)) == MAGIC_START


def open_image(path: PathLike) -> Image:
    """Map a binary into memory; pages are read as queries touch them."""
    with open(path, "rb") as stream:
        content = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)

    def damaged(cause: str) -> InputError:
        return InputError(f"{path}: the binary is damaged ({cause}); copy or build it again")

    if content[: len(SIGNATURE)] != SIGNATURE:
        raise damaged("unfinished, or not format version 5")
    try:
        order, multiplier, storage, has_spellings, version = PARAMETERS.unpack_from(content, len(SIGNATURE))
        counts = list(struct.unpack_from(f"<{order}Q", content, len(SIGNATURE) + PARAMETERS.size))
    except struct.error:
        raise damaged("cut short") from None
    if 1 <= storage <= 5:
        kind = "a probing binary with rest costs" if storage == 1 else "a trie binary"
        raise InputError(f"{path}: {kind}, which lmkit does not read; give the ARPA file or a plain probing binary")
    if storage or version or not order or not 1 <= multiplier < 1e3 or max(counts) > 2**48:
        raise damaged("impossible header")
    tables, end = lay_out(counts, multiplier)
    if len(content) < 4 * end:
        raise damaged("cut short")
    cells = np.frombuffer(content, np.uint32, end)
    spellings = content[4 * end :]
    if has_spellings and not (
        spellings.startswith(b"<unk>\0") and spellings.count(b"\0") == cells[tables[VOCABULARY, START] - 1]
    ):
        raise damaged("its word list is incomplete")
    if not (np.abs(cells[tables[1, START] :][: 2 * counts[0] : 2].view(np.float32)) >= 0).all():
        raise damaged("a probability is not a number")
    return Image(cells, tables, counts, memoryview(content), os.path.abspath(path))
