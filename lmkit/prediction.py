"""What may come after some words: one word at a time for a decoder, every word's probability, and sampling."""

from typing import NamedTuple

import numpy as np

from corpora.kernels import Ids, Ints, Singles, kernel
from corpora.numbering import hash_bytes
from lmkit.formats import lookup
from lmkit.formats.header import SIGN
from lmkit.queries import score_word


class State:
    """The words before, as far as they matter. Equal states score everything that follows alike."""

    __slots__ = ("context",)

    def __init__(self, context: bytes = b"") -> None:
        self.context = context  # 32-bit ids

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and self.context == other.context

    def __hash__(self) -> int:
        return hash(self.context)

    def __repr__(self) -> str:
        return f"<State of {len(self.context) // 4} words>"


class FullScore(NamedTuple):
    log_prob: float
    ngram_length: int
    oov: bool


@kernel
def _enter(cells: Ids, tables: Ints, words: Ids, backoffs: Singles) -> tuple[float, int]:
    """Score words from no context, leaving their `backoffs`. Gives the last one's log10 P and n-gram length."""
    log_prob, length, order = np.float32(0), 0, len(tables) - 1
    for position in range(max(0, len(words) - order), len(words)):
        log_prob, length = score_word(cells, tables, words, position, min(length, order - 1), backoffs)
    return float(log_prob), length


@kernel
def advance(cells: Ids, tables: Ints, context: bytes, word: bytes) -> tuple[float, int, int, int]:
    """A word's log10 P, n-gram length and id, and how many of the last words the next state needs."""
    before, backoffs = np.frombuffer(context, np.uint32), np.empty(len(tables), np.float32)
    words = np.empty(len(before) + 1, np.uint32)
    for index in range(len(before)):
        words[index] = before[index] * (before[index] < tables[1, 1])  # the state may be another model's
    word_hash = hash_bytes(np.frombuffer(word, np.uint8), 0, len(word))
    words[-1] = lookup.word_ids(cells, tables, np.full(1, word_hash, np.uint64))[0]
    log_prob, length = _enter(cells, tables, words, backoffs)
    needed = min(length, len(tables) - 2)
    while needed and backoffs.view(np.uint32)[needed - 1] == SIGN:
        needed -= 1
    return log_prob, length, words[-1], needed


@kernel
def score_candidates(cells: Ids, tables: Ints, context: Ids, candidates: Ids, enough: float) -> Singles:
    """log10 P of each candidate after the context, up to the one with which their probabilities add up to `enough`."""
    entered, backoffs = np.empty((2, len(tables)), np.float32)
    known = min(_enter(cells, tables, context, entered)[1], len(tables) - 2)
    words, log_probs = np.empty(known + 1, np.uint32), np.empty(len(candidates), np.float32)
    for index in range(known):
        words[index] = context[len(context) - known + index]
    for index in range(len(candidates)):
        words[known] = candidates[index]
        for length in range(known):
            backoffs[length] = entered[length]
        log_probs[index] = score_word(cells, tables, words, known, known, backoffs)[0]
        if enough < np.inf and (enough := enough - np.exp(log_probs[index] * np.float32(np.log(10)))) < 0:
            return log_probs[: index + 1]
    return log_probs


def draw(cells: Ids, tables: Ints, context: Ids, candidates: Ids, random: np.random.Generator) -> int:
    """One of the candidates, by its probability. With the commonest first, few of them need scoring."""
    point = random.random()
    log_probs = score_candidates(cells, tables, context, candidates, point)
    if len(log_probs) < len(candidates):
        return int(candidates[len(log_probs) - 1])
    # The distribution may sum to less than the point, if the model is not normalised.
    totals = np.cumsum(10 ** (log_probs.astype(np.float64) - log_probs.max()))
    reached = totals[-1] * 10.0 ** float(log_probs.max()) >= point
    return int(candidates[-1 if reached else totals.searchsorted(random.random() * totals[-1])])
