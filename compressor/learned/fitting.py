"""Fitting the `learned` method to pairs, by raising the probability of every reference."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from compressor.batch import Batch, step_scores
from compressor.learned import linear
from compressor.learned.attributes import token_attributes
from compressor.learned.chances import step_chances
from compressor.learned.model import Learned
from compressor.learned.network import OWN_LENGTH
from compressor.paper import Evidence
from corpora.kernels import Floats, Ints, Singles, kernel
from corpora.reporting import track
from lmkit.scorers import Scorer, pair_index, path_steps

PASSES = 4
RATE = 0.02
_LEAST_UPDATES = 600  # a few pairs need more passes to have their say
_FIRST_SQUARE = 0.3  # damps a rare feature's first updates


@kernel
def _train_pass(
    features: linear.Features, given: Singles, wanted: Singles, pair_bounds: Ints, order: Ints,
    weights: Singles, squares: Singles, scales: Floats, scale_squares: Floats, rate: float,
) -> None:  # fmt: skip
    """`given` is term x packed step; `wanted` is the share of the references that take each step."""
    for sentence in order:
        start, stop = pair_bounds[sentence], pair_bounds[sentence + 1]
        size = features.node_bounds[sentence + 1] - features.node_bounds[sentence]
        words, scores = np.empty(size - 2, np.float32), np.empty(stop - start, np.float32)
        surplus = np.zeros(stop - start, np.float32)
        linear.score_sentence(features, sentence, weights, surplus, words, scores)
        for word in range(1, size - 1):
            scores[pair_index(0, word) : pair_index(0, word + 1)] += words[word - 1]
        for term in range(len(given)):
            for step in range(len(scores)):
                scores[step] += scales[term] * given[term, start + step]
        step_chances(scores, size, surplus)
        for step in range(len(scores)):
            surplus[step] = wanted[start + step] - surplus[step]
        linear.update(features, sentence, surplus, weights, squares, rate)
        for term in range(len(given)):
            gradient = (surplus * given[term, start:stop]).sum()
            scale_squares[term] += gradient**2
            scales[term] = max(0.0, scales[term] + rate * gradient / np.sqrt(scale_squares[term]))


def reference_shares(batch: Batch, references: Sequence[Sequence[Sequence[int]]]) -> Singles:
    """The share of its sentence's references that take each packed step."""
    wanted = np.zeros(batch.pair_bounds[-1], np.float32)
    for start, length, own in zip(batch.pair_bounds.tolist(), batch.tokens.lengths.tolist(), references, strict=False):
        for kept in own:
            wanted[start + path_steps(kept, length)] += 1 / len(own)
    return wanted


def fit_learned(
    start: Learned, batch: Batch, evidence: Evidence, words: Scorer, references: Sequence[Sequence[Sequence[int]]]
) -> Learned:
    """The network, if there is one, stays as it is; its scale and everything else are fitted."""
    rates = np.full(len(references), OWN_LENGTH)
    terms = start.given_terms(batch, evidence, words, rates, np.zeros(len(rates), np.bool_))
    given = np.stack([step_scores(batch, [term]) for term in terms])
    features = linear.features_of(token_attributes(batch, evidence.word_weights), batch.bounds)
    wanted = reference_shares(batch, references)
    weights, scales = start.features.copy(), start.scales.copy()
    squares, scale_squares = np.full_like(weights, _FIRST_SQUARE), np.ones_like(scales)
    random = np.random.default_rng(0)
    for _ in track(range(max(PASSES, _LEAST_UPDATES // len(references))), "training passes"):
        order = random.permutation(len(references))
        _train_pass(features, given, wanted, batch.pair_bounds, order, weights, squares, scales, scale_squares, RATE)
    return replace(start, features=weights, scales=scales)
