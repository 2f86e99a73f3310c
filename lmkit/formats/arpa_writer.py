"""Writing ARPA text."""

from pathlib import Path

import numpy as np
from xopen import xopen

from corpora.kernels import Bytes, Flags, Ids, Ints, Number, Singles, inline, kernel
from corpora.numbering import LINE_FEED, as_bytes, line_spans
from corpora.parallel import map_threads
from corpora.reporting import track
from lmkit.arrays import BackoffModel

_CHUNK = 1 << 16
_NUMBER_BYTES = 24
_TAB, _SPACE, _MINUS, _POINT, _ZERO = b"\t -.0"


@inline
def _put_number(text: Bytes, at: int, value: Number) -> int:
    """Write just enough decimals to read back as the same 32-bit float. Gives the position after them."""
    size, decimals, scale = abs(np.float64(value)), 6, 1e6
    while decimals < 15 and np.float32(np.rint(size * scale) / scale) != size:
        decimals, scale = decimals + 1, scale * 10
    digits, ten = np.uint64(np.rint(size * scale)), np.uint64(10)
    while decimals and digits % ten == 0:
        digits, decimals = digits // ten, decimals - 1
    if value < 0 and digits:
        text[at] = _MINUS
        at += 1
    end = at + 1 + (size >= 10) + (size >= 100) + (decimals > 0) + decimals
    for position in range(end - 1, at - 1, -1):
        if decimals and position == end - 1 - decimals:
            text[position] = _POINT
        else:
            text[position] = _ZERO + np.int64(digits % ten)
            digits //= ten
    return int(end)


@inline
def _put(text: Bytes, at: Number, byte: Number) -> Number:
    text[np.uint64(at)] = byte
    return at + 1


@kernel
def _format_lines(rows: Ids, log_prob: Singles, backoff: Singles, spellings: Bytes, starts: Ints, ends: Ints) -> Bytes:
    size = 2 * _NUMBER_BYTES * len(rows)
    for word in rows.ravel():
        size += ends[word] - starts[word] + 1
    text, at = np.empty(size, np.uint8), 0
    for line in range(len(rows)):
        at = _put_number(text, at, log_prob[line])
        for column in range(rows.shape[1]):
            at = _put(text, at, _SPACE if column else _TAB)
            for position in range(starts[rows[line, column]], ends[rows[line, column]]):
                at = _put(text, at, spellings[np.uint64(position)])
        if len(backoff):
            at = _put_number(text, _put(text, at, _TAB), backoff[line])
        at = _put(text, at, LINE_FEED)
    return text[:at]


def _written(model: BackoffModel) -> list[Flags]:
    """The n-grams to write: implied ones only where a written one needs them as its context."""
    marks = [np.ones(len(lv.ngrams), np.bool_) if lv.implied is None else ~lv.implied for lv in model.levels]
    for index in reversed(range(1, len(marks))):
        if not marks[index - 1].all():
            marks[index - 1][model.levels[index].ngrams.context[marks[index]]] = True
    return marks


def write_arpa(model: BackoffModel, path: Path) -> None:
    """The name's ending chooses the compression."""
    spellings = as_bytes(model.spellings)
    starts, ends = line_spans(spellings)
    written = _written(model)

    def format_chunk(chunk: tuple[int, int]) -> bytes:
        order, start = chunk
        level = model.levels[order - 1]
        chosen = (start + np.flatnonzero(written[order - 1][start : start + _CHUNK])).astype(np.uint32)
        backoff = level.backoff[chosen] if len(level.backoff) else level.backoff
        lines = _format_lines(model.words_of(order, chosen), level.log_prob[chosen], backoff, spellings, starts, ends)
        return (b"" if start else b"\n\\%d-grams:\n" % order) + lines.data

    chunks = [(order, start) for order, marks in enumerate(written, 1) for start in range(0, len(marks) + 1, _CHUNK)]
    with xopen(path, "wb", threads=0) as stream:
        stream.write(b"\\data\\\n")
        stream.writelines(b"ngram %d=%d\n" % (order, marks.sum()) for order, marks in enumerate(written, 1))
        stream.writelines(map_threads(format_chunk, track(chunks, "ARPA chunks")))
        stream.write(b"\n\\end\\\n")
