"""Minimum classification error training of the paper's weights (its equations 4 and 5)."""

from dataclasses import replace

import numpy as np

from compressor.batch import Batch, step_scores
from compressor.decoder import Lattice, decode
from compressor.importance import gaussians
from compressor.paper import Evidence, PaperWeights
from compressor.spacing import word_costs
from corpora.kernels import Flags, Floats
from corpora.reporting import track
from lmkit.scorers import Scorer

STEPS = 120
STEEPNESS = 2.0  # c in equation 5
_STEP_SIZES = {"mixture": 0.03, "means": 0.03, "deviations": 0.03, "bigram": 0.06, "pos": 2.0}


def rivals(batch: Batch, scores: Floats, reference: Flags) -> Flags:
    """For each sentence, the best other compression of the reference's length."""
    sizes = np.add.reduceat(reference, batch.bounds[:-1], dtype=np.int64)
    lattice = Lattice(
        scores.astype(np.float32),
        word_costs(batch.bounds, batch.pair_bounds),
        np.zeros((len(reference), 2), np.int64),
        batch.bounds,
        batch.pair_bounds,
        np.arange(len(batch.bounds)),
    )
    paths = decode(lattice, sizes, sizes, 2)
    is_reference = np.logical_and.reduceat(reference[paths.kept], paths.kept_bounds[:-1])
    best = paths.line_bounds[:-1]
    chosen = np.zeros(len(paths.scores), np.bool_)
    chosen[np.minimum(best + is_reference[best], paths.line_bounds[1:] - 1)] = True
    rival = np.zeros_like(reference)
    rival[paths.kept[np.repeat(chosen, np.diff(paths.kept_bounds))]] = True
    return rival


def loss_and_gradient(
    weights: PaperWeights, batch: Batch, evidence: Evidence, words: Scorer, reference: Flags
) -> tuple[float, dict[str, Floats]]:
    """The mean of 1 / (1 + exp(c d)), where d is the reference's lead over its rival. It falls as the lead grows."""
    scores = step_scores(batch, weights.terms(batch, evidence, words)).astype(np.float64)
    rival = rivals(batch, scores, reference)
    (own, own_sentences), (other, other_sentences) = batch.steps(reference), batch.steps(rival)
    steps, sentences = np.concatenate([own, other]), np.concatenate([own_sentences, other_sentences])
    signs = np.repeat([1.0, -1.0], [len(own), len(other)])
    losses = 0.5 - 0.5 * np.tanh(0.5 * STEEPNESS * np.bincount(sentences, signs * scores[steps]))
    slopes = -STEEPNESS * losses * (1 - losses) / len(losses)

    by_step = signs * slopes[sentences]
    by_word = (reference.astype(float) - rival) * slopes[batch.sentence_of] * evidence.word_weights
    densities = gaussians(evidence.positions, weights.means, weights.deviations)
    distances = (evidence.positions - weights.means[:, None]) / weights.deviations[:, None]
    scale = weights.mixture / weights.deviations
    unpatched = ~np.isin(steps, batch.words.adjacent_pairs) if weights.method == "plm" else 1
    tag_totals = np.bincount(evidence.tag_pairs[steps], by_step, evidence.tag_bigrams.size)
    return float(losses.mean()), {
        "mixture": densities @ by_word,
        "means": scale * ((densities * distances) @ by_word),
        "deviations": scale * ((densities * (distances**2 - 1)) @ by_word),
        "bigram": np.array((by_step * evidence.bigrams[steps] * unpatched).sum()),
        "pos": tag_totals.reshape(evidence.tag_bigrams.shape) * evidence.tag_bigrams,
    }


def fit_paper(method: str, batch: Batch, evidence: Evidence, words: Scorer, reference: Flags) -> PaperWeights:
    """Gradient descent from the default weights, each step scaled by that parameter's past gradients (AdaGrad)."""
    weights = PaperWeights.default(method, batch.language)
    values = {name: np.array(getattr(weights, name)) for name in ("mixture", "means", "deviations", "bigram")}
    values["pos"] = weights.pos_table(evidence.tags)
    squares = {name: np.full_like(value, 1e-10) for name, value in values.items()}
    bounds = {"deviations": (0.05, None), "bigram": (0, 1 if method == "plm" else None)}
    for _ in track(range(STEPS), "training steps"):
        for name, gradient in loss_and_gradient(weights, batch, evidence, words, reference)[1].items():
            squares[name] += gradient**2
            moved = values[name] - _STEP_SIZES[name] * gradient / np.sqrt(squares[name])
            values[name] = np.clip(moved, *bounds.get(name, (-np.inf, None)))
        rows = (dict(zip(evidence.tags, row, strict=True)) for row in values["pos"].round(4).tolist())
        weights = replace(
            weights,
            mixture=values["mixture"],
            means=values["means"],
            deviations=values["deviations"],
            bigram=float(values["bigram"]),
            pos=dict(zip(evidence.tags, rows, strict=True)),
        )
    return weights
