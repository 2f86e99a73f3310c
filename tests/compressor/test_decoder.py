from itertools import combinations, pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from compressor.decoder import CLOSING, INSIDE, OPENING, Lattice, decode
from compressor.learned.chances import word_chances
from corpora.kernels import bounds_of
from lmkit.scorers import pair_bounds_of


def random_lattice(random, lengths, quoted):
    bounds, pair_bounds = bounds_of(lengths), pair_bounds_of(np.array(lengths))
    scores = random.integers(-3, 4, pair_bounds[-1]).astype(np.float32)  # whole numbers, so that there are ties
    scores[random.random(len(scores)) < 0.2] = -np.inf
    for start, length in zip(pair_bounds, lengths, strict=False):
        scores[[start + j * (j + 1) // 2 - 1 for j in range(1, length + 2)]] = random.normal(size=length + 1).round()
    quotes = np.zeros((bounds[-1], 2), np.int64)
    if quoted and lengths[0] > 2:
        opening, closing = sorted(random.choice(lengths[0], 2, replace=False))
        quotes[opening : closing + 1] = INSIDE, opening
        quotes[opening, 0], quotes[closing, 0] = OPENING, CLOSING
    costs = random.integers(0, 4, len(scores)).astype(np.int32)
    return Lattice(scores, costs, quotes, bounds, pair_bounds, np.array([0, len(lengths)]))


def all_paths(lattice):
    """The score and cost of each allowed set of kept tokens."""
    found = {}
    for marks in map(np.array, product([False, True], repeat=lattice.bounds[-1])):
        steps = []
        for base, (start, stop) in zip(lattice.pair_bounds, pairwise(lattice.bounds), strict=False):
            nodes = [0, *(np.flatnonzero(marks[start:stop]) + 1), stop - start + 1]
            steps += [base + j * (j - 1) // 2 + i for i, j in pairwise(nodes)]
        balanced = marks[lattice.quotes[:, 0] == OPENING].sum() == marks[lattice.quotes[:, 0] == CLOSING].sum()
        if balanced and np.isfinite(lattice.scores[steps]).all():
            found[tuple(np.flatnonzero(marks))] = lattice.scores[steps].sum(), lattice.costs[steps].sum()
    return found


@settings(max_examples=250)
@given(
    st.integers(0, 9999),
    st.sampled_from([[1], [4], [7], [5, 2], [3, 1, 3]]),
    st.booleans(),
    st.integers(0, 16),
    st.integers(0, 4),
    st.sampled_from([1, 2, 7, 200]),
)
def test_k_best_equals_brute_force(seed, lengths, quoted, least, slack, count):
    lattice = random_lattice(np.random.default_rng(seed), lengths, quoted)
    everything, most = all_paths(lattice), least + slack
    costs = {cost for _, cost in everything.values()}
    nearest = max((cost for cost in costs if cost <= most), default=min(costs))
    wanted = {cost for cost in costs if least <= cost <= most} or {nearest}
    expected = sorted((score for score, cost in everything.values() if cost in wanted), reverse=True)[:count]

    paths = decode(lattice, np.array([least]), np.array([most]), count)
    kept = [tuple(paths.kept[start:stop]) for start, stop in pairwise(paths.kept_bounds)]
    assert paths.scores.tolist() == expected
    assert len(set(kept)) == len(kept) and set(paths.costs) <= wanted
    assert [everything[path] for path in kept] == list(zip(paths.scores, paths.costs, strict=True))


@given(st.integers(0, 9999), st.integers(1, 7))
def test_word_chances_and_unlikely_gaps_equal_brute_force(seed, length):
    lattice = random_lattice(np.random.default_rng(seed), [length], False)
    weights = {kept: np.exp(float(score)) for kept, (score, _) in all_paths(lattice).items()}
    expected = [sum(w for kept, w in weights.items() if word in kept) / sum(weights.values()) for word in range(length)]
    barriers = np.zeros_like(lattice.scores)
    found = word_chances(lattice.scores, lattice.bounds, lattice.pair_bounds, np.array([0.07]), barriers)
    assert found == pytest.approx(expected, abs=1e-4)
    for i, j in combinations(range(length + 2), 2):
        taken = [w for kept, w in weights.items() if (i - 1, j - 1) in pairwise([-1, *kept, length])]
        assert np.isinf(barriers[j * (j - 1) // 2 + i]) == (j > i + 1 and sum(taken) < 0.07 * sum(weights.values()))
