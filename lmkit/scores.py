"""The results of scoring text."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corpora.kernels import Bytes, Flags, Floats, Ids, Ints, Singles
from corpora.reporting import InputError


class Scores(NamedTuple):
    """The scores of some lines. Their words, with each sentence's </s>, lie end to end."""

    totals: Floats  # for each line
    log_probs: Singles  # for each word
    ngram_lengths: Bytes
    ids: Ids
    sizes: Ints  # words scored in each line

    @property
    def unknown(self) -> Flags:
        unknown: Flags = self.ids == 0
        return unknown


@dataclass(frozen=True)
class Perplexity:
    """`tokens` counts words and </s>, but not <s>. Unknown words are scored as <unk>, or left out of both sums."""

    perplexity: float
    perplexity_without_oov: float
    tokens: int
    oov: int
    log10_probability: float

    @classmethod
    def of(cls, batches: Iterable[Scores]) -> Perplexity:
        tokens = oov = 0
        total = unknown_total = 0.0
        for scores in batches:
            tokens, oov = tokens + len(scores.ids), oov + int(scores.unknown.sum())
            total += float(scores.totals.sum())
            unknown_total += float(scores.log_probs[scores.unknown].sum(dtype=np.float64))
        if not tokens:
            raise InputError("there is no text to measure; give at least one line")
        without_oov = 10 ** ((unknown_total - total) / (tokens - oov)) if oov < tokens else np.nan
        return cls(10 ** (-total / tokens), without_oov, tokens, oov, total)
