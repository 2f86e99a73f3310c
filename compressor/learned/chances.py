"""How likely each step and word is, when a compression's probability is proportional to exp(its score)."""

import numpy as np

from corpora.kernels import Floats, Ints, Singles, kernel
from lmkit.scorers import pair_index

_NEGLIGIBLE = -16.0


@kernel
def step_chances(scores: Singles, size: int, chances: Singles) -> None:
    """Write the probability of each packed step of a sentence of `size` nodes.

    Going forward, chances[i, j] is the share of the paths to j that come by i; going back multiplies in P(j).
    """
    log_total = np.zeros(size, np.float32)
    for second in range(1, size):
        row, peak, total = pair_index(0, second), np.float32(-np.inf), np.float32(0)
        for first in range(second):
            peak = max(peak, log_total[first] + scores[row + first])
        for first in range(second):
            lead = log_total[first] + scores[row + first] - peak
            chances[row + first] = np.exp(lead) if lead > _NEGLIGIBLE else 0
            total += chances[row + first]
        chances[row : row + second] /= total
        log_total[second] = peak + np.log(total)
    reached = np.zeros(size, np.float32)
    reached[-1] = 1
    for second in range(size - 1, 0, -1):
        row = pair_index(0, second)
        for first in range(second):
            chances[row + first] *= reached[second]
            reached[first] += chances[row + first]


@kernel
def word_chances(scores: Singles, bounds: Ints, pair_bounds: Ints, least: Floats, barriers: Singles) -> Singles:
    """The probability that each token is kept. Gaps less likely than their sentence's `least` join `barriers`."""
    kept = np.empty(bounds[-1], np.float32)
    for sentence in range(len(bounds) - 1):
        own, words = scores[pair_bounds[sentence] : pair_bounds[sentence + 1]], bounds[sentence + 1] - bounds[sentence]
        chances = np.empty_like(own)
        step_chances(own, words + 2, chances)
        for word in range(1, words + 1):
            kept[bounds[sentence] + word - 1] = chances[pair_index(0, word) : pair_index(0, word + 1)].sum()
        for second in range(2, words + 2 if least[sentence] else 0):
            for step in range(pair_index(0, second), pair_index(second - 1, second)):
                if chances[step] < least[sentence]:
                    barriers[pair_bounds[sentence] + step] = -np.inf
    return kept
