"""Reading ARPA text, in the dialects of KenLM, SRILM, OpenGrm, Kaldi and Sphinx."""

import re
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from corpora.files import Block, PathLike, read_blocks
from corpora.kernels import Bytes, Hashes, Ids, Ints, Number, Singles, inline, kernel
from corpora.numbering import as_bytes, hash_bytes, hash_lines, join_spans, number_lines, split_words
from corpora.parallel import map_threads
from corpora.reporting import InputError, notes, track
from lmkit.arrays import LOG_ZERO, SPECIAL_SPELLINGS, UNKNOWN, BackoffModel, Level, Ngrams
from lmkit.formats.probing import Image, word_ids
from lmkit.formats.probing_writer import build_image
from lmkit.indexing import Listed, index_ngrams
from lmkit.stream import unify_unknown

MISSING_UNKNOWN_LOG_PROB = -100.0  # as in KenLM

_BLOCK_BYTES = 1 << 20
_COUNT = re.compile(r"\s*ngram\s+(\d+)\s*=\s*(\d+)\s*")
_PLUS, _MINUS, _POINT, _ZERO, _E, _I, _N, _F = b"+-.0einf"
_LOWER_CASE = 32
_POWERS_OF_TEN = 10.0 ** np.arange(309)
_UNKNOWN_HASHES_OF = b"<unk>\n<UNK>\n"


@inline
def _digits(data: Bytes, at: Number, end: Number, value: float) -> tuple[Number, float]:
    while at < end and _ZERO <= data[at] <= _ZERO + 9:
        value = value * 10 + (np.int64(data[at]) - _ZERO)
        at += 1
    return at, value


@inline
def _parse_number(data: Bytes, start: int, end: int) -> float:
    """A decimal number, or NaN. Infinities are clamped."""
    sign = -1.0 if data[start] == _MINUS else 1.0
    start += data[start] == _MINUS or data[start] == _PLUS
    if end - start >= 3 and data[start] | _LOWER_CASE == _I:
        return (
            -sign * LOG_ZERO if data[start + 1] | _LOWER_CASE == _N and data[start + 2] | _LOWER_CASE == _F else np.nan
        )
    point, value = _digits(data, start, end, 0.0)
    at, value = _digits(data, point + 1, end, value) if point < end and data[point] == _POINT else (point, value)
    if at - start == (at > point):
        return np.nan
    power = -max(at - point - 1, 0)
    if at + 1 < end and data[at] | _LOWER_CASE == _E:
        negative = data[at + 1] == _MINUS
        at, exponent = _digits(data, at + 1 + (negative or data[at + 1] == _PLUS), end, 0.0)
        power += int(min(exponent, 999)) * (-1 if negative else 1)
    value = value / _POWERS_OF_TEN[min(-power, 308)] if power < 0 else value * _POWERS_OF_TEN[min(power, 308)]
    return np.nan if at < end else sign * (value if value < 1000 else -LOG_ZERO)


@kernel
def _parse_lines(
    data: Bytes, order: int, starts: Ints, ends: Ints, firsts: Ints, fields: Ints
) -> tuple[Hashes, Singles]:
    """For lines that have fields[i] fields from firsts[i] on: the words' hashes, and probability and back-off."""
    hashes, values = np.zeros((len(firsts), order), np.uint64), np.zeros((2, len(firsts)), np.float32)
    for line, first in enumerate(firsts):
        if not order < fields[line] <= order + 2:
            values[0, line] = np.nan
            continue
        values[0, line] = _parse_number(data, starts[first], ends[first])
        for column in range(order):
            hashes[line, column] = hash_bytes(data, starts[first + 1 + column], ends[first + 1 + column])
        if fields[line] == order + 2:
            values[1, line] = _parse_number(data, starts[first + order + 1], ends[first + order + 1])
    return hashes, values


def _sections(path: PathLike) -> Iterator[tuple[tuple[str, str], Block]]:
    """Pieces of the file, each after its heading and that heading's place."""
    heading = ("", "")
    for data, source, line in track(read_blocks(path, _BLOCK_BYTES), "ARPA blocks"):
        start = 0
        while start < len(data):
            if data.startswith(b"\\", start):
                end = data.index(b"\n", start) + 1
                heading = (data[start:end].decode().strip(), f"{source}, line {line}")
                yield heading, Block(b"", source, line + 1)
            else:
                # Finding one byte is much the faster search, and most blocks have no backslash at all.
                end = (b"\\" in data and data.find(b"\n\\", start) + 1) or len(data)
                yield heading, Block(data[start:end], source, line)
            line += data.count(b"\n", start, end) if end < len(data) else 0
            start = end


def _parse_block(block: Block, order: int, vocabulary: Image | None) -> tuple[Ids, Singles, bytes]:
    """The lines' word ids and values. Unigrams have no ids yet, and give their spellings."""
    data = as_bytes(block.data)
    starts, ends, fields = split_words(data)
    lines = np.flatnonzero(fields)
    firsts = (np.cumsum(fields) - fields)[lines]
    hashes, values = _parse_lines(data, order, starts, ends, firsts, fields[lines])

    def refuse(rows: Ints, fault: str) -> None:
        if len(rows):
            raise InputError(f"{block.place(int(lines[rows[0]]))}: {fault}; mend or remove the line")

    refuse(np.flatnonzero(np.isnan(values).any(0)), f"expected a number, {order} word(s) and perhaps a back-off")
    refuse(np.flatnonzero(values[0] > 1e-3), "the log probability is above 0")
    np.minimum(values[0], 0, out=values[0])
    if vocabulary is None:
        return np.empty(0, np.uint32), values, join_spans(data, starts[firsts + 1], ends[firsts + 1])
    ids = word_ids(vocabulary.cells, vocabulary.tables, hashes.ravel())
    unknown = np.flatnonzero(ids == UNKNOWN)
    refuse(unknown[~np.isin(hashes.ravel()[unknown], hash_lines(_UNKNOWN_HASHES_OF))] // order, "a word has no 1-gram")
    return ids.reshape(-1, order), values, b""


def _unigrams(spellings: bytes, values: Singles, path: PathLike) -> BackoffModel:
    spellings, ids = number_lines(SPECIAL_SPELLINGS + unify_unknown(spellings))
    size, listed = int(ids.max()) + 1, ids[3:]
    times = np.bincount(listed, minlength=size)
    if times[1:].max() > 1:
        word = spellings.split(b"\n")[1 + times[1:].argmax()].decode()
        raise InputError(f"{path}: the 1-gram {word!r} is listed twice; remove one")
    log_prob, backoff = np.full(size, MISSING_UNKNOWN_LOG_PROB, np.float32), np.zeros(size, np.float32)
    log_prob[listed], backoff[listed] = values
    if not times[UNKNOWN]:
        notes.info("%s has no <unk>; unknown words get log10 probability %g", path, MISSING_UNKNOWN_LOG_PROB)
    implied = (times == 0) & (np.arange(size) == UNKNOWN)
    return BackoffModel(spellings, [Level(Ngrams.unigrams(size), log_prob, backoff, implied)])


def _declared_counts(blocks: Iterator[Block], place: str) -> list[int]:
    counts: list[int] = []
    for block in blocks:
        for index, line in enumerate(block.lines()):
            if (match := _COUNT.fullmatch(line)) and int(match[1]) == len(counts) + 1:
                counts.append(int(match[2]))
            elif line.strip():
                raise InputError(f'{block.place(index)}: expected "ngram {len(counts) + 1}=COUNT"; mend the header')
    if not counts or not counts[0]:
        raise InputError(f"{place}: the header declares no n-grams; write the model again")
    return counts


def _parse_section(blocks: Iterator[Block], order: int, vocabulary: Image | None) -> tuple[Ids, Singles, bytes]:
    rows, values, spellings = zip(*map_threads(lambda b: _parse_block(b, order, vocabulary), blocks), strict=True)
    return np.concatenate(rows), np.concatenate(values, axis=1), b"".join(spellings)


def read_arpa(path: PathLike) -> BackoffModel:
    sections = ((heading, (block for _, block in run)) for heading, run in groupby(_sections(path), lambda s: s[0]))
    for (title, place), header in sections:
        if title == "\\data\\":
            counts = _declared_counts(header, place)
            break
    else:
        raise InputError(f"{path}: neither an ARPA file (no \\data\\ line) nor a KenLM binary; give a language model")

    def section(wanted: str) -> tuple[str, Iterator[Block]]:
        (title, place), blocks = next(sections, (("", f"{path}, at its end"), iter(())))
        if title != wanted:
            raise InputError(f"{place}: expected {wanted}; the file is cut short or damaged, so copy it again")
        return place, blocks

    vocabulary, higher = None, []
    for order, count in enumerate(counts, 1):
        place, blocks = section(f"\\{order}-grams:")
        rows, values, spellings = _parse_section(blocks, order, vocabulary)
        if values.shape[1] != count:
            raise InputError(
                f"{place}: {values.shape[1]:,} {order}-grams follow, but the header says {count:,}; "
                "copy the file again or mend the header"
            )
        if vocabulary is None:
            unigrams = _unigrams(spellings, values, path)
            vocabulary = build_image(unigrams)
        else:
            higher.append(Listed(rows, values[0], values[1]))
    section("\\end\\")
    return index_ngrams(unigrams, higher, str(path))
