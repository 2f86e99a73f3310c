"""From a tree whose siblings are in no order to its most natural sentences."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from corpora.kernels import Floats, Ints, bounds_of
from corpora.phrase_trees import PhraseTree
from corpora.reading import Tokenisation
from corpora.reporting import InputError
from lmkit.dependency.model import DependencyModel
from lmkit.dependency.ordering import BEFORE, DIRECTLY_BEFORE, LAST, MOST_DEPENDENTS, best_orders
from lmkit.dependency.phrases import DICTIONARY
from lmkit.dependency.precedence import square_rows, square_scores
from lmkit.dependency.siblings import Family, Forest, every_pair
from lmkit.language_model import LanguageModel, tokenised

METHODS = ("default", "1", "2")
MOST_ALTERNATIVES = 100
RESCORED = 20
HINT_WEIGHT, LM_WEIGHT = 2.0, 0.3
_MOST_WORDINGS = 64  # of one head's dependents; the likeliest are tried


@dataclass(frozen=True)
class Ordering:
    text: str
    order: list[int]  # the tree's phrases in turn
    score: float  # a natural logarithm


class Arrangement(NamedTuple):
    """One head's dependents in turn, and the row of the form that each takes."""

    phrases: list[int]
    rows: list[int]


def _best_sums[T](lists: Iterable[Sequence[tuple[float, T]]], count: int) -> list[tuple[float, list[T]]]:
    """The best ways to take one item from each list. Ties keep the lists' own order."""
    best: list[tuple[float, list[T]]] = [(0.0, [])]
    for options in lists:
        sums = ((total + score, taken, item) for total, taken in best for score, item in options)
        best = [(total, [*taken, item]) for total, taken, item in heapq.nlargest(count, sums, key=lambda own: own[0])]
    return best


class Generator:
    """`method` is "default", or the paper's model "1" or "2". An n-gram model `lm` rescores the best sentences."""

    def __init__(
        self,
        model: DependencyModel | None = None,
        method: str = "default",
        lm: LanguageModel | None = None,
        lm_weight: float = LM_WEIGHT,
        hint_weight: float = HINT_WEIGHT,
    ) -> None:
        if method not in METHODS:
            raise InputError(f"no model of word order is called {method!r}; choose from {', '.join(METHODS)}")
        if not np.isfinite([lm_weight, hint_weight]).all():
            raise InputError("a weight is not a number; give one such as 0.5")
        self.model, self.method = model or DependencyModel.load(), method
        self._lm, self._lm_weight, self._hint_weight = lm, lm_weight, hint_weight

    def reorder(self, tree: PhraseTree, nbest: int = 1) -> list[Ordering]:
        return self.reorder_batch([tree], nbest)[0]

    def reorder_batch(self, trees: Sequence[PhraseTree], nbest: int = 1) -> list[list[Ordering]]:
        """For each tree, its best sentences, best first."""
        if not 1 <= nbest <= MOST_ALTERNATIVES:
            raise InputError(f"nbest is {nbest}; choose from 1 to {MOST_ALTERNATIVES}")
        if not trees:
            return []
        forest, count = Forest.of(trees), max(nbest, RESCORED if self._lm else 1)
        by_tree: list[list[tuple[int, list[tuple[float, Arrangement]]]]] = [[] for _ in trees]
        for family, options in zip(forest.families, self._arrangements(forest, count), strict=True):
            by_tree[family.tree].append((family.head, options))
        results = []
        for number, families in enumerate(by_tree):
            heads, sentences = [head for head, _ in families], dict[str, Ordering]()
            for score, taken in _best_sums((options for _, options in families), count):
                found = _written(forest, number, dict(zip(heads, taken, strict=True)), score)
                sentences.setdefault(found.text, found)
            results.append(self._rescored(list(sentences.values()))[:nbest])
        return results

    def _rescored(self, found: list[Ordering]) -> list[Ordering]:
        if self._lm is None:
            return found
        text = tokenised(self._lm.tokenisation or Tokenisation("ja", DICTIONARY), [own.text for own in found])
        bonuses = (self._lm_weight * np.log(10) * self._lm.score_tokenised(*text).totals).tolist()
        rescored = (replace(own, score=own.score + bonus) for own, bonus in zip(found, bonuses, strict=True))
        return sorted(rescored, key=lambda own: -own.score)

    def _pair_scores(self, forest: Forest, first: Ints, second: Ints) -> Floats:
        if self.method == "default":
            return square_scores(self.model.precedence, square_rows(forest, first, second))
        statistics, scores = self.model.statistics, np.zeros((len(first), 4))
        directly = self.method == "1"
        scores[:, DIRECTLY_BEFORE if directly else BEFORE] = statistics.before(forest.table, first, second, directly)
        scores[:, LAST] = statistics.when_adjacent(forest.table, first)
        return scores

    def _arrangements(self, forest: Forest, count: int) -> Iterator[list[tuple[float, Arrangement]]]:
        """For each family, its best arrangements."""
        groups = [
            [row for phrase in own.dependents for row in forest.rows(own.tree, phrase)] for own in forest.families
        ]
        for family, rows in zip(forest.families, groups, strict=True):
            if len(rows) > MOST_DEPENDENTS:
                place = forest.trees[family.tree].place
                raise InputError(f"{place}: a phrase has over {MOST_DEPENDENTS} dependents and choices; split the tree")
        flat = np.array([row for rows in groups for row in rows], np.int64)
        first, second, bounds = every_pair(flat, bounds_of(list(map(len, groups))))
        scores = self._pair_scores(forest, first, second)
        for family, rows, start in zip(forest.families, groups, bounds.tolist(), strict=False):
            if len(rows) == 1:
                yield [(0.0, Arrangement(family.dependents, rows))]
            else:
                square = scores[start : start + len(rows) ** 2].reshape(len(rows), len(rows), 4)
                yield heapq.nlargest(
                    count, self._of_family(forest, family, np.array(rows), square, count), key=lambda own: own[0]
                )

    def _of_family(
        self, forest: Forest, family: Family, rows: Ints, square: Floats, count: int
    ) -> Iterator[tuple[float, Arrangement]]:
        dependents, distances = family.dependents, forest.trees[family.tree].distances
        for likelihood, chosen in self._wordings(forest, family, rows):
            scores = square if len(chosen) == len(rows) else square[np.ix_(chosen, chosen)]
            if distances:
                given = np.array([distances.get(phrase, np.nan) for phrase in dependents])
                scores = scores.copy()
                scores[..., BEFORE] += self._hint_weight * (given[:, None] > given)
            orders, totals, log_sum = best_orders(scores, count)
            own_rows = rows[chosen].tolist()
            for order, total in zip(orders.tolist(), totals.tolist(), strict=True):
                score = likelihood + total - log_sum * (self.method == "default")
                yield score, Arrangement([dependents[index] for index in order], [own_rows[index] for index in order])

    def _wordings(self, forest: Forest, family: Family, rows: Ints) -> Iterator[tuple[float, list[int]]]:
        """Ways to take one form of each dependent, as indices into `rows`, after their log probability."""
        if len(rows) == len(family.dependents):
            yield 0.0, list(range(len(rows)))
            return
        statistics, table = self.model.statistics, forest.table
        links = iter(enumerate(statistics.link_probability(table, rows, forest.head_rows[rows]).tolist()))
        options = [
            [(score, index) for index, score in islice(links, len(forest.rows(family.tree, phrase)))]
            for phrase in family.dependents
        ]
        # The default model's orders sum to 1 for any wording, so it is told which relations go together.
        together = statistics.beside(table, *every_pair(rows, np.array([0, len(rows)]))[:2], False).reshape(
            len(rows), -1
        )
        together = np.triu(np.maximum(together, together.T), 1) * (self.method == "default")
        for score, chosen in _best_sums(options, max(1, _MOST_WORDINGS >> max(0, len(options) - 7))):
            yield score + float(together[np.ix_(chosen, chosen)].sum()), chosen


def _written(forest: Forest, tree: int, arrangements: dict[int, Arrangement], score: float) -> Ordering:
    root = forest.trees[tree].heads.index(-1)
    pending, backwards = [(root, forest.forms.index(forest.trees[tree].phrases[root], forest.rows(tree, root)[0]))], []
    while pending:
        backwards.append(last := pending.pop())
        pending += zip(*arrangements.get(last[0], ((), ())), strict=True)
    backwards.reverse()
    return Ordering("".join(forest.forms[row] for _, row in backwards), [phrase for phrase, _ in backwards], score)
