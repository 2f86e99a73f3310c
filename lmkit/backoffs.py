"""Making a model's distributions sum to 1, by its back-off weights and its unigrams."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpora.kernels import Flags, Floats, Ids, Number, Singles, bare_kernel, inline
from corpora.parallel import over_ranges
from lmkit.arrays import BEGIN, LOG_ZERO, MISSING_UNKNOWN_LOG_PROB, NO_BACKOFFS, UNKNOWN, BackoffModel, Level, Ngrams
from lmkit.columns import computed, filled
from lmkit.smoothing import EPSILON


def to_log10(values: NDArray[Any]) -> Singles:
    """Values of single precision are overwritten."""
    logs = values if values.dtype == np.float32 else filled(0, len(values), np.float32)

    def convert(start: int, stop: int) -> None:
        with np.errstate(divide="ignore"):
            np.maximum(np.log10(values[start:stop]), LOG_ZERO, out=logs[start:stop])

    over_ranges(convert, len(values))
    return logs


def from_log10(logs: Singles) -> Floats:
    return computed(lambda p: np.exp(logs[p].astype(np.float64) * np.log(10)) * (logs[p] > LOG_ZERO), len(logs), float)


@inline
def first_run(context: Ids, start: Number, stop: Number) -> Number:
    """Where the first context that begins in start..stop does. A range of work takes those contexts whole."""
    while 0 < start < stop and context[start] == context[start - 1]:
        start += 1
    return start


@inline
def unlisted_masses(
    start: Number, context: Ids, suffix: Ids, listed: Flags, prob: Floats, lower: Floats
) -> tuple[Number, float, float]:
    """The end of a context's n-grams, and the probability that the listed ones leave here and in the order below."""
    end, left, left_below = start, 1.0, 1.0
    while end < len(context) and context[end] == context[start]:
        if listed[end]:
            left -= float(prob[end])
            left_below -= float(lower[suffix[end]])
        end += 1
    return end, max(left, 0.0), max(left_below, 0.0)


@bare_kernel
def _back_off(
    start: int, stop: int, context: Ids, suffix: Ids, listed: Flags, prob: Floats, lower: Floats, weights: Floats
) -> None:
    start = first_run(context, start, stop)
    while start < stop:
        end, left, left_below = unlisted_masses(start, context, suffix, listed, prob, lower)
        # With no word to back off to, the listed ones share what is left.
        full = left_below < EPSILON and left < 1
        weights[context[start]] = 1.0 if full else left / left_below
        for index in range(start, end):
            if not listed[index]:
                prob[index] = weights[context[start]] * lower[suffix[index]]
            elif full and left > EPSILON:
                prob[index] /= 1 - left
        start = end


def backoff_weights(ngrams: Ngrams, listed: Flags, prob: Floats, lower: Floats) -> Floats:
    """(1 - the sum of P(w | h)) / (1 - the sum of P(w | h')) over each context's listed words w.

    The other n-grams' probabilities are set to what backing off gives.
    """
    weights = filled(1, len(lower), np.float64)
    over_ranges(lambda a, b: _back_off(a, b, ngrams.context, ngrams.suffix, listed, prob, lower, weights), len(ngrams))
    return weights


def share_leftover(prob: Floats, closed: bool) -> None:
    """Give what the unigrams leave to the words that have nothing, or else evenly to all."""
    events = np.ones(len(prob), np.bool_)
    events[BEGIN], events[UNKNOWN] = False, not closed
    leftover, unseen = 1 - prob.sum() + prob[BEGIN], events & (prob == 0)
    if leftover > (0 if unseen.any() else EPSILON):
        takers = unseen if unseen.any() else events
        prob[takers] += leftover / takers.sum()


def model_from(
    spellings: bytes, ngrams: Sequence[Ngrams], listed: Sequence[Flags], probs: Sequence[Floats]
) -> BackoffModel:
    """The model with these probabilities for its listed n-grams. They are overwritten for the others."""
    weights = [backoff_weights(ngrams[n], listed[n], probs[n], probs[n - 1]) for n in range(1, len(ngrams))]
    return assemble(spellings, ngrams, listed, probs, weights)


def assemble(
    spellings: bytes,
    ngrams: Sequence[Ngrams],
    listed: Sequence[Flags],
    probs: Sequence[NDArray[Any]],
    weights: Sequence[NDArray[Any]],
) -> BackoffModel:
    """A model from probabilities and back-off weights, which are used up."""

    def level(own: Ngrams, marks: Flags, prob: NDArray[Any], backoff: Singles) -> Level:
        log_prob = to_log10(prob)
        over_ranges(lambda a, b: np.minimum(log_prob[a:b], 0, out=log_prob[a:b]).size, len(own))
        return Level(own, log_prob, backoff, None if marks.all() else computed(lambda p: ~marks[p], len(own), np.bool_))

    levels = list(map(level, ngrams, listed, probs, [*map(to_log10, weights), NO_BACKOFFS], strict=True))
    if not listed[0][UNKNOWN]:
        levels[0].log_prob[UNKNOWN] = MISSING_UNKNOWN_LOG_PROB
    return BackoffModel(spellings, levels)


def renormalised(model: BackoffModel, closed: bool) -> BackoffModel:
    """With the unigrams' spare mass shared out, and new back-off weights. A `closed` model gives <unk> none."""
    listed, probs = [level.listed() for level in model.levels], [from_log10(level.log_prob) for level in model.levels]
    share_leftover(probs[0], closed)
    listed[0][UNKNOWN] |= not closed
    listed[0][UNKNOWN + 1 :] = True
    return model_from(model.spellings, model.ngrams, listed, probs)
