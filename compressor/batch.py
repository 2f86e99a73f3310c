"""A batch of sentences to compress, and the terms that score their compressions.

A compression is a path from <s> through the kept words to </s>. Whatever is known about its steps lies in packed
arrays with one entry for each pair i < j of each sentence (see `lmkit.scorers.pair_index`).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from corpora.kernels import Flags, Ints, Singles, kernel
from corpora.reporting import InputError
from corpora.tokens import Tokens, Unit
from lmkit.scorers import Sentences, pair_index

if TYPE_CHECKING:
    from lmkit.dependency.parsing import Parsed


def require_japanese(language: str) -> None:
    if language != "ja":
        raise InputError("only Japanese is parsed, so trim and the methods with +dep need it; choose another method")


@dataclass(frozen=True)
class Batch:
    tokens: Tokens
    language: str

    @cached_property
    def words(self) -> Sentences:
        return Sentences(self.tokens.labels("word"), self.tokens.ids, self.tokens.bounds)

    def as_units(self, unit: Unit) -> Sentences:
        return self.words if unit == "word" else Sentences(self.tokens.labels(unit), self.tokens.ids, self.bounds)

    @property
    def bounds(self) -> Ints:
        return self.tokens.bounds

    @property
    def pair_bounds(self) -> Ints:
        return self.words.pair_bounds

    @cached_property
    def parsed(self) -> Parsed:
        from lmkit.dependency import Parser  # most methods need no parser, and importing takes time

        require_japanese(self.language)
        return Parser().parse_tokens(self.tokens)

    @cached_property
    def dependencies(self) -> Singles:
        """For each packed pair, the probability that its first word depends on its second."""
        from lmkit.dependency.scorer import word_arc_scores

        return word_arc_scores(self.parsed)

    @cached_property
    def sentence_of(self) -> Ints:
        """Each token's sentence."""
        return np.repeat(np.arange(len(self.bounds) - 1), self.tokens.lengths)

    @cached_property
    def first(self) -> Ints:
        """The first token of each token's sentence."""
        return self.bounds[:-1][self.sentence_of]

    @cached_property
    def last(self) -> Ints:
        return self.bounds[1:][self.sentence_of] - 1

    @cached_property
    def index(self) -> Ints:
        return np.arange(len(self.tokens.ids))

    def before(self, marks: Flags) -> Flags:
        """Whether the token before each, in its sentence, is marked."""
        shifted = np.empty_like(marks)
        shifted[1:], shifted[self.bounds[:-1]] = marks[:-1], False
        return shifted

    def after(self, marks: Flags) -> Flags:
        shifted = np.empty_like(marks)
        shifted[:-1], shifted[self.bounds[1:] - 1] = marks[1:], False
        return shifted

    def run_start(self, starts: Flags) -> Ints:
        """For each token, the nearest marked one at or before it; or else its sentence's first."""
        return _nearest_marked(starts, self.first, 0, len(starts), 1)

    def run_end(self, ends: Flags) -> Ints:
        return _nearest_marked(ends, self.last, len(ends) - 1, -1, -1)


@kernel
def _nearest_marked(marks: Flags, edges: Ints, start: int, stop: int, step: int) -> Ints:
    nearest, found = np.empty(len(marks), np.int64), 0
    for token in range(start, stop, step):
        found = token if marks[token] | (edges[token] == token) else found
        nearest[token] = found
    return nearest


class Term(NamedTuple):
    """A part of the score: of each kept word (g), of each step between kept words (h), or both."""

    name: str
    words: Singles | None = None
    pairs: Singles | None = None


@kernel
def _add_word_scores(words: Singles, bounds: Ints, pair_bounds: Ints, pairs: Singles) -> None:
    for sentence in range(len(bounds) - 1):
        for second in range(1, bounds[sentence + 1] - bounds[sentence] + 1):
            start = np.uint64(pair_bounds[sentence] + pair_index(0, second))
            score = words[bounds[sentence] + second - 1]
            for first in range(np.uint64(second)):
                pairs[start + first] += score


def step_scores(batch: Batch, terms: Sequence[Term]) -> Singles:
    """The sum of the terms for each step, counting a word's score on the step that reaches it."""
    pairs, words = np.zeros(batch.pair_bounds[-1], np.float32), np.zeros(len(batch.tokens.ids), np.float32)
    for term in terms:
        if term.pairs is not None:
            pairs += term.pairs
        if term.words is not None:
            words += term.words
    _add_word_scores(words, batch.bounds, batch.pair_bounds, pairs)
    return pairs
