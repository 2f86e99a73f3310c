"""The back-off rule, and the kernels that apply it to text and to pairs of words."""

import numpy as np

from corpora.kernels import Bytes, Flags, Floats, Ids, Ints, Number, Singles, inline, kernel
from corpora.numbering import as_bytes, hash_lines, hash_spans, split_words
from lmkit.formats import lookup

_AHEAD = 12


@inline
def score_word(
    cells: Ids, tables: Ints, words: Ids, position: Number, known: Number, backoffs: Singles
) -> tuple[Number, Number]:
    """log10 P(words[position] | the words before), and the length of the n-gram that gave it.

    P is that of the longest stored n-gram, times the back-off of each longer context. The `known` words before
    form a stored n-gram, and backoffs[k] belongs to the last k + 1 of them; it is updated for the next word.
    """
    key, place, length = np.uint64(words[position]), lookup.unigram(tables, words[position]), 1
    while length <= known:
        key, longer = lookup.extend(cells, tables, length, key, place, words[position - length])
        if longer < 0:
            break
        backoffs[length - 1] = lookup.backoff(cells, tables, length, place)
        place = longer
        length += 1
    log_prob = lookup.log_prob(cells, tables, length, place)
    for skipped in range(length - 1, known):
        log_prob += backoffs[skipped]
    if length < len(tables) - 1:
        backoffs[length - 1] = lookup.backoff(cells, tables, length, place)
    return log_prob, length


@inline
def _first_backoff(cells: Ids, tables: Ints, word: Number) -> Number:
    return lookup.backoff(cells, tables, 1, lookup.unigram(tables, word))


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
        lookup.fetch_ngrams(cells, tables, words, position)
    for line, size in enumerate(sizes):
        known = min(int(given_first), order - 1)
        if given_first:
            backoffs[0] = _first_backoff(cells, tables, words[start])
        for position in range(start + given_first, start + size):
            lookup.fetch_ngrams(cells, tables, words, min(position + _AHEAD, len(words) - 1))
            log_probs[scored], length = score_word(cells, tables, words, position, known, backoffs)
            lengths[scored], known = length, min(length, order - 1)
            totals[line] += log_probs[scored]
            scored += 1
        start += size
    return totals, log_probs, lengths


@kernel
def score_text(cells: Ids, tables: Ints, text: Bytes, begin: int, end: int) -> tuple[Floats, Singles, Bytes, Ids, Ints]:
    """Score tokenised lines between the ids `begin` and `end`; -1 leaves either out.

    Gives each line's total; each scored word's log10 P, n-gram length and id; and how many were scored in each line.
    """
    starts, ends, sizes = split_words(text)
    found = lookup.word_ids(cells, tables, hash_spans(text, starts, ends))
    words = np.empty(len(starts) + 2 * len(sizes), np.uint32)
    scored = np.full(len(starts) + (end >= 0) * len(sizes), end, np.uint32)
    read = filled = 0
    for line, size in enumerate(sizes):
        words[filled] = begin
        filled += begin >= 0
        for _ in range(size):
            words[filled] = scored[read + (end >= 0) * line] = found[read]
            read, filled = read + 1, filled + 1
        if end >= 0:
            words[filled] = end
            filled += 1
    sizes += end >= 0
    totals, log_probs, lengths = score_ids(cells, tables, words[:filled], sizes + (begin >= 0), begin >= 0)
    return totals, log_probs, lengths, scored, sizes


@kernel
def total_score(cells: Ids, tables: Ints, text: bytes, begin: int, end: int) -> float:
    """Handing arrays to and from Python costs more than scoring a sentence, so this takes and gives none."""
    return float(score_text(cells, tables, as_bytes(text), begin, end)[0].sum())


@kernel
def line_ids(cells: Ids, tables: Ints, text: bytes) -> Ids:
    """The id of the word that each line spells."""
    return lookup.word_ids(cells, tables, hash_lines(text))


@kernel
def score_pairs(cells: Ids, tables: Ints, words: Ids, bounds: Ints, begin: int, end: int, needed: Flags) -> Singles:
    """log10 P(word j | word i) for the needed i < j of each sentence, with <s> and </s>, packed by j and then i."""
    log_probs = np.zeros(len(needed), np.float32)
    pair, backoffs = np.empty(2, np.uint32), np.empty(2, np.float32)
    known, filled, firsts = min(1, len(tables) - 2), 0, np.empty(len(words) + 2, np.int64)
    for sentence in range(len(bounds) - 1):
        start, stop = bounds[sentence], bounds[sentence + 1]
        for second in range(start, stop + 1):
            pair[1], count = words[second] if second < stop else end, 0
            # Listing the needed ones first spares a branch that cannot be predicted.
            for first in range(second - start + 1):
                firsts[count] = first
                count += needed[filled + first]
            for first in firsts[:count]:
                pair[0] = words[start + first - 1] if first else begin
                lookup.fetch_ngrams(cells, tables, pair, 1)
            for first in firsts[:count]:
                pair[0] = words[start + first - 1] if first else begin
                backoffs[0] = _first_backoff(cells, tables, pair[0])
                log_probs[filled + first] = score_word(cells, tables, pair, 1, known, backoffs)[0]
            filled += second - start + 1
    return log_probs
