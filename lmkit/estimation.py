"""From counts to a back-off model, under any smoothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpora.kernels import Flags, Floats, Ids, Ints, Number, bare_kernel, inline
from corpora.parallel import map_threads, over_ranges
from corpora.reporting import InputError, notes
from lmkit.arrays import BEGIN, END, UNKNOWN, BackoffModel, Counted, made_of
from lmkit.backoffs import assemble, backoff_weights, first_run, share_leftover
from lmkit.columns import computed, count_of_counts, filled, histogram
from lmkit.memory import new_array
from lmkit.smoothing import EPSILON, Discounts, Smoothing

FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


@dataclass(frozen=True)
class Estimator:
    """By default an n-gram that is cut leaves its mass to the order below, and a word that is cut leaves the model.

    `like_srilm` follows that toolkit where it differs from lmplz: cutoffs apply to Kneser-Ney's adjusted counts, a
    word that is cut stays as an unseen one, and only the back-off weight makes up for what is cut.
    """

    smoothings: Sequence[Smoothing]  # from unigrams up
    cutoffs: Sequence[int]  # an n-gram seen at most this often is left out
    closed: bool = False  # whether <unk> is no word, and no n-gram holds it
    allowed: Flags | None = None  # by word; n-grams with other words are cut
    fallback: Sequence[float] | None = FALLBACK_DISCOUNTS  # for an order that is too sparse; None refuses it
    like_srilm: bool = False
    raw_discounts: bool = False  # whether Kneser-Ney's discounts come from the counts before they are adjusted


@inline
def _share(count: Number, taken: Floats) -> float:
    return max(float(count - taken[min(int(np.int64(count)), len(taken) - 1)]), 0.0)


@bare_kernel
def _smooth(
    start: int, stop: int, context: Ids, suffix: Ids, counts: Ids, keep: Flags, discounts: Discounts, words: int,
    interpolate: bool, like_srilm: bool, lower: NDArray[Any], prob: NDArray[Any], spare: NDArray[Any],
) -> None:  # fmt: skip
    """P(w | h) = its discounted share + spare(h) P(w | h'), for each context h that begins in start..stop.

    spare(h) is 0 without interpolation. `words` is the size of the vocabulary.
    """
    start = first_run(context, start, stop)
    while start < stop:
        end, types, total, given, kept, covered = start, 0, 0.0, 0.0, 0.0, 0.0
        while end < len(context) and context[end] == context[start]:
            share = _share(counts[end], discounts.taken)
            types += int(counts[end] > 0)
            total += float(counts[end])
            given += share
            kept += share if keep[end] else 0.0
            if like_srilm and keep[end]:
                covered += float(lower[suffix[end]])
            end += 1
        total = max(total + discounts.per_type * types + discounts.per_word * words, 1.0)
        weight = interpolate * (1 - (given if like_srilm else kept) / total)
        if discounts.reserves and types < words:
            if like_srilm and kept / total + weight * covered > 1 - EPSILON:
                weight = 0.0
            if weight <= 0 and kept > (1 - EPSILON) * total:
                total += np.ceil(kept / (1 - EPSILON) - total)
                weight = (interpolate and not like_srilm) * (1 - kept / total)
        spare[context[start]] = weight
        for index in range(start, end):
            share = _share(counts[index], discounts.taken)
            prob[index] = share * keep[index] / total + weight * lower[suffix[index]]
        start = end


def _adjusted_counts(orders: Sequence[Counted], index: int, estimator: Estimator, adjust: bool) -> NDArray[Any]:
    """The counts to smooth. With `adjust`, a lower order's are the numbers of different words before each n-gram."""
    ngrams, counts = orders[index]
    if adjust and index + 1 < len(orders):
        raw, before = counts, histogram(orders[index + 1].ngrams.suffix, len(counts))
        # Nothing comes before <s>.
        counts = computed(lambda part: np.where(before[part] > 0, before[part], raw[part]), len(raw), raw.dtype)
    if index == 0 or estimator.closed:
        given, first_event = counts, END if estimator.closed else UNKNOWN

        def of_events(part: slice) -> Any:
            return given[part] * ((ngrams.word[part] >= first_event) & (ngrams.word[part] != BEGIN))

        counts = computed(of_events, len(given), given.dtype)
    return counts


def _last_in_suffix_order(orders: Sequence[Counted]) -> list[int]:
    """The n-gram of each lower order that lmplz meets last, and enters in its statistics by its raw count.

    One n-gram moves a small corpus's discounts enough to show, so equal numbers need the same treatment.
    """

    def last_with(suffix: Ids, wanted: int) -> int:
        found = over_ranges(lambda a, b: (a + np.flatnonzero(suffix[a:b] == wanted)).max(initial=-1), len(suffix))
        return int(max(found))

    chain = [len(orders[0].counts) - 1]
    for counted in orders[1:-1]:
        if (longer := last_with(counted.ngrams.suffix, chain[-1])) < 0:
            break
        chain.append(longer)
    return chain[: len(orders) - 1]


def _all_discounts(orders: Sequence[Counted], counts: Sequence[NDArray[Any]], estimator: Estimator) -> list[Discounts]:
    last = [] if estimator.like_srilm else _last_in_suffix_order(orders)
    found, too_sparse = [], []
    for index, smoothing in enumerate(estimator.smoothings):
        own = _adjusted_counts(orders, index, estimator, False) if estimator.raw_discounts else counts[index]
        seen: Ints = count_of_counts(own, smoothing.highest_count)
        if index < len(last) and smoothing.method == "kneser-ney" and own[last[index]]:
            for count, change in ((own[last[index]], -1), (orders[index].counts[last[index]], 1)):
                seen[count : count + 1] += change
        discounts = smoothing.discounts(seen)
        if discounts is None or (estimator.like_srilm and smoothing.method == "kneser-ney" and not seen[4]):
            too_sparse.append(f"{index + 1}-grams")
            discounts = Discounts(
                np.array([0.0, *(estimator.fallback or ())][: 4 if smoothing.method == "kneser-ney" else 2])
            )
        found.append(discounts)
    if too_sparse:
        fault = f"too few rare {', '.join(too_sparse)} to estimate discounts, as is usual for tags and small corpora"
        if estimator.fallback is None:
            raise InputError(f"{fault}; {'use -wbdiscount' if estimator.like_srilm else 'add --discount_fallback'}")
        notes.warning("%s; using %s", fault, ", ".join(map(str, estimator.fallback)))
    return found


def _kept(
    orders: Sequence[Counted], counts: Sequence[NDArray[Any]], discounts: Sequence[Discounts], estimator: Estimator
) -> list[Flags]:
    allowed = np.ones(len(counts[0]), np.bool_) if estimator.allowed is None else estimator.allowed.copy()
    allowed[: END + 1] = not estimator.closed, True, True
    in_vocabulary = None if allowed.all() else made_of([counted.ngrams for counted in orders], allowed)

    def keep(index: int) -> Flags:
        own, cutoff = counts[index] if estimator.like_srilm else orders[index].counts, estimator.cutoffs[index]
        if estimator.smoothings[index].method == "absolute":
            cutoff = max(cutoff, int(discounts[index].taken[1])) if estimator.like_srilm else cutoff
        marks = computed(lambda part: own[part] > cutoff, len(own), np.bool_)
        if index == 0 and not estimator.like_srilm:
            marks[: END + 1 if cutoff else None] = True
        if in_vocabulary:
            marks &= in_vocabulary[index]
        return marks

    return [keep(index) for index in range(len(orders))]


def estimate(spellings: bytes, orders: Sequence[Counted], estimator: Estimator) -> BackoffModel:
    smoothings, like_srilm, ngrams = estimator.smoothings, estimator.like_srilm, [counted.ngrams for counted in orders]
    counts = list(
        map_threads(lambda n: _adjusted_counts(orders, n, estimator, smoothings[n].counts_contexts), range(len(orders)))
    )
    if not counts[0].any():
        raise InputError("no word of the vocabulary was counted; give counts of every order, in the same spelling")
    discounts = _all_discounts(orders, counts, estimator)
    keep = _kept(orders, counts, discounts, estimator)
    words = len(keep[0]) - 1 - estimator.closed if like_srilm else int(keep[0].sum()) - 1  # all but <s>
    # Where the spare mass is itself the back-off weight, nothing is subtracted, and single precision is enough.
    direct = [smoothing.interpolates and not like_srilm for smoothing in smoothings]
    precision = np.float32 if all(direct) else np.float64

    def smooth(index: int, lower: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        prob, spare = new_array(len(ngrams[index]), precision), filled(1, len(lower), precision)
        columns = ngrams[index].context, ngrams[index].suffix, counts[index], keep[index]
        rules = discounts[index], words, smoothings[index].interpolates, like_srilm
        over_ranges(lambda start, stop: _smooth(start, stop, *columns, *rules, lower, prob, spare), len(prob))
        counts[index] = counts[index][:0].copy()
        if index and not direct[index]:
            spare = backoff_weights(ngrams[index], keep[index], prob, lower)
        return prob, spare

    probs, weights = [smooth(0, np.array([1 / words], precision))[0]], []
    in_model = np.ones_like(keep[0]) if like_srilm else keep[0] | (np.arange(len(keep[0])) <= END)
    probs[0][BEGIN], probs[0][UNKNOWN] = 0, 0 if estimator.closed else probs[0][UNKNOWN]
    if not direct[0]:
        share_leftover(shares := probs[0][in_model], estimator.closed)
        probs[0][in_model] = shares
    for index in range(1, len(orders)):
        prob, spare = smooth(index, probs[-1])
        probs.append(prob)
        weights.append(spare)
    probs[0][BEGIN] = not like_srilm
    keep[0] = in_model.copy()
    keep[0][UNKNOWN] = not estimator.closed
    return assemble(spellings, ngrams, keep, probs, weights).compacted()
