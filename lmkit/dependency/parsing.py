"""Parsing raw text, or sentences that are already divided into phrases."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from corpora.articles import in_batches
from corpora.folding import fold
from corpora.kernels import Floats, Ints
from corpora.parallel import map_processes
from corpora.phrase_trees import KINDS, PhraseTree
from corpora.reporting import InputError
from corpora.tokens import Tokens
from lmkit.dependency.attachment import kinds_of, pair_rows, pair_scores
from lmkit.dependency.chunking import MOST_PHRASES, chunk
from lmkit.dependency.model import DependencyModel
from lmkit.dependency.phrases import Phrases, analyse
from lmkit.dependency.search import Pairs, best_trees

METHODS = ("default", "paper")
BATCH_CHARACTERS = 1 << 16
_PAIRS_AT_ONCE = 1 << 14


class Parsed(NamedTuple):
    """Indices count through all the sentences' phrases."""

    phrases: Phrases
    heads: Ints  # -1 for a root
    kinds: Ints
    sureness: Floats  # the probability of each phrase's arc
    pairs: Pairs
    chances: Floats  # of every pair


class Parser:
    """`method` is "default", or "paper" for Fujio and Matsumoto's counts."""

    def __init__(self, model: DependencyModel | None = None, method: str = "default") -> None:
        if method not in METHODS:
            raise InputError(f"no parser is called {method!r}; choose from {', '.join(METHODS)}")
        self.model, self.method = model or DependencyModel.load(), method

    def parse(self, text: str) -> list[PhraseTree]:
        """A tree for each sentence."""
        return self.parse_lines([text])[0]

    def parse_batch(self, texts: Iterable[str]) -> list[list[PhraseTree]]:
        """The trees of each text, on all cores."""
        return [
            trees for part in map_processes(self.parse_lines, in_batches(texts, BATCH_CHARACTERS)) for trees in part
        ]

    def parse_lines(self, texts: Sequence[str]) -> list[list[PhraseTree]]:
        """The same in this process."""
        results: list[list[PhraseTree]] = [[] for _ in texts]
        if len((tokens := analyse(texts, split=True)).ids):
            for owner, tree in _trees(self.parse_tokens(tokens)):
                results[owner].append(tree)
        return results

    def parse_tokens(self, tokens: Tokens) -> Parsed:
        return self.attach(chunk(self.model.chunker, tokens))

    def attach(self, phrases: Phrases) -> Parsed:
        pieces = [
            np.arange(start, stop, MOST_PHRASES)
            for start, stop in pairwise(phrases.bounds.tolist())
            if stop - start > MOST_PHRASES
        ]
        phrases = replace(phrases, bounds=np.unique(np.concatenate([phrases.bounds, *pieces])))
        pairs = Pairs.within(bounds := phrases.bounds)
        cuts = np.unique(
            [*pairs.bounds.searchsorted(np.arange(0, pairs.bounds[-1] + 1, _PAIRS_AT_ONCE)), len(bounds) - 1]
        )
        parts = [self._attach_some(phrases, bounds[low : high + 1]) for low, high in pairwise(cuts.tolist())]
        heads, kinds, sureness, chances = map(np.concatenate, zip(*parts, strict=True))
        return Parsed(phrases, heads, kinds, sureness, pairs, chances)

    def _attach_some(self, phrases: Phrases, bounds: Ints) -> tuple[Ints, Ints, Floats, Floats]:
        table = {name: values[bounds[0] : bounds[-1]] for name, values in phrases.attributes.items()}
        pairs = Pairs.within(own := bounds - bounds[0])
        rows = pair_rows(table, own, pairs)
        is_paper = self.method == "paper"
        scores = (
            self.model.statistics.parsing_scores(table, pairs) if is_paper else pair_scores(self.model.attachment, rows)
        )
        chosen, chances = best_trees(scores, own, pairs.bounds)
        kinds = np.zeros_like(chosen)
        kinds[chosen >= 0] = kinds_of(self.model.kinds, rows[chosen[chosen >= 0]])
        return np.append(pairs.second + bounds[0], -1)[chosen], kinds, np.append(chances, 1.0)[chosen], chances


def _trees(parsed: Parsed) -> Iterator[tuple[int, PhraseTree]]:
    """Each sentence's tree, after the number of its text. Spaces between phrases go with the earlier one."""
    phrases, tokens = parsed.phrases, parsed.phrases.tokens
    firsts, bounds = phrases.token_bounds[:-1], phrases.bounds
    owners = tokens.bounds[tokens.text_bounds].searchsorted(firsts[bounds[:-1]], "right") - 1
    starts, ends = tokens.starts[firsts], np.roll(tokens.starts[firsts], -1)
    ends[bounds[1:] - 1] = tokens.ends[phrases.token_bounds[bounds[1:]] - 1]
    flat = list(map(tokens.words.__getitem__, tokens.ids.tolist()))
    words = [flat[start:stop] for start, stop in pairwise(phrases.token_bounds.tolist())]
    heads = np.where(parsed.heads < 0, -1, parsed.heads - np.repeat(bounds[:-1], np.diff(bounds))).tolist()
    kinds, sureness = np.frombuffer(KINDS.encode(), np.uint8)[parsed.kinds].tobytes().decode(), parsed.sureness.tolist()
    spans = list(map(slice, starts.tolist(), ends.tolist(), strict=True))
    for owner, own in zip(owners.tolist(), starmap(slice, pairwise(bounds.tolist())), strict=True):
        texts = list(map(tokens.texts[owner].__getitem__, spans[own]))
        if fold(text := "".join(texts))[0] != text:
            source, (low, high) = tokens.texts[owner], phrases.token_bounds[[own.start, own.stop]]
            spelled = (
                source[start:end] for start, end in zip(tokens.starts[low:high], tokens.ends[low:high], strict=True)
            )
            words[own] = [[word._replace(text=next(spelled)) for word in phrase] for phrase in words[own]]
        yield owner, PhraseTree(texts, heads[own], kinds[own], probabilities=sureness[own], words=words[own])
