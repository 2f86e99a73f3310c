"""Opening a KenLM binary of any layout."""

import mmap
import struct
from dataclasses import replace

import numpy as np

from corpora.files import PathLike
from corpora.reporting import InputError
from lmkit.formats import header, probing, trie
from lmkit.formats.header import MAGIC_START, PARAMETERS, SIGNATURE, Image, Storage


def is_binary(path: PathLike) -> bool:
    """Also for one that is cut short, or that KenLM did not finish."""
    with open(path, "rb") as stream:
        start = stream.read(len(MAGIC_START))
    return bool(start) and MAGIC_START.startswith(start)


def _trie_storage(content: mmap.mmap, counts: list[int], kind: int, storage: Storage) -> Storage:
    """The bit counts stand at the start of the parts that they govern."""
    storage = replace(storage, trie=True)
    if (kind - header.TRIE) & header.QUANTISED:
        version, bits, backoff_bits = struct.unpack_from("3B", content, trie.quantising_header(counts))
        storage = replace(storage, quantize=bits * (version == trie.QUANTISING_VERSION), backoff_bits=backoff_bits)
    if (kind - header.TRIE) & header.COMPRESSED:
        start = trie.lay_out(counts, storage)[2][0]
        version, bits = struct.unpack_from("2B", content, start) if len(counts) > 2 else (0, 0)
        storage = replace(storage, pointer_bits=bits if version == trie.COMPRESSING_VERSION else -1)
    return storage


def open_image(path: PathLike) -> Image:
    """Map a binary into memory; pages are read as queries touch them."""
    with open(path, "rb") as stream:
        content = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)

    def require(holds: object, cause: str) -> None:
        if not holds:
            raise InputError(f"{path}: the binary is damaged ({cause}); copy or build it again")

    require(content[: len(SIGNATURE)] == SIGNATURE, "unfinished, or not format version 5")
    try:
        order, multiplier, kind, has_spellings, version = PARAMETERS.unpack_from(content, len(SIGNATURE))
        counts = list(struct.unpack_from(f"<{order}Q", content, len(SIGNATURE) + PARAMETERS.size))
        is_trie = kind >= header.TRIE
        storage: Storage | None = None
        if kind <= 5 and version == is_trie and order > is_trie and counts[0] and max(counts) <= trie.MOST_NGRAMS:
            storage = Storage(multiplier=multiplier, vocabulary=has_spellings)
            storage = _trie_storage(content, counts, kind, storage) if is_trie else storage
    except struct.error, InputError:
        storage = None
    require(storage, "cut short, or an impossible header")
    assert storage
    if is_trie:
        tables, end, _ = trie.lay_out(counts, storage)
    else:
        tables, end = probing.lay_out(counts, multiplier, kind == header.WITH_REST_COSTS)
    require(len(content) >= end, "cut short")
    cells = np.frombuffer(content, np.uint32, end // 4)
    if is_trie:
        words, start, width = int(cells[tables[0, trie.START] - 2]) + 1, tables[1, trie.START] // 32, 4
    else:
        words, (start, _, width) = int(cells[tables[0, probing.START] - 1]), tables[1]
    spellings = content[end:]
    is_whole = not has_spellings or (spellings.startswith(b"<unk>\0") and spellings.count(b"\0") == words)
    require(is_whole and counts[0] <= words <= counts[0] + (not is_trie), "its word list is incomplete")
    require((np.abs(cells[start:][: width * counts[0] : width].view(np.float32)) >= 0).all(), "a value is not a number")
    return Image(cells, tables, counts, memoryview(content), storage, end)
