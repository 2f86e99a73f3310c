"""Interpolated modified Kneser-Ney smoothing (Chen and Goodman 1998), as lmplz estimates it."""

from collections.abc import Sequence

import numpy as np

from corpora.kernels import Flags, Floats, Ids, Ints, Singles, kernel
from corpora.parallel import map_threads, over_ranges
from corpora.reporting import notes
from lmkit.arrays import BEGIN, END, BackoffModel, Level, Ngrams
from lmkit.counting import Counted, count_of_counts, histogram

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


def _adjusted_counts(orders: Sequence[Counted], index: int) -> Ids:
    """Below the highest order, the number of different words that come before each n-gram."""
    raw = orders[index].counts
    if index == len(orders) - 1:
        adjusted = raw if index else raw.copy()
    else:
        adjusted = histogram(orders[index + 1].ngrams.suffix, len(raw))
        np.copyto(adjusted, raw, where=adjusted == 0)  # nothing comes before <s>
    if index == 0:
        adjusted[BEGIN] = 0
    return adjusted


def _last_in_suffix_order(orders: Sequence[Counted]) -> list[int]:
    """The n-gram of each lower order that lmplz meets last, and enters in its statistics by its raw count.

    One n-gram moves a small corpus's discounts enough to show, so equal numbers need the same treatment.
    """
    chain = [len(orders[0].counts) - 1]
    for counted in orders[1:-1]:
        if not len(longer := np.flatnonzero(counted.ngrams.suffix == chain[-1])):
            break
        chain.append(int(longer[-1]))
    return chain[: len(orders) - 1]


def _discounts(seen: Ints) -> Floats | None:
    """D(k) = k - (k + 1) Y n(k + 1) / n(k) for k = 1, 2, 3, where Y = n(1) / (n(1) + 2 n(2)), if all are valid."""
    if not seen[1:4].all():
        return None
    k = np.arange(1, 4)
    discounts: Floats = k - (k + 1) * seen[1] / (seen[1] + 2 * seen[2]) * seen[2:5] / seen[1:4]
    return discounts if (discounts > 1e-9).all() else None


@kernel
def _interpolate(
    start: int, stop: int, context: Ids, suffix: Ids, counts: Ids, keep: Flags, discounts: Floats,
    lower: Singles, prob: Singles, spare: Singles,
) -> None:  # fmt: skip
    """P(w | h) = (c(hw) - D(c(hw))) / c(h.) + spare(h) P(w | h'), for each context h that begins in start..stop.

    spare(h) is the share of c(h.) that discounts and pruning take.
    """
    while 0 < start < stop and context[start] == context[start - 1]:
        start += 1
    while start < stop:
        end, total, taken = start, 0.0, 0.0
        while end < len(context) and context[end] == context[start]:
            total += counts[end]
            taken += discounts[min(counts[end], 3)] if keep[end] else counts[end]
            end += 1
        spare[context[start]] = taken / total
        for index in range(start, end):
            prob[index] = (counts[index] - discounts[min(counts[index], 3)] + taken * lower[suffix[index]]) / total
        start = end


def _smooth(ngrams: Ngrams, counts: Ids, keep: Flags, discounts: Floats, lower: Singles) -> tuple[Singles, Singles]:
    """This order's probabilities, and the back-off weights of the order below."""
    prob, spare = np.empty(len(ngrams), np.float32), np.ones(len(lower), np.float32)
    by_count = np.concatenate(([0.0], discounts))
    over_ranges(
        lambda a, b: _interpolate(a, b, ngrams.context, ngrams.suffix, counts, keep, by_count, lower, prob, spare),
        len(ngrams),
    )
    return prob, spare


def _to_log10(values: Singles) -> Singles:
    over_ranges(lambda a, b: np.log10(np.minimum(values[a:b], 1), out=values[a:b]).size, len(values))
    return values


def estimate(spellings: bytes, orders: Sequence[Counted], thresholds: Sequence[int]) -> BackoffModel:
    """Smooth the counts. An n-gram seen no more often than its order's threshold is left out."""
    keep = [counted.counts > threshold for counted, threshold in zip(orders, thresholds, strict=True)]
    keep[0][: END + 1] = True
    last = _last_in_suffix_order(orders)
    # Below the unigrams lies an even share for every word but <s>.
    probs, spares, too_sparse = [np.array([1 / (keep[0].sum() - 1)], np.float32)], [], []
    for index, counts in enumerate(map_threads(lambda index: _adjusted_counts(orders, index), range(len(orders)))):
        seen = count_of_counts(counts, 4)
        if index < len(last):
            for count, change in ((counts[last[index]], -1), (orders[index].counts[last[index]], 1)):
                seen[count : count + 1] += change
        if (discounts := _discounts(seen)) is None:
            discounts = np.array(FALLBACK_DISCOUNTS)
            too_sparse.append(f"{index + 1}-grams")
        prob, spare = _smooth(orders[index].ngrams, counts, keep[index], discounts, probs[-1])
        probs.append(prob)
        spares.append(spare)
    if too_sparse:
        notes.warning(
            "too few rare %s to estimate discounts, as is usual for tags and small corpora; using %s, %s and %s",
            ", ".join(too_sparse),
            *FALLBACK_DISCOUNTS,
        )
    probs[1][BEGIN] = 1
    backoffs = [*spares[1:], np.empty(0, np.float32)]
    levels = [
        Level(counted.ngrams, _to_log10(prob), _to_log10(backoff))
        for counted, prob, backoff in zip(orders, probs[1:], backoffs, strict=True)
    ]
    model = BackoffModel(spellings, levels)
    return model.restricted(keep) if any(thresholds) else model
