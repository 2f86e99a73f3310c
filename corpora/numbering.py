"""Turning words into numbers straight from their bytes.

Two words are the same when their 64-bit hashes are, as in KenLM.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corpora.instructions import bytes_between, count_ones, eight_bytes, trailing_zeros
from corpora.kernels import Bytes, Hashes, Ids, Ints, Number, bare_kernel, glue, inline

LINE_FEED, _TAB, _RETURN, _SPACE = b"\n\t\r "
_MURMUR_FACTOR = np.uint64(0xC6A4A7935BD1E995)
_ONE = np.uint64(1)
_MURMUR_SHIFT = np.uint64(47)


class NumberedText(NamedTuple):
    """Lines of words, as indices into their own list of spellings."""

    spellings: bytes  # each ends in a line feed; in order of first appearance
    ids: Ids
    lengths: Ints  # words in each line


@glue
def as_bytes(data: bytes) -> Bytes:
    return np.frombuffer(data, np.uint8)


def spell(words: Sequence[str]) -> bytes:
    return "\n".join([*words, ""]).encode()


def spell_lines(texts: Sequence[str]) -> bytes:
    """One line for each text, even if it holds line feeds."""
    spelled = spell(texts)
    if np.count_nonzero(as_bytes(spelled) == LINE_FEED) == len(texts):
        return spelled
    return spell([text.replace("\n", " ") for text in texts])


def unspell(spellings: bytes) -> list[str]:
    return spellings.decode().split("\n")[:-1]


@inline
def _little_endian(data: Bytes, start: Number, count: Number) -> Number:
    """Up to seven bytes as one number. Reading eight and masking avoids a loop whose length cannot be predicted."""
    if start + 8 <= len(data):
        return eight_bytes(data, start) & ((_ONE << np.uint64(8 * count)) - _ONE)
    value = np.uint64(0)
    for index in range(count):
        value |= np.uint64(data[np.uint64(start + index)]) << np.uint64(8 * index)
    return value


@inline
def hash_bytes(data: Bytes, start: Number, end: Number) -> Number:
    """MurmurHash64A of data[start:end] with seed 0, which is how KenLM's binaries know a word."""
    state = np.uint64(end - start) * _MURMUR_FACTOR
    tail = end - ((end - start) & 7)
    for position in range(start, tail, 8):
        mixed = eight_bytes(data, position) * _MURMUR_FACTOR
        state = (state ^ ((mixed ^ (mixed >> _MURMUR_SHIFT)) * _MURMUR_FACTOR)) * _MURMUR_FACTOR
    if tail < end:
        state = (state ^ _little_endian(data, tail, end - tail)) * _MURMUR_FACTOR
    state = (state ^ (state >> _MURMUR_SHIFT)) * _MURMUR_FACTOR
    return state ^ (state >> _MURMUR_SHIFT)


@bare_kernel
def _hash_spans(data: Bytes, starts: Ints, ends: Ints, hashes: Hashes) -> None:
    for index in range(len(starts)):
        hashes[index] = hash_bytes(data, starts[index], ends[index])


@glue
def hash_spans(data: Bytes, starts: Ints, ends: Ints) -> Hashes:
    hashes = np.empty(len(starts), np.uint64)
    _hash_spans(data, starts, ends, hashes)
    return hashes


@inline
def _list_bits(bits: Number, offset: Number, positions: Ints, count: Number) -> Number:
    """Append the positions of the set bits, and some rubbish after them: going by eights spares most branches."""
    while bits:
        at = count
        for step in range(8):
            positions[np.uint64(at + step)] = offset + trailing_zeros(bits)
            count += bits != 0
            bits &= bits - _ONE
    return count


@bare_kernel
def _split_words(data: Bytes, starts: Ints, ends: Ints, lengths: Ints, tail: Bytes) -> tuple[int, int]:
    for index in range(64):
        tail[index] = data[len(data) // 64 * 64 + index] if index < len(data) % 64 else _SPACE
    started = ended = lines = 0
    before = _ONE
    for offset in range(0, len(data), 64):
        if offset + 64 <= len(data):
            spaces = bytes_between(data, offset, _TAB, _RETURN) | bytes_between(data, offset, _SPACE, _SPACE)
            feeds = bytes_between(data, offset, LINE_FEED, LINE_FEED)
        else:
            spaces = bytes_between(tail, 0, _TAB, _RETURN) | bytes_between(tail, 0, _SPACE, _SPACE)
            feeds = bytes_between(tail, 0, LINE_FEED, LINE_FEED)
        after_space, before = spaces << _ONE | before, spaces >> np.uint64(63)
        opening = after_space & ~spaces
        while feeds:
            lengths[lines] = started + count_ones(opening & (feeds ^ (feeds - _ONE)))
            feeds, lines = feeds & (feeds - _ONE), lines + 1
        started = _list_bits(opening, offset, starts, started)
        ended = _list_bits(spaces & ~after_space, offset, ends, ended)
    for line in range(lines - 1, 0, -1):
        lengths[line] -= lengths[line - 1]
    return ended, lines


@glue
def split_words(data: Bytes) -> tuple[Ints, Ints, Ints]:
    """The start and end of each word, and the number of words in each line. The data ends in a line feed."""
    starts, ends = np.empty(len(data) // 2 + 9, np.int64), np.empty(len(data) // 2 + 9, np.int64)
    lengths = np.empty(len(data) + 9, np.int64)
    words, lines = _split_words(data, starts, ends, lengths, np.empty(64, np.uint8))
    return starts[:words], ends[:words], lengths[:lines].copy()


@glue
def line_spans(data: Bytes) -> tuple[Ints, Ints]:
    ends = np.flatnonzero(data == LINE_FEED)
    return np.concatenate((np.zeros(1, np.int64), ends + 1))[:-1], ends


@inline
def _slot_of(slots: Ids, distinct: Hashes, value: Number) -> Number:
    mask = np.uint64(len(slots) - 1)
    slot = value & mask
    while slots[slot] and distinct[np.uint64(slots[slot] - 1)] != value:
        slot = (slot + np.uint64(1)) & mask
    return slot


@bare_kernel
def _number_more(hashes: Hashes, slots: Ids, distinct: Hashes, count: int, ids: Ids, firsts: Ints) -> tuple[int, int]:
    """Number hashes until `distinct` is full. Gives how many were done, and how many of those were new."""
    new = 0
    for index in range(len(hashes)):
        slot = _slot_of(slots, distinct, hashes[index])
        if not slots[slot]:
            if count + new == len(distinct):
                return index, new
            distinct[count + new], firsts[new] = hashes[index], index
            new += 1
            slots[slot] = count + new
        ids[index] = slots[slot] - 1
    return len(hashes), new


class Numbering:
    """Numbers things in order of first appearance, over any number of calls."""

    def __init__(self) -> None:
        self._slots = np.zeros(1 << 12, np.uint32)  # number + 1, or 0 where free
        self._distinct = np.empty(len(self._slots) // 3, np.uint64)
        self._spellings: list[bytes] = []
        self.count = 0

    def of_hashes(self, hashes: Hashes) -> tuple[Ids, Ints]:
        """Each one's number, and where each new number first stands."""
        ids, firsts = np.empty(len(hashes), np.uint32), np.empty(len(hashes), np.int64)
        done = found = 0
        while True:
            more, new = _number_more(hashes[done:], self._slots, self._distinct, self.count, ids[done:], firsts[found:])
            firsts[found : found + new] += done
            done, found, self.count = done + more, found + new, self.count + new
            if done == len(hashes):
                return ids, firsts[:found].copy()
            known, size = self._distinct, len(self._slots) * (4 if len(self._slots) < 1 << 20 else 2)
            self._slots, self._distinct, self.count = np.zeros(size, np.uint32), np.empty(size // 3, np.uint64), 0
            self.of_hashes(known)

    def of_spans(self, data: Bytes, starts: Ints, ends: Ints) -> Ids:
        ids, firsts = self.of_hashes(hash_spans(data, starts, ends))
        self._spellings.append(join_spans(data, starts[firsts], ends[firsts]))
        return ids

    def of_lines(self, text: bytes) -> Ids:
        data = as_bytes(text)
        return self.of_spans(data, *line_spans(data))

    @property
    def spellings(self) -> bytes:
        return b"".join(self._spellings)


@bare_kernel
def _join_spans(data: Bytes, starts: Ints, ends: Ints, joined: Bytes) -> None:
    filled = 0
    for index in range(len(starts)):
        for position in range(starts[index], ends[index]):
            joined[filled] = data[position]
            filled += 1
        joined[filled] = LINE_FEED
        filled += 1


def join_spans(data: Bytes, starts: Ints, ends: Ints) -> bytes:
    """The pieces of data, each followed by a line feed."""
    joined = np.empty(int((ends - starts).sum()) + len(starts), np.uint8)
    _join_spans(data, starts, ends, joined)
    return joined.tobytes()


def number_spans(data: Bytes, starts: Ints, ends: Ints) -> tuple[bytes, Ids]:
    numbering = Numbering()
    ids = numbering.of_spans(data, starts, ends)
    return numbering.spellings, ids


def number_words(text: bytes) -> NumberedText:
    """Number the words of tokenised lines."""
    data = as_bytes(text)
    starts, ends, lengths = split_words(data)
    return NumberedText(*number_spans(data, starts, ends), lengths)


def number_lines(text: bytes) -> tuple[bytes, Ids]:
    """The distinct lines, and each line's index among them."""
    data = as_bytes(text)
    return number_spans(data, *line_spans(data))


@glue
def hash_lines(text: bytes) -> Hashes:
    data = as_bytes(text)
    return hash_spans(data, *line_spans(data))
