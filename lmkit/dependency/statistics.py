"""The counts behind Fujio and Matsumoto's model, which serve parsing and generation alike."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpora.kernels import Flags, Floats, Ids, Ints
from lmkit.dependency.search import Pairs, Scores
from lmkit.dependency.templates import Table, Templates

# Each list backs off from right to left. A link is a relation with its comma.
LEXICAL = Templates(
    "| | , link, link | type, link | type link, link tag | tag link, link | lemma, link lemma | lemma", 32
)
NEAREST = Templates("| | , comma | comma, link | comma, link | relation, link | link", 32)
ANY = Templates("| | , comma | comma, link | comma, link | relation, link | link", 32)
ADJACENT = Templates("| | , link", 32)
# How often each link is chosen, and how often there was a choice.
LINKS = Templates("link, link | type, link class | type, link | lemma, link lemma | type", 32)
CHANCES = Templates("| | , | type, class | type, | lemma, lemma | type", 32)
_PRIOR_WEIGHT = 2.0


@dataclass(frozen=True)
class Tally:
    """For each context, by its hash: how often it was seen, and how often its first phrase depended on the head."""

    keys: Ids
    seen: NDArray[Any]
    hits: NDArray[Any]

    @classmethod
    def of(cls, rows: Ids, hits: Flags, least: int = 1) -> Tally:
        keys, places, seen = np.unique(np.append(rows, np.uint32(0)), return_inverse=True, return_counts=True)
        found, kept = np.bincount(places[:-1], np.repeat(hits, rows.shape[1]), len(keys)), (seen >= least) | (keys == 0)
        return cls(keys[kept], seen[kept].astype(np.uint32), found[kept].astype(np.uint32))

    def counts(self, rows: Ids) -> tuple[Floats, Floats]:
        places = self.keys.searchsorted(rows) % len(self.keys)
        known = self.keys[places] == rows
        return self.hits[places] * known * 1.0, self.seen[places] * known * 1.0

    def log_probability(self, rows: Ids) -> Floats:
        return _backed_off(*self.counts(rows), 0.5)


def _backed_off(hits: Floats, seen: Floats, prior: float) -> Floats:
    """The relative frequency in each context in turn, drawn towards the estimate before it."""
    estimate = np.full(len(hits), prior)
    for level in range(hits.shape[1]):
        estimate = (hits[:, level] + _PRIOR_WEIGHT * estimate) / (seen[:, level] + _PRIOR_WEIGHT)
    logs: Floats = np.log(np.minimum(estimate, 1))
    return logs


@dataclass(frozen=True)
class Statistics:
    """With r a relation and its comma, h a head word, and k a dependent of j that stands between i and j:

    lexical   P_h = P(i depends on j | h_i, r_i, h_j, r_j)
    nearest   P_d = P(i depends on j | r_i, r_k) for the first such k, as in model (1)
    any       the same for every such k, as in model (2)
    adjacent  P_d where nothing stands between
    """

    lexical: Tally
    nearest: Tally
    any: Tally
    adjacent: Tally
    links: Tally
    chances: Tally

    @classmethod
    def count(cls, table: Table, bounds: Ints, heads: Ints) -> Statistics:
        """`heads` index the table, and are -1 for roots."""
        first, second, _ = Pairs.within(bounds)
        depends, siblings = heads[first] == second, heads[first] == heads[second]
        previous = np.full(len(heads), -1)
        np.maximum.at(previous, second[siblings], first[siblings])
        between = heads[second] > second
        nearest, adjacent = between & (previous[second] <= first), second == first + 1

        def tally(templates: Templates, chosen: Flags, hits: Flags, least: int = 1) -> Tally:
            return Tally.of(templates.rows(table, first[chosen], second[chosen], {}), hits[chosen], least)

        return cls(
            tally(LEXICAL, first >= 0, depends, 2),
            tally(NEAREST, nearest, siblings),
            tally(ANY, between, siblings),
            tally(ADJACENT, adjacent, depends),
            tally(LINKS, depends, depends, 2),
            tally(CHANCES, depends, depends, 2),
        )

    def parsing_scores(self, table: Table, pairs: Pairs) -> Scores:
        first, second, _ = pairs
        arcs = self.lexical.log_probability(LEXICAL.rows(table, first, second, {}))
        arcs += self.when_adjacent(table, first) * (second == first + 1)
        return Scores(arcs, np.zeros(len(arcs)), self.beside(table, first, second, directly=True))

    def when_adjacent(self, table: Table, phrases: Ints) -> Floats:
        return self.adjacent.log_probability(ADJACENT.rows(table, phrases, phrases, {}))

    def beside(self, table: Table, first: Ints, second: Ints, directly: bool) -> Floats:
        tally, templates = (self.nearest, NEAREST) if directly else (self.any, ANY)
        return tally.log_probability(templates.rows(table, first, second, {}))

    def before(self, table: Table, first: Ints, second: Ints, directly: bool) -> Floats:
        """P_d when both are known to depend on the head, as in generation: the share of such pairs in this order."""
        tally, templates = (self.nearest, NEAREST) if directly else (self.any, ANY)
        forwards, backwards = (
            tally.counts(templates.rows(table, *pair, {}))[0] for pair in ((first, second), (second, first))
        )
        return _backed_off(forwards, forwards + backwards, 0.5)

    def link_probability(self, table: Table, phrases: Ints, heads: Ints) -> Floats:
        """log P(a phrase's relation and comma | its head word and its head's)."""
        hits = self.links.counts(LINKS.rows(table, phrases, heads, {}))[0]
        return _backed_off(hits, self.chances.counts(CHANCES.rows(table, phrases, heads, {}))[0], 1e-3)
