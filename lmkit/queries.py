"""The back-off rule, and the kernels that apply it to text and to pairs of words."""

import numpy as np

from corpora.kernels import Bytes, Flags, Floats, Ids, Ints, Number, Singles, inline, kernel, prefetch
from corpora.numbering import hash_spans, split_words
from lmkit.formats.probing import SIGN, VOCABULARY, cell_of, extend_key, find, home_bucket, word_id

_AHEAD = 12


@inline
def _as_float(bits: Number) -> Number:
    return np.uint32(bits).view(np.float32)


@inline
def _score_word(
    cells: Ids, tables: Ints, words: Ids, position: Number, known: Number, backoffs: Singles
) -> tuple[Number, Number]:
    """log10 P(words[position] | the words before), and the length of the n-gram that gave it.

    P is that of the longest stored n-gram, times the back-off of each longer context. The `known` words before
    form a stored n-gram, and backoffs[k] belongs to the last k + 1 of them; it is updated for the next word.
    """
    key, length = np.uint64(words[position]), 1
    cell = cell_of(tables, 1, np.int64(key))
    while length <= known and not cells[cell] & SIGN:
        key = extend_key(key, words[position - length])
        longer = find(cells, tables, length + 1, key)
        if not longer:
            break
        backoffs[length - 1] = _as_float(cells[cell + 1])
        cell = longer
        length += 1
    log_prob = _as_float(cells[cell] | SIGN)
    for skipped in range(length - 1, known):
        log_prob += backoffs[skipped]
    if length < len(tables) - 1:
        backoffs[length - 1] = _as_float(cells[cell + 1])
    return log_prob, length


@inline
def _first_backoff(cells: Ids, tables: Ints, word: Number) -> Number:
    return _as_float(cells[cell_of(tables, 1, np.int64(word)) + 1])


@inline
def _fetch_ngrams(cells: Ids, tables: Ints, words: Ids, position: Number) -> None:
    key = np.uint64(words[position])
    prefetch(cells, cell_of(tables, 1, np.int64(key)))
    for length in range(1, min(len(tables) - 1, position + 1)):
        key = extend_key(key, words[position - length])
        prefetch(cells, cell_of(tables, length + 1, home_bucket(tables, length + 1, key)))


@kernel
def score_ids(cells: Ids, tables: Ints, words: Ids, sizes: Ints, given_first: bool) -> tuple[Floats, Singles, Bytes]:
    """Score lines of ids laid end to end. Gives each line's total, and each word's log10 P and n-gram length.

    With `given_first`, each line's first word is only context, and has no entry in the results.
    """
    order = len(tables) - 1
    totals, backoffs = np.zeros(len(sizes)), np.empty(order, np.float32)
    log_probs = np.empty(len(words) - given_first * len(sizes), np.float32)
    lengths = np.empty(len(log_probs), np.uint8)
    start = scored = 0
    for position in range(min(_AHEAD + 1, len(words))):
        _fetch_ngrams(cells, tables, words, position)
    for line, size in enumerate(sizes):
        known = min(int(given_first), order - 1)
        if given_first:
            backoffs[0] = _first_backoff(cells, tables, words[start])
        for position in range(start + given_first, start + size):
            _fetch_ngrams(cells, tables, words, min(position + _AHEAD, len(words) - 1))
            log_probs[scored], length = _score_word(cells, tables, words, position, known, backoffs)
            lengths[scored], known = length, min(length, order - 1)
            totals[line] += log_probs[scored]
            scored += 1
        start += size
    return totals, log_probs, lengths


@kernel
def score_text(
    cells: Ids, tables: Ints, text: Bytes, begin: int, end: int
) -> tuple[Floats, Singles, Bytes, Flags, Ints]:
    """Score tokenised lines between the ids `begin` and `end`; -1 leaves either out.

    Gives each line's total; each scored word's log10 P, n-gram length and whether it is unknown; and how many
    words were scored in each line.
    """
    starts, ends, sizes = split_words(text)
    words = np.empty(len(starts) + 2 * len(sizes), np.uint32)
    unknown = np.zeros(len(starts) + (end >= 0) * len(sizes), np.bool_)
    hashes = hash_spans(text, starts, ends)
    for word_hash in hashes[:64]:
        prefetch(cells, cell_of(tables, VOCABULARY, home_bucket(tables, VOCABULARY, word_hash)))
    read = filled = 0
    for line, size in enumerate(sizes):
        words[filled] = begin
        filled += begin >= 0
        for _ in range(size):
            words[filled] = word_id(cells, tables, hashes[read])
            unknown[read + (end >= 0) * line] = words[filled] == 0
            read, filled = read + 1, filled + 1
        if end >= 0:
            words[filled] = end
            filled += 1
    sizes += end >= 0
    totals, log_probs, lengths = score_ids(cells, tables, words[:filled], sizes + (begin >= 0), begin >= 0)
    return totals, log_probs, lengths, unknown, sizes


@kernel
def total_score(cells: Ids, tables: Ints, text: bytes, begin: int, end: int) -> float:
    """Handing arrays to and from Python costs more than scoring a sentence, so this takes and gives none."""
    return float(score_text(cells, tables, np.frombuffer(text, np.uint8), begin, end)[0].sum())


@kernel
def score_pairs(cells: Ids, tables: Ints, words: Ids, bounds: Ints, begin: int, end: int, needed: Flags) -> Singles:
    """log10 P(word j | word i) for the needed i < j of each sentence, with <s> and </s>, packed by j and then i."""
    log_probs = np.zeros(len(needed), np.float32)
    pair, backoffs = np.empty(2, np.uint32), np.empty(2, np.float32)
    known, filled = min(1, len(tables) - 2), 0
    for sentence in range(len(bounds) - 1):
        start, stop = bounds[sentence], bounds[sentence + 1]
        for second in range(start, stop + 1):
            pair[1] = words[second] if second < stop else end
            for first in range(start - 1, second):
                if needed[filled]:
                    pair[0] = words[first] if first >= start else begin
                    backoffs[0] = _first_backoff(cells, tables, pair[0])
                    log_probs[filled] = _score_word(cells, tables, pair, 1, known, backoffs)[0]
                filled += 1
    return log_probs
