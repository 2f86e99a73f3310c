"""SRILM's count files: on each line, an n-gram's words and then its count."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import IO

import numpy as np

from corpora.files import Block, PathLike, read_blocks, source_name
from corpora.kernels import Bytes, Hashes, Ids, Ints, bounds_of, kernel
from corpora.numbering import LINE_FEED, Numbering, as_bytes, join_spans, line_spans, number_spans, split_words
from corpora.parallel import RANGE_STEP, map_threads
from corpora.reporting import InputError, track
from lmkit.arrays import HIGHEST_ORDER, SPECIAL_SPELLINGS, Counted, spellings_of, words_of
from lmkit.columns import add_at, histogram, running_totals, scattered
from lmkit.formats.text import NUMBER_BYTES, SPACE, TAB, put, put_integer, put_span
from lmkit.indexing import alphabetical_ranks, index_rows, merge
from lmkit.memory import Spool, new_array
from lmkit.sorting import shards_of

_BLOCK_BYTES = 1 << 20
_ZERO = ord("0")


@kernel
def _parse_counts(data: Bytes, starts: Ints, ends: Ints) -> Ints:
    """-1 for anything but a whole number of up to 18 digits."""
    counts = np.zeros(len(starts), np.int64)
    for index in range(len(starts)):
        for position in range(starts[index], ends[index]):
            digit = np.int64(data[position]) - _ZERO
            if not 0 <= digit <= 9 or position - starts[index] >= 18:
                counts[index] = -1
                break
            counts[index] = 10 * counts[index] + digit
    return counts


def _parse_block(block: Block) -> tuple[bytes, Ids, Ints, Ints]:
    """The distinct words, the ids of the words in turn, and each n-gram's length and count."""
    data = as_bytes(block.data)
    starts, ends, fields = split_words(data)
    lines = np.flatnonzero(fields)
    lengths, lasts = fields[lines] - 1, np.cumsum(fields)[lines] - 1
    counts = _parse_counts(data, starts[lasts], ends[lasts])
    if len(bad := lines[(counts < 0) | (lengths < 1) | (lengths > HIGHEST_ORDER)]):
        raise InputError(f"{block.place(int(bad[0]))}: expected an n-gram and then a whole number; mend the line")
    return *number_spans(data, np.delete(starts, lasts), np.delete(ends, lasts)), lengths, counts


def read_count_file(paths: Sequence[PathLike], order: int | None) -> tuple[bytes, list[Counted]]:
    """An n-gram that is listed several times gets the sum."""
    numbering = Numbering()
    rows: dict[int, Spool] = defaultdict(lambda: Spool(np.uint32))
    counts: dict[int, Spool] = defaultdict(lambda: Spool(np.uint64))
    numbering.of_lines(SPECIAL_SPELLINGS)
    blocks = track(chain.from_iterable(read_blocks(path, _BLOCK_BYTES) for path in paths), "count blocks")
    for spellings, ids, lengths, own in map_threads(_parse_block, blocks):
        ids, starts = numbering.of_lines(spellings)[ids], bounds_of(lengths)
        for length in np.flatnonzero(np.bincount(lengths)[: (order or HIGHEST_ORDER) + 1]).tolist():
            chosen = np.flatnonzero(lengths == length)
            rows[length].append(ids[starts[chosen, None] + np.arange(length)])
            counts[length].append(own[chosen])
    if not rows:
        raise InputError(f"{', '.join(map(source_name, paths))}: there are no counts to use; give a count file")
    listed = [rows[length].array().reshape(-1, length) for length in range(1, (order or max(rows)) + 1)]
    ngrams, places = index_rows(numbering.count, listed[1:])
    orders = [Counted(own, new_array(len(own), np.uint64)) for own in ngrams]
    for length, own_places in enumerate([listed[0].ravel(), *places[1:]], 1):
        add_at(orders[length - 1].counts, own_places, counts[length].array())
    return numbering.spellings, orders


@kernel
def _format_lines(rows: Ids, counts: Hashes, spellings: Bytes, starts: Ints, ends: Ints) -> Bytes:
    size = NUMBER_BYTES * len(rows)
    for word in rows.ravel():
        size += ends[word] - starts[word] + 1
    text, at = np.empty(size, np.uint8), 0
    for line in range(len(rows)):
        for column in range(rows.shape[1]):
            at = put_span(text, at, spellings, starts[rows[line, column]], ends[rows[line, column]])
            at = put(text, at, SPACE if column + 1 < rows.shape[1] else TAB)
        at = put(text, put_integer(text, at, counts[line]), LINE_FEED)
    return text[:at]


def _depth_first(orders: Sequence[Counted], children: Sequence[Ids], spans: Sequence[tuple[int, int]]) -> list[Ints]:
    """Each n-gram's line, if every n-gram comes straight before those that extend it. spans[n] are the n-grams."""
    lines = []
    for index, (start, stop) in enumerate(spans):
        line = np.arange(stop - start)
        below = above = np.arange(start, stop, dtype=np.uint32)
        for lower in reversed(range(index)):
            below = orders[lower + 1].ngrams.context[below]
            line += below + 1 - spans[lower][0]
        for higher in range(index + 1, len(spans)):
            above = children[higher - 1][above]
            line += above - spans[higher][0]
        lines.append(line)
    return lines


def write_count_file(spellings: bytes, orders: Sequence[Counted], stream: IO[bytes], sort: bool) -> None:
    if sort:
        ranks = alphabetical_ranks(spellings)
        ((ngrams, places),) = merge([[counted.ngrams for counted in orders]], [ranks], len(ranks))
        spellings = spellings_of(spellings, ranks.argsort())
        counts = (scattered(old.counts, own, len(own)) for old, own in zip(orders, places, strict=True))
        orders = list(map(Counted, ngrams, counts, strict=True))
    ngrams, data = [counted.ngrams for counted in orders], as_bytes(spellings)
    starts, ends = line_spans(data)
    children = [running_totals(histogram(own.context, len(below))) for below, own in pairwise(ngrams)]
    descendants = [np.arange(len(ngrams[0]) + 1, dtype=np.uint32)]
    for own in children:
        descendants.append(own[descendants[-1]])

    def format_words(words: tuple[int, int]) -> bytes:
        spans = [(int(own[words[0]]), int(own[words[1]])) for own in descendants]
        texts, lines = [], _depth_first(orders, children, spans)
        for index, (start, stop) in enumerate(spans):
            chosen = np.flatnonzero(own := orders[index].counts[start:stop])
            rows, lines[index] = words_of(ngrams[: index + 1], (start + chosen).astype(np.uint32)), lines[index][chosen]
            texts.append(_format_lines(rows, own[chosen].astype(np.uint64), data, starts, ends))
        text, order = as_bytes(b"".join(own.data for own in texts)), np.argsort(np.concatenate(lines), kind="stable")
        return join_spans(text, *(edges[order] for edges in line_spans(text)))

    shards = shards_of(descendants[-1][:-1], len(ngrams[-1]), RANGE_STEP // 4)
    stream.writelines(map_threads(format_words, track(shards, "count chunks")))
