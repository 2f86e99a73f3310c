"""The methods of Hirao, Suzuki and Isozaki: `plm` (their a), `plm+dep` (b), `bigram` (c) and `bigram+dep` (d)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from compressor.batch import Batch, Term
from compressor.importance import DocumentFrequencies, gaussians, positions
from corpora.files import reading_versioned, write_versioned
from corpora.kernels import Flags, Floats, Ids, Ints, Singles, kernel
from lmkit.scorers import NgramScorer, PatchedScorer, Scorer

VERSION = 1
PAPER_METHODS = ("plm", "bigram", "plm+dep", "bigram+dep")
DEFAULT_RATE = 0.6
DEFAULT_POS_WEIGHT = 0.5
# Mixture, means and deviations. Japanese news opens with its source and ends with its point; English leads with it.
_DEFAULT_GAUSSIANS = {"ja": [[-0.05, 0.1], [0.0, 0.7], [0.15, 0.4]], "en": [[0.1, 0.03], [0.2, 0.7], [0.3, 0.4]]}


class Evidence(NamedTuple):
    """What the corpus says about a batch, before any weight is applied."""

    word_weights: Floats
    positions: Floats
    bigrams: Singles  # packed
    tags: list[str]  # <s>, the batch's tags, </s>
    token_tags: Ids  # indices into `tags`
    tag_bigrams: Floats  # tags x tags

    def by_tags(self, table: Floats, batch: Batch) -> Singles:
        """For each packed step, its entry in a tags x tags table."""
        pairs = np.empty(batch.pair_bounds[-1], np.float32)
        _look_up_pairs(np.ascontiguousarray(table.T, np.float32), self.token_tags, batch.bounds, pairs)
        return pairs


@kernel
def _look_up_pairs(by_second: Singles, tags: Ids, bounds: Ints, pairs: Singles) -> None:
    filled = np.uint64(0)
    for sentence in range(len(bounds) - 1):
        own = tags[bounds[sentence] : bounds[sentence + 1]]
        for second in range(len(own) + 1):
            row = by_second[own[second] if second < len(own) else len(by_second) - 1]
            pairs[filled] = row[0]
            filled += np.uint64(1)
            for first in range(np.uint64(second)):
                pairs[filled + first] = row[own[first]]
            filled += np.uint64(second)


def gather_evidence(
    batch: Batch, frequencies: DocumentFrequencies, words: Scorer, pos: NgramScorer, needed: Flags | None
) -> Evidence:
    labels = batch.tokens.labels("pos")
    numbers = {tag: number for number, tag in enumerate(dict.fromkeys(labels), 1)}
    tags, size = list(numbers), len(numbers)
    token_tags = np.array([numbers[tag] for tag in labels], np.uint32)[batch.tokens.ids]
    # In a sentence that holds every tag twice, every tag comes before every other.
    table = np.zeros((size + 2, size + 2))
    table[:-1, 1:] = pos.pair_scores(tags + tags)[: size + 1, size + 1 :]
    return Evidence(
        frequencies.word_weights(batch),
        positions(batch),
        words.batch_scores(replace(batch.as_units(words.unit), needed=needed)),
        ["<s>", *tags, "</s>"],
        token_tags,
        table,
    )


@dataclass(frozen=True)
class PaperWeights:
    method: str
    mixture: Floats
    means: Floats
    deviations: Floats
    bigram: float = 0.5
    dependency: float = 0.5
    pos: dict[str, dict[str, float]] = field(default_factory=dict)  # by the first tag, then the second

    @classmethod
    def default(cls, method: str, language: str) -> PaperWeights:
        return cls(method, *np.array(_DEFAULT_GAUSSIANS[language]))

    @classmethod
    def load(cls, path: Path, method: str) -> PaperWeights:
        with reading_versioned(path, VERSION) as stored:
            mixture, means, deviations = np.array([stored[name] for name in ("mixture", "means", "deviations")], float)
            pos = {first: {tag: float(weight) for tag, weight in row.items()} for first, row in stored["pos"].items()}
            return cls(method, mixture, means, deviations, float(stored["bigram"]), float(stored["dependency"]), pos)

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self, name).tolist() for name in ("mixture", "means", "deviations")}
        write_versioned(
            path, VERSION, {**arrays, "bigram": self.bigram, "dependency": self.dependency, "pos": self.pos}
        )

    @property
    def is_patched(self) -> bool:
        return self.method.startswith("plm")

    @property
    def word_model_weight(self) -> float:
        return self.bigram

    def pos_table(self, tags: Sequence[str]) -> Floats:
        rows = [self.pos.get(first, {}) for first in tags]
        return np.array([[row.get(second, DEFAULT_POS_WEIGHT) for second in tags] for row in rows])

    def terms(self, batch: Batch, evidence: Evidence, words: Scorer) -> list[Term]:
        """Importance, the word model, the POS model, and perhaps the dependencies."""
        importance = evidence.word_weights * (self.mixture @ gaussians(evidence.positions, self.means, self.deviations))
        if self.is_patched:
            fluency = PatchedScorer(words, self.bigram).patch(batch.words, evidence.bigrams)
        else:
            fluency = evidence.bigrams * np.float32(self.bigram)
        pos = evidence.by_tags(self.pos_table(evidence.tags) * evidence.tag_bigrams, batch)
        terms = [
            Term("importance", importance.astype(np.float32)),
            Term(self.method.removesuffix("+dep"), None, fluency),
        ]
        terms.append(Term("pos", None, pos))
        if self.method.endswith("+dep"):
            terms.append(Term("dep", None, batch.dependencies * np.float32(self.dependency)))
        return terms
