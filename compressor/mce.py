"""Minimum classification error training of the paper's weights (its equations 4 and 5)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from compressor.batch import Batch, step_scores
from compressor.decoder import Lattice, decode
from compressor.importance import gaussians
from compressor.paper import Evidence, PaperWeights
from compressor.spacing import word_costs
from corpora.kernels import Flags, Floats, Ints, bounds_of
from corpora.reporting import track
from corpora.tokens import ranges
from lmkit.scorers import Scorer, pair_index

STEPS, RESCORING_STEPS = 120, 60
STEEPNESS = 2.0  # c in equation 5
_STEP_SIZES = {"mixture": 0.03, "means": 0.03, "deviations": 0.03, "bigram": 0.06, "dependency": 0.06, "pos": 2.0}


@dataclass(frozen=True)
class Rivals:
    """Each sentence's reference, and then the best other compressions of its length. Their steps lie end to end."""

    path_bounds: Ints  # by sentence
    step_bounds: Ints  # by path
    steps: Ints  # packed pairs
    reached: Ints  # the token that each step reaches, or -1 for </s>
    skips: Flags  # whether it leaves words out
    probabilities: Floats  # that the word model gives it

    @classmethod
    def best(
        cls, weights: PaperWeights, batch: Batch, evidence: Evidence, words: Scorer, reference: Flags, count: int
    ) -> Rivals:
        """Among the `count` best. A sentence with no other compression has its reference for its rival."""
        sizes = np.add.reduceat(reference, batch.bounds[:-1], dtype=np.int64)
        scores, costs = (
            step_scores(batch, weights.terms(batch, evidence, words)),
            word_costs(batch.bounds, batch.pair_bounds),
        )
        quotes, lines = np.zeros((len(reference), 2), np.int64), np.arange(len(batch.bounds))
        found = decode(Lattice(scores, costs, quotes, batch.bounds, batch.pair_bounds, lines), sizes, sizes, count)
        owners = np.repeat(lines[:-1], np.diff(found.line_bounds))
        others = ~np.logical_and.reduceat(reference[found.kept], found.kept_bounds[:-1]) | (
            np.diff(found.line_bounds)[owners] == 1
        )
        kept = np.concatenate([np.flatnonzero(reference), found.kept])
        starts = np.concatenate([bounds_of(sizes)[:-1], sizes.sum() + found.kept_bounds[:-1][others]])
        order = np.argsort(owners := np.concatenate([lines[:-1], owners[others]]), kind="stable")
        starts, owners = starts[order], owners[order]
        step_bounds = bounds_of(sizes[owners] + 1)
        reached, sentence = np.append(kept, -1)[ranges(starts, sizes[owners] + 1)], np.repeat(owners, sizes[owners] + 1)
        reached[step_bounds[1:] - 1] = -1
        second = np.where(reached < 0, batch.bounds[sentence + 1], reached) - batch.bounds[sentence] + 1
        first = np.roll(second, 1) * (np.roll(reached, 1) >= 0)
        steps = batch.pair_bounds[sentence] + pair_index(first, second)
        probabilities = evidence.bigrams[steps].astype(np.float64)
        return cls(owners.searchsorted(lines), step_bounds, steps, reached, second > first + 1, probabilities)

    def in_full_context(self, batch: Batch, words: Scorer) -> Rivals:
        labelled, scores = batch.as_units(words.unit), []
        for sentence, (low, high) in enumerate(track(list(pairwise(self.path_bounds.tolist())), "lists scored")):
            own = self.reached[self.step_bounds[low] : self.step_bounds[high]].reshape(high - low, -1)[:, :-1]
            scores.append(words.path_scores(labelled.words(sentence), (own - batch.bounds[sentence]).tolist()))
        return replace(self, probabilities=np.concatenate(scores))


def _path_scores(weights: PaperWeights, batch: Batch, evidence: Evidence, words: Scorer, rivals: Rivals) -> Floats:
    steps, counted = rivals.steps, rivals.skips | (not weights.is_patched)
    scores = step_scores(batch, weights.terms(batch, evidence, words))[steps].astype(np.float64)
    scores += weights.bigram * counted * (rivals.probabilities - evidence.bigrams[steps])
    return np.add.reduceat(scores, rivals.step_bounds[:-1])


def loss_and_gradient(
    weights: PaperWeights, batch: Batch, evidence: Evidence, words: Scorer, rivals: Rivals
) -> tuple[float, dict[str, Floats]]:
    """The mean of 1 / (1 + exp(c d)), where d is the reference's lead over its best rival: less for more lead."""
    scores, references = _path_scores(weights, batch, evidence, words, rivals), rivals.path_bounds[:-1]
    others = scores.copy()
    others[references] = -np.inf
    best = np.lexsort((-others, np.repeat(references, np.diff(rivals.path_bounds))))[references]
    losses = 0.5 - 0.5 * np.tanh(0.5 * STEEPNESS * (scores[references] - scores[best]))
    slopes, paths = -STEEPNESS * losses * (1 - losses) / len(losses), np.concatenate([references, best])
    sizes = np.diff(rivals.step_bounds)[paths]
    chosen, by_step = ranges(rivals.step_bounds[paths], sizes), np.repeat(np.concatenate([slopes, -slopes]), sizes)

    steps, counted = rivals.steps[chosen], rivals.skips[chosen] | (not weights.is_patched)
    reached, size = rivals.reached[chosen], len(evidence.tags)
    by_word = np.bincount(reached + 1, by_step, len(batch.index) + 1)[1:] * evidence.word_weights
    densities = gaussians(evidence.positions, weights.means, weights.deviations)
    distances = (evidence.positions - weights.means[:, None]) / weights.deviations[:, None]
    scale = weights.mixture / weights.deviations
    # A path's last step reaches </s>, so the step after it starts from <s>, whose tag is 0.
    second = np.append(evidence.token_tags, size - 1)[reached]
    tag_totals = np.bincount(np.roll(second * (reached >= 0), 1) * size + second, by_step, size * size)
    return float(losses.mean()), {
        "mixture": densities @ by_word,
        "means": scale * ((densities * distances) @ by_word),
        "deviations": scale * ((densities * (distances**2 - 1)) @ by_word),
        "bigram": np.array((by_step * rivals.probabilities[chosen] * counted).sum()),
        "dependency": np.array(by_step @ batch.dependencies[steps] if weights.method.endswith("+dep") else 0.0),
        "pos": tag_totals.reshape(size, size) * evidence.tag_bigrams,
    }


def _descend(
    weights: PaperWeights,
    tags: Sequence[str],
    gradients: Callable[[PaperWeights], dict[str, Floats]],
    steps: int,
    pace: float,
) -> PaperWeights:
    """Gradient descent, each step scaled by that parameter's past gradients (AdaGrad)."""
    values = {
        name: weights.pos_table(tags) if name == "pos" else np.array(getattr(weights, name)) for name in _STEP_SIZES
    }
    squares = {name: np.full_like(value, 1e-10) for name, value in values.items()}
    bounds = {"deviations": (0.05, None), "bigram": (0, 1 if weights.is_patched else None), "dependency": (0, None)}
    for _ in track(range(steps), "training steps"):
        for name, gradient in gradients(weights).items():
            squares[name] += gradient**2
            moved = values[name] - pace * _STEP_SIZES[name] * gradient / np.sqrt(squares[name])
            values[name] = np.clip(moved, *bounds.get(name, (-np.inf, None)))
        rows = (dict(zip(tags, row, strict=True)) for row in values["pos"].round(4).tolist())
        curve = values["mixture"], values["means"], values["deviations"]
        weights = PaperWeights(
            weights.method,
            *curve,
            float(values["bigram"]),
            float(values["dependency"]),
            dict(zip(tags, rows, strict=True)),
        )
    return weights


def fit_paper(
    method: str, batch: Batch, evidence: Evidence, words: Scorer, reference: Flags, rescored: int
) -> PaperWeights:
    """From the default weights. For a word model with a longer context, they are then fitted on the `rescored` best."""

    def against_decoder(weights: PaperWeights) -> dict[str, Floats]:
        rivals = Rivals.best(weights, batch, evidence, words, reference, 2)
        return loss_and_gradient(weights, batch, evidence, words, rivals)[1]

    weights = _descend(PaperWeights.default(method, batch.language), evidence.tags, against_decoder, STEPS, 1.0)
    if not words.longer_context:
        return weights
    lists = Rivals.best(weights, batch, evidence, words, reference, max(rescored, 2)).in_full_context(batch, words)
    # The same weights must go on making good lists, so they move little.
    return _descend(
        weights,
        evidence.tags,
        lambda own: loss_and_gradient(own, batch, evidence, words, lists)[1],
        RESCORING_STEPS,
        0.1,
    )
