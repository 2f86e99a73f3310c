"""Pairs made ready for training and evaluation: analysed, with each reference as kept words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from compressor.compressing import MOST_SENTENCE_WORDS
from corpora.kernels import Flags, Floats
from corpora.languages import detect_language
from corpora.pairs import Alignment, Pair, align
from corpora.reading import Tokenisation
from corpora.reporting import InputError, notes
from corpora.tokens import Tokens


@dataclass(frozen=True)
class Examples:
    """Each text is taken as one sentence."""

    pairs: Sequence[Pair]
    tokens: Tokens
    alignments: Sequence[Sequence[Alignment]]

    @classmethod
    def of(cls, pairs: Sequence[Pair], tokenisation: Tokenisation, tokenized: bool = False) -> Examples:
        if not pairs:
            raise InputError("there are no pairs; give at least one")
        if (found := main_language(pairs)) not in (tokenisation.language, None):
            raise InputError(
                f"{pairs[0].place}: these pairs are in {found}, but the model is for {tokenisation.language}"
            )
        tokens = tokenisation.analyse([pair.text for pair in pairs], split=False, tokenized=tokenized)
        for pair, (start, stop) in zip(pairs, tokens.text_spans, strict=True):
            if not 0 < stop - start <= MOST_SENTENCE_WORDS:
                raise InputError(f"{pair.place}: {stop - start} words; give one sentence of 1 to {MOST_SENTENCE_WORDS}")
        spelled = map(tokens.spelled, range(len(pairs)))
        alignments = [
            [align(words, text) for text in pair.references] for pair, words in zip(pairs, spelled, strict=True)
        ]
        return cls(pairs, tokens, alignments)

    def report_impure(self, treatment: str) -> None:
        places = [p.place for p, own in zip(self.pairs, self.alignments, strict=True) for a in own if not a.pure]
        if places:
            notes.warning(
                "%s of %s references are not pure deletions of whole words, and %s: %s",
                f"{len(places):,}",
                f"{sum(map(len, self.alignments)):,}",
                treatment,
                "; ".join(list(dict.fromkeys(places))[:3]) + ("; ..." if len(set(places)) > 3 else ""),
            )

    def select(self, indices: Sequence[int]) -> Examples:
        return Examples(
            [self.pairs[i] for i in indices], self.tokens.select(indices), [self.alignments[i] for i in indices]
        )

    def pure(self) -> Examples:
        """Without the references that no compression can equal."""
        alignments = [[alignment for alignment in own if alignment.pure and alignment.kept] for own in self.alignments]
        if not any(alignments):
            raise InputError(f"{self.pairs[0].place}: no reference is its text with words deleted; give some that are")
        return Examples(self.pairs, self.tokens, alignments).select([i for i, own in enumerate(alignments) if own])

    def kept(self, choices: Sequence[int]) -> Flags:
        """The tokens that one reference of each sentence keeps."""
        marks = np.zeros(len(self.tokens.ids), np.bool_)
        for start, own, choice in zip(self.tokens.bounds.tolist(), self.alignments, choices, strict=False):
            marks[start + np.array(own[choice].kept, np.int64)] = True
        return marks

    def reference_sizes(self) -> Floats:
        return np.array([np.mean([len(alignment.kept) for alignment in own]) for own in self.alignments])


def main_language(pairs: Sequence[Pair]) -> str | None:
    found = [detect_language(pair.text) for pair in pairs[:200]]
    return max(dict.fromkeys(found), key=found.count)
