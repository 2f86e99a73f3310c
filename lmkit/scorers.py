"""The scorer interface, which gives a compressor the score of one word straight after another, and the PLM."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Protocol

import numpy as np

from corpora.kernels import Flags, Floats, Ints, Number, Singles, bounds_of, inline
from corpora.reporting import InputError
from corpora.tokens import Unit, ranges
from lmkit import queries
from lmkit.language_model import LanguageModel, load


class KenlmModel(Protocol):
    """A `kenlm.Model`. Its file is opened again, since asking it for one pair at a time is far slower."""

    @property
    def path(self) -> bytes: ...


@inline
def pair_index(first: Number, second: Number) -> Number:
    """Where the pair first < second lies among its sentence's packed pairs. 0 is <s>, and 1 the first word."""
    return second * (second - 1) // 2 + first


def path_steps(kept: Sequence[int] | Ints, length: int) -> Ints:
    """The packed pairs from <s> through the kept words (indexed from 0) to </s>, in a sentence of this length."""
    path = np.array([-1, *kept, length]) + 1
    steps: Ints = pair_index(path[:-1], path[1:])
    return steps


def pair_bounds_of(lengths: Ints) -> Ints:
    """Where the packed pairs of each sentence start."""
    return bounds_of(pair_index(0, lengths + 2))


@dataclass(frozen=True)
class Sentences:
    """A batch for a scorer. Token t is labels[ids[t]]; `bounds` divide the tokens into sentences."""

    labels: Sequence[str]
    ids: Ints
    bounds: Ints
    needed: Flags | None = None  # packed; a scorer may give the other pairs any finite score

    @classmethod
    def single(cls, words: Sequence[str]) -> Sentences:
        return cls(words, np.arange(len(words)), np.array([0, len(words)]))

    @cached_property
    def pair_bounds(self) -> Ints:
        return pair_bounds_of(np.diff(self.bounds))

    @cached_property
    def adjacent_pairs(self) -> Ints:
        """Where the pairs (j - 1, j) lie among the packed pairs."""
        steps = np.diff(self.bounds) + 1
        second = ranges(np.ones_like(steps), steps)
        places: Ints = np.repeat(self.pair_bounds[:-1], steps) + pair_index(second - 1, second)
        return places

    def words(self, sentence: int) -> list[str]:
        return [self.labels[index] for index in self.ids[self.bounds[sentence] : self.bounds[sentence + 1]].tolist()]


class Scorer(ABC):
    """Subclass this and write `pair_scores`. The other methods follow from it."""

    unit: Unit = "word"  # whether it is given words or their tags
    longer_context = False  # whether `path_scores` knows more than `pair_scores` does

    @abstractmethod
    def pair_scores(self, words: Sequence[str]) -> Floats:
        """An (n + 2) x (n + 2) array: [i, j] for i < j scores word j straight after word i, as a probability.

        Index 0 is <s> and index n + 1 is </s>.
        """

    def batch_scores(self, batch: Sentences) -> Singles:
        """The pairs i < j of every sentence, packed by sentence, then j, then i."""
        packed = np.empty(batch.pair_bounds[-1], np.float32)
        for sentence, (start, stop) in enumerate(pairwise(batch.pair_bounds.tolist())):
            words = batch.words(sentence)
            scores = np.asarray(self.pair_scores(words))
            if scores.shape != (len(words) + 2,) * 2:
                raise InputError(f"{type(self).__name__}.pair_scores must give (n + 2) x (n + 2) scores for n words")
            packed[start:stop] = scores.T[np.tril_indices(len(scores), -1)]
        if not np.isfinite(packed).all():
            raise InputError(f"{type(self).__name__}.pair_scores must give probabilities, not NaN or infinity")
        return packed

    def path_scores(self, words: Sequence[str], paths: Sequence[Sequence[int]]) -> Floats:
        """For each path in turn, the score of each kept word (indexed from 0), and then of </s>, after those before."""
        scores = np.asarray(self.pair_scores(words))
        nodes = [np.array([-1, *kept, len(words)]) + 1 for kept in paths]
        return np.concatenate([scores[own[:-1], own[1:]] for own in nodes])

    def unknown_words(self, words: Sequence[str]) -> Flags:
        """Which of these the model has no use for."""
        return np.zeros(len(words), np.bool_)


class BatchScorer(Scorer):
    """A scorer that works on whole batches, and takes one sentence as a batch of one."""

    @abstractmethod
    def batch_scores(self, batch: Sentences) -> Singles: ...

    def pair_scores(self, words: Sequence[str]) -> Floats:
        scores = np.zeros((len(words) + 2,) * 2)
        scores.T[np.tril_indices(len(scores), -1)] = self.batch_scores(Sentences.single(words))
        return scores


class NgramScorer(BatchScorer):
    """A model's bigram probabilities. Its higher orders, if any, score whole paths."""

    def __init__(self, model: LanguageModel | KenlmModel) -> None:
        self.model = model = model if isinstance(model, LanguageModel) else load(os.fsdecode(model.path))
        self.unit = model.tokenisation.unit if model.tokenisation else "word"
        self.longer_context = model.order > 2

    def batch_scores(self, batch: Sentences) -> Singles:
        image, words = self.model.image, self.model.word_ids(batch.labels)[batch.ids]
        begin, end = self.model.markers
        needed = np.ones(batch.pair_bounds[-1], np.bool_) if batch.needed is None else batch.needed
        scores = queries.score_pairs(image.cells, image.tables, words, batch.bounds, begin, end, needed)
        scores *= np.float32(np.log(10))
        return np.exp(scores, out=scores)

    def path_scores(self, words: Sequence[str], paths: Sequence[Sequence[int]]) -> Floats:
        ids = self.model.word_ids([*words, "</s>", "<s>"])
        nodes = [index for kept in paths for index in (-1, *kept, -2)]
        log_probs = self.model.score_ids(ids[nodes], np.array([len(kept) + 2 for kept in paths]))[1]
        return 10 ** log_probs.astype(np.float64)

    def unknown_words(self, words: Sequence[str]) -> Flags:
        unknown: Flags = self.model.word_ids(words) == 0
        return unknown


class PatchedScorer(BatchScorer):
    """The patched language model of Hirao, Suzuki and Isozaki.

    Words that are neighbours in the source score 1; any other pair scores `weight` times the base's probability.
    """

    def __init__(self, base: Scorer | LanguageModel | KenlmModel, weight: float = 0.5) -> None:
        if not 0 <= weight <= 1:
            raise InputError(f"the PLM's weight is {weight}; choose one from 0 to 1")
        base = base if isinstance(base, Scorer) else NgramScorer(base)
        self.base, self.weight = base, weight
        self.unit, self.longer_context = base.unit, base.longer_context

    def patch(self, batch: Sentences, base_scores: Singles) -> Singles:
        """Lay the patch over scores that the base has already given."""
        scores = base_scores * np.float32(self.weight)
        scores[batch.adjacent_pairs] = 1
        return scores

    def batch_scores(self, batch: Sentences) -> Singles:
        return self.patch(batch, self.base.batch_scores(batch))

    def path_scores(self, words: Sequence[str], paths: Sequence[Sequence[int]]) -> Floats:
        return np.where(are_neighbours(len(words), paths), 1.0, self.weight * self.base.path_scores(words, paths))

    def unknown_words(self, words: Sequence[str]) -> Flags:
        return self.base.unknown_words(words)


def are_neighbours(length: int, paths: Sequence[Sequence[int]]) -> Flags:
    """For the steps of each path in turn, whether they skip no word."""
    return np.array([j == i + 1 for kept in paths for i, j in pairwise((-1, *kept, length))], np.bool_)


class RememberingScorer(BatchScorer):
    """Asks a slow scorer about each sentence, and each path, only once."""

    def __init__(self, base: Scorer) -> None:
        self.base, self.unit, self.longer_context = base, base.unit, base.longer_context
        self._pairs: dict[tuple[str, ...], Singles] = {}
        self._paths: dict[tuple[str, ...], dict[tuple[int, ...], Floats]] = {}

    def batch_scores(self, batch: Sentences) -> Singles:
        sentences = [tuple(batch.words(sentence)) for sentence in range(len(batch.bounds) - 1)]
        for words in sentences:
            if words not in self._pairs:
                self._pairs[words] = self.base.batch_scores(Sentences.single(words))
        return np.concatenate([self._pairs[words] for words in sentences])

    def path_scores(self, words: Sequence[str], paths: Sequence[Sequence[int]]) -> Floats:
        known = self._paths.setdefault(tuple(words), {})
        if new := [kept for kept in dict.fromkeys(map(tuple, paths)) if kept not in known]:
            cuts = np.cumsum([len(kept) + 1 for kept in new])[:-1]
            known.update(zip(new, np.split(self.base.path_scores(words, new), cuts), strict=True))
        return np.concatenate([known[tuple(kept)] for kept in paths])
