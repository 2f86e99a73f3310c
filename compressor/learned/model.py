"""The weights of the `learned` method, and the terms that they give."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np

from compressor.batch import Batch, Term, step_scores
from compressor.learned import linear
from compressor.learned.attributes import token_attributes
from compressor.learned.chances import word_chances
from compressor.learned.network import Network
from compressor.paper import Evidence
from corpora.files import reading_arrays, write_arrays
from corpora.kernels import Flags, Floats, Singles
from lmkit.scorers import PatchedScorer, Scorer

VERSION = 1
PLM_WEIGHT = 1.0
LEAST_GAP_CHANCE = 0.01
HEAVY_RATE = 0.5  # above it, likely gaps are enough to meet a limit, and forbidding others only leaves room unused


@dataclass(frozen=True)
class Learned:
    """The weighted terms define a probability for each compression (a conditional random field).

    The likeliest compression is not the one that agrees best with a typical reference, so a last term,
    "agreement", adds `agreement` x (P(word is kept) - `threshold`) for each kept word.
    """

    method: ClassVar[str] = "learned"
    is_patched: ClassVar[bool] = True

    features: Singles  # by hashed row
    scales: Floats  # of the terms that `given_terms` lists
    network: Network | None = None
    agreement: float = 10.0
    threshold: float = 0.43  # expected F1 peaks when words are kept from a chance of half the F1 up

    @classmethod
    def blank(cls) -> Learned:
        return cls(np.zeros(1 << linear.WEIGHT_BITS, np.float32), np.array([1.0, 0.0, 0.0]))

    @classmethod
    def load(cls, path: Path) -> Learned:
        with reading_arrays(path, VERSION) as stored:
            network = None
            if "graph" in stored:
                network = Network(
                    stored["graph"].tobytes(), stored["vocabulary"], stored["embedding"].astype(np.float32)
                )
            features = stored["features"].astype(np.float32).reshape(1 << linear.WEIGHT_BITS)
            return cls(features, stored["scales"].reshape(3), network, *stored["decision"].tolist())

    def save(self, path: Path) -> None:
        arrays = {"features": self.features.astype(np.float16), "scales": self.scales}
        if self.network:
            arrays |= {"graph": np.frombuffer(self.network.graph, np.uint8), "vocabulary": self.network.vocabulary}
            arrays["embedding"] = self.network.embedding.astype(np.float16)
        write_arrays(path, VERSION, decision=[self.agreement, self.threshold], **arrays)

    def given_terms(
        self, batch: Batch, evidence: Evidence, words: Scorer, rates: Floats, cautious: Flags
    ) -> list[Term]:
        """The terms of which only the scale is fitted to pairs, unscaled."""
        terms = [
            Term("plm", None, PatchedScorer(words, PLM_WEIGHT).patch(batch.words, evidence.bigrams)),
            Term("pos", None, evidence.by_tags(evidence.tag_bigrams, batch)),
        ]
        return [*terms, Term("network", *self.network.scores(batch, rates, cautious))] if self.network else terms

    def terms(
        self, batch: Batch, evidence: Evidence, words: Scorer, rates: Floats, barriers: Singles, wary: bool
    ) -> list[Term]:
        """If `wary`, cutting arcs costs more at light rates, and at heavy ones unlikely gaps join `barriers`."""
        heavy = rates < HEAVY_RATE
        terms = self.given_terms(batch, evidence, words, rates, wary & ~heavy)
        for term, scale in zip(terms, self.scales.astype(np.float32), strict=False):
            for scores in term[1:]:
                if scores is not None:
                    scores *= scale
        if self._has_features:
            features = linear.features_of(token_attributes(batch, evidence.word_weights), batch.bounds)
            found = linear.score_batch(features, self.features, barriers, batch.bounds, batch.pair_bounds)
            terms.append(Term("features", *found))
        scores = step_scores(batch, [*terms, Term("guards", None, barriers)])
        # Only a network is told the rate. To the other terms, every long gap is unlikely.
        least = np.where(heavy & (wary and self.network is not None), LEAST_GAP_CHANCE, 0.0)
        chances = word_chances(scores, batch.bounds, batch.pair_bounds, least, barriers)
        return [*terms, Term("agreement", np.float32(self.agreement) * (chances - np.float32(self.threshold)))]

    @cached_property
    def _has_features(self) -> bool:
        """The shipped models have none until a user trains them."""
        return bool(self.features.any())

    @property
    def word_model_weight(self) -> float:
        return float(self.scales[0] * PLM_WEIGHT)
