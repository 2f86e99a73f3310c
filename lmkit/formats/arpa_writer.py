"""Writing ARPA text."""

from typing import IO

import numpy as np

from corpora.kernels import Bytes, Flags, Ids, Ints, Singles, bare_kernel
from corpora.numbering import LINE_FEED, as_bytes, line_spans
from corpora.parallel import map_threads
from corpora.reporting import track
from lmkit.arrays import BackoffModel, words_of
from lmkit.columns import computed, gathered, marked, scattered
from lmkit.formats.probing import bucket_count
from lmkit.formats.text import NUMBER_BYTES, SPACE, TAB, put, put_single, put_span
from lmkit.indexing import alphabetical_ranks, sorted_backwards
from lmkit.sorting import rank_pairs

_CHUNK = 1 << 16


@bare_kernel
def _format_lines(
    rows: Ids, log_prob: Singles, backoff: Singles, has_backoff: Flags, spellings: Bytes, starts: Ints, ends: Ints,
    text: Bytes,
) -> int:  # fmt: skip
    at = 0
    for line in range(len(rows)):
        at = put_single(text, at, log_prob[line])
        for column in range(rows.shape[1]):
            word = rows[line, column]
            at = put_span(text, put(text, at, SPACE if column else TAB), spellings, starts[word], ends[word])
        if len(backoff) and has_backoff[line]:
            at = put_single(text, put(text, at, TAB), backoff[line])
        at = put(text, at, LINE_FEED)
    return at


def written_ngrams(model: BackoffModel) -> list[Flags]:
    """The model's own n-grams and their contexts.

    KenLM adds missing suffixes to tables that it sizes by the header, so they are written where they would not fit.
    """
    written = model.needed(suffixes=False)
    sizes = zip(map(np.count_nonzero, written[1:]), model.ngrams[1:], strict=True)
    return model.needed(suffixes=True) if any(len(own) >= bucket_count(int(size)) for size, own in sizes) else written


def _srilm_order(model: BackoffModel) -> list[Ids]:
    """Each order's n-grams by their contexts, read from right to left, and then by their last words."""
    ranks = alphabetical_ranks(model.spellings)
    places = [ranks]
    for own, below in zip(model.ngrams[1:], sorted_backwards(model.ngrams, ranks), strict=False):
        places.append(rank_pairs(gathered(below.places, own.context), gathered(ranks, own.word), len(below.places))[0])
    indices = (computed(lambda part: np.arange(part.start, part.stop), len(own), np.uint32) for own in places)
    return [scattered(own, own_places, len(own)) for own, own_places in zip(indices, places, strict=True)]


def write_arpa(model: BackoffModel, stream: IO[bytes], sort: bool = False) -> list[int]:
    """Gives the number written of each order.

    With `sort`, writes as SRILM does: in its order, and with only the back-offs that matter.
    """
    in_turn = _srilm_order(model) if sort else None
    data, ngrams, written = as_bytes(model.spellings), model.ngrams, written_ngrams(model)
    starts, ends = line_spans(data)
    widths = ends - starts + 1
    contexts = [marked(above.context, len(own)) for own, above in zip(ngrams, ngrams[1:] * sort, strict=False)]

    def format_chunk(chunk: tuple[int, int]) -> bytes:
        order, start = chunk
        level = model.levels[order - 1]
        stop = min(start + _CHUNK, len(level.ngrams))
        chosen = in_turn[order - 1][start:stop] if in_turn else np.arange(start, stop, dtype=np.uint32)
        chosen = chosen[written[order - 1].take(chosen)]
        backoff = level.backoff[chosen] if len(level.backoff) else level.backoff
        has_backoff = contexts[order - 1][chosen] | (backoff != 0) if order <= len(contexts) else chosen >= 0
        rows = words_of(ngrams[:order], chosen)
        text = np.empty(2 * NUMBER_BYTES * len(rows) + widths.take(rows).sum(), np.uint8)
        size = _format_lines(rows, level.log_prob[chosen], backoff, has_backoff, data, starts, ends, text)
        return (b"" if start else b"\n\\%d-grams:\n" % order) + text[:size].data

    chunks = [(order, start) for order, marks in enumerate(written, 1) for start in range(0, len(marks) + 1, _CHUNK)]
    stream.write(b"\n" * sort + b"\\data\\\n")
    sizes = [int(np.count_nonzero(marks)) for marks in written]
    stream.writelines(b"ngram %d=%d\n" % entry for entry in enumerate(sizes, 1))
    stream.writelines(map_threads(format_chunk, track(chunks, "ARPA chunks")))
    stream.write(b"\n\\end\\\n")
    return sizes
