"""A batch of analysed text, held in flat arrays."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from operator import itemgetter
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpora.kernels import Ints, bounds_of

Unit = Literal["word", "pos"]
WORD_CACHE_SIZE = 1 << 17


class Word(NamedTuple):
    """A word as language models know it. English quotation marks take their Penn spelling."""

    text: str
    tag: str
    inflection: str = ""
    lemma: str = ""


class Token(NamedTuple):
    """A word at its place in the source: `source[start:end]` spells it."""

    word: Word
    start: int
    end: int


@dataclass(frozen=True)
class Tokens:
    """Texts, their sentences and their words."""

    texts: Sequence[str]
    words: list[Word]  # the distinct ones
    ids: Ints  # for each token, an index into `words`
    starts: Ints  # for each token, character offsets into its text
    ends: Ints
    bounds: Ints  # sentence s has the tokens from bounds[s] up to bounds[s + 1], and at least one
    text_bounds: Ints  # text t has the sentences from text_bounds[t] up to text_bounds[t + 1]

    @cached_property
    def lengths(self) -> Ints:
        """Tokens in each sentence."""
        return np.diff(self.bounds)

    @cached_property
    def text_spans(self) -> list[tuple[int, int]]:
        """The range of tokens of each text."""
        return list(pairwise(self.bounds[self.text_bounds].tolist()))

    def labels(self, unit: Unit) -> list[str]:
        """The spelling or the tag of each distinct word."""
        return list(map(itemgetter(0 if unit == "word" else 1), self.words))

    def sentences(self) -> Iterator[list[Token]]:
        words = [self.words[index] for index in self.ids.tolist()]
        tokens = list(map(Token, words, self.starts.tolist(), self.ends.tolist(), strict=True))
        return (tokens[start:end] for start, end in pairwise(self.bounds.tolist()))

    def by_text(self, unit: Unit = "word") -> list[list[str]]:
        labels = self.labels(unit)
        flat = [labels[index] for index in self.ids.tolist()]
        return [flat[start:end] for start, end in self.text_spans]

    def spelled(self, text_index: int) -> list[str]:
        """The words of one text, as it spells them."""
        text, span = self.texts[text_index], slice(*self.text_spans[text_index])
        return [
            text[start:end] for start, end in zip(self.starts[span].tolist(), self.ends[span].tolist(), strict=True)
        ]

    def select(self, text_indices: Sequence[int] | Ints) -> Tokens:
        """A batch of some of the texts."""
        chosen = np.asarray(text_indices, np.int64)
        counts = np.diff(self.text_bounds)[chosen]
        sentences = ranges(self.text_bounds[chosen], counts)
        tokens = ranges(self.bounds[sentences], self.lengths[sentences])
        used, ids = np.unique(self.ids[tokens], return_inverse=True)
        return Tokens(
            [self.texts[index] for index in chosen.tolist()],
            [self.words[index] for index in used.tolist()],
            ids,
            self.starts[tokens],
            self.ends[tokens],
            bounds_of(self.lengths[sentences]),
            bounds_of(counts),
        )


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The numbers of several ranges, end to end."""
    bounds = bounds_of(lengths)
    return np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1])


class WordTable:
    """Numbers that describe a word, worked out once for each distinct word."""

    def __init__(self, describe: Callable[[Any], Sequence[float]], width: int, dtype: DTypeLike = np.int64) -> None:
        self._row = lru_cache(WORD_CACHE_SIZE)(lambda word: np.array(describe(word), dtype).tobytes())
        self._width, self._dtype = width, dtype

    def __call__(self, words: Sequence[Word] | Sequence[str]) -> NDArray[Any]:
        """One row for each word."""
        return np.frombuffer(bytearray().join(map(self._row, words)), self._dtype).reshape(-1, self._width)
