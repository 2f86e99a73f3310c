"""Sorting listed n-grams into a model's arrays, adding the shorter n-grams that they imply."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corpora.kernels import Ids, Ints, Singles, bounds_of, kernel
from corpora.numbering import unspell
from corpora.parallel import over_ranges
from corpora.reporting import InputError
from lmkit.arrays import BackoffModel, Level, Ngrams
from lmkit.counting import histogram


class Listed(NamedTuple):
    """N-grams of one order, in any order."""

    rows: Ids  # n-gram x word
    log_prob: Singles  # NaN where it is to be found by backing off
    backoff: Singles


@kernel
def _descend(found: Ints, rows: Ids, column: int, children: Ints, word: Ids) -> None:
    """Replace each n-gram in `found` by the one that adds rows[:, column] to it, or by -1."""
    for row in range(len(found)):
        if found[row] >= 0:
            low, size = children[found[row]], children[found[row] + 1] - children[found[row]]
            while size > 1:
                low += (size // 2) * (word[low + size // 2] <= rows[row, column])
                size -= size // 2
            found[row] = low if size and word[low] == rows[row, column] else -1


def _locate(levels: list[Level], rows: Ids) -> tuple[Ints, Ints]:
    """Each row's context and suffix in the highest level so far, or -1."""
    children = [bounds_of(histogram(level.ngrams.context, len(below.ngrams))) for below, level in pairwise(levels)]
    context, suffix = rows[:, 0].astype(np.int64), rows[:, 1].astype(np.int64)

    def locate_range(start: int, stop: int) -> None:
        for shift, found in enumerate((context, suffix)):
            for column, level in enumerate(levels[1:], 1):
                _descend(found[start:stop], rows[start:stop], column + shift, children[column - 1], level.ngrams.word)

    over_ranges(locate_range, len(rows))
    return context, suffix


def _with_implied(listed: Listed, missing: Ids) -> Listed:
    missing = np.unique(missing, axis=0)
    return Listed(
        np.concatenate([listed.rows, missing]),
        np.concatenate([listed.log_prob, np.full(len(missing), np.nan, np.float32)]),
        np.concatenate([listed.backoff, np.zeros(len(missing), np.float32)]),
    )


def index_ngrams(unigrams: BackoffModel, higher: list[Listed], source: str) -> BackoffModel:
    """Join unigrams and the lists of the orders from 2 up."""
    levels = list(unigrams.levels)
    while len(levels) <= len(higher):
        rows, log_prob, backoff = higher[len(levels) - 1]
        context, suffix = _locate(levels, rows)
        if len(missing := np.concatenate([rows[context < 0, :-1], rows[suffix < 0, 1:]])):
            levels.pop()
            higher[len(levels) - 1] = _with_implied(higher[len(levels) - 1], missing)
            continue
        order = np.argsort(context.view(np.uint64) << np.uint64(32) | rows[:, -1])
        ngrams = Ngrams(context.astype(np.uint32)[order], suffix.astype(np.uint32)[order], rows[:, -1][order])
        twice = (ngrams.context[1:] == ngrams.context[:-1]) & (ngrams.word[1:] == ngrams.word[:-1])
        if twice.any():
            words = unspell(unigrams.spellings)
            ngram = " ".join(words[word] for word in rows[order[twice.argmax()]])
            raise InputError(f"{source}: the n-gram {ngram!r} is listed twice; remove one")
        log_prob = log_prob[order]
        implied, below = np.isnan(log_prob), levels[-1]
        backed_off = below.backoff[ngrams.context[implied]] + below.log_prob[ngrams.suffix[implied]]
        log_prob[implied] = np.minimum(backed_off, 0)
        levels.append(Level(ngrams, log_prob, backoff[order], implied))
    levels[-1] = replace(levels[-1], backoff=np.empty(0, np.float32))
    return BackoffModel(unigrams.spellings, levels)
