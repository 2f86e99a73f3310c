"""Finding words and n-grams in a binary of either layout. A place is a probing table's cell, or a trie's record."""

import numpy as np

from corpora.instructions import prefetch
from corpora.kernels import Hashes, Ids, Ints, Number, inline, kernel
from lmkit.formats import probing, trie
from lmkit.formats.header import SIGN

_STAGE = 6  # words, by which a trie's unigram has arrived and can say where its bigrams lie
_RECENT_WORDS = 1 << 15


@inline
def _is_trie(tables: Ints) -> bool:
    return bool(tables.shape[1] == trie.COLUMNS)


@inline
def unigram(tables: Ints, word: Number) -> Number:
    return np.int64(word) if _is_trie(tables) else probing.cell_of(tables, 1, np.int64(word))


@inline
def extend(cells: Ids, tables: Ints, order: Number, key: Number, place: Number, word: Number) -> tuple[Number, Number]:
    """The key and the place, or -1, of the n-gram made by putting a word in front. A unigram's key is its id."""
    if _is_trie(tables):
        return key, trie.extend(cells, tables, order, place, np.int64(word))
    if cells[place] & SIGN:
        return key, -1
    key = probing.extend_key(key, word)
    return key, probing.find(cells, tables, order + 1, key) or -1


@inline
def log_prob(cells: Ids, tables: Ints, order: Number, place: Number) -> Number:
    bits = trie.value(cells, tables, order, place, trie.PROB) if _is_trie(tables) else np.int64(cells[place] | SIGN)
    return np.uint32(bits).view(np.float32)


@inline
def backoff(cells: Ids, tables: Ints, order: Number, place: Number) -> Number:
    bits = trie.value(cells, tables, order, place, trie.BACKOFF) if _is_trie(tables) else np.int64(cells[place + 1])
    return np.uint32(bits).view(np.float32)


@inline
def fetch_ngrams(cells: Ids, tables: Ints, words: Ids, position: Number) -> None:
    """Start fetching what scoring this word will read."""
    key = np.uint64(words[position])
    if _is_trie(tables):
        prefetch(cells, (tables[1, trie.START] >> 5) + 4 * np.int64(key))
        if position > _STAGE and len(tables) > 2:
            trie.fetch_bigram(cells, tables, np.int64(words[position - _STAGE]), np.int64(words[position - _STAGE - 1]))
        return
    prefetch(cells, probing.cell_of(tables, 1, np.int64(key)))
    for length in range(1, min(len(tables) - 1, position + 1)):
        key = probing.extend_key(key, words[position - length])
        home = probing.cell_of(tables, length + 1, probing.home_bucket(tables, length + 1, key))
        prefetch(cells, home)
        prefetch(cells, home + 12)  # a search often runs on into the next cache line


@kernel
def word_ids(cells: Ids, tables: Ints, hashes: Hashes) -> Ids:
    """0 stands for an unknown word."""
    ids = np.empty(len(hashes), np.uint32)
    if _is_trie(tables):
        # Searching is slow, and most words have just been seen: `recent` holds where, plus 1.
        recent = np.zeros(_RECENT_WORDS if len(hashes) > _RECENT_WORDS else 1, np.uint32)
        for index, word_hash in enumerate(hashes):
            slot = word_hash & np.uint64(len(recent) - 1)
            seen = recent[slot] and hashes[recent[slot] - 1] == word_hash
            ids[index] = ids[recent[slot] - 1] if seen else trie.word_id(cells, tables, word_hash)
            recent[slot] = index + 1
        return ids
    for start in range(0, len(hashes), 64):
        for index in range(start, min(start + 64, len(hashes))):
            bucket = probing.home_bucket(tables, probing.VOCABULARY, hashes[index])
            prefetch(cells, probing.cell_of(tables, probing.VOCABULARY, bucket))
        for index in range(start, min(start + 64, len(hashes))):
            ids[index] = probing.word_id(cells, tables, hashes[index])
    return ids
