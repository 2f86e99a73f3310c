"""N-gram counts as users hold them: merged, given another vocabulary, and saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corpora.files import PathLike, open_output
from corpora.kernels import Ids
from corpora.numbering import number_lines
from corpora.reading import Tokenisation
from lmkit.arrays import Counted, Ngrams, made_of, restrict
from lmkit.columns import add_at, gathered
from lmkit.formats.count_files import read_count_file, write_count_file
from lmkit.indexing import Indexed, merge, shared_vocabulary
from lmkit.memory import new_array
from lmkit.vocabulary import Vocabulary, among


@dataclass(frozen=True, repr=False)
class Counts:
    """How often each n-gram occurs, for each order from 1 up."""

    spellings: bytes
    orders: list[Counted]
    tokenisation: Tokenisation | None = None

    def __repr__(self) -> str:
        return f"<Counts of order {len(self.orders)}, {sum(len(own.counts) for own in self.orders):,} n-grams>"

    def save(self, path: PathLike, sort: bool = False) -> None:
        """Write SRILM's count format: an n-gram, a tab and its count on each line. `sort` orders them by bytes."""
        with open_output(path) as stream:
            write_count_file(self.spellings, self.orders, stream, sort)

    def under(self, vocabulary: Vocabulary, discard: bool = False) -> Counts:
        """With other words counted as the unknown word; or, with `discard`, without the n-grams that hold them."""
        ngrams = [counted.ngrams for counted in self.orders]
        spellings, ids = number_lines(vocabulary.specials + vocabulary.as_counted(self.spellings))
        ids = ids[3:]
        if discard and vocabulary.words is not None:
            allowed = among(spellings, vocabulary.as_counted(vocabulary.words))[ids]
            spellings, ngrams, rows = restrict(self.spellings, ngrams, made_of(ngrams, allowed))
            counts = [gathered(old.counts, own) for old, own in zip(self.orders, rows, strict=True)]
            return Counts(spellings, list(map(Counted, ngrams, counts, strict=True)), self.tokenisation).under(
                vocabulary
            )
        if vocabulary.is_limited:
            spellings, new_ids = vocabulary.choose(spellings, np.bincount(ids, self.orders[0].counts))
            ids = new_ids[ids]
        if spellings == self.spellings:
            return self
        return _joined([self], spellings, merge([ngrams], [ids], spellings.count(b"\n")))


def summed(
    ngrams: Sequence[Ngrams], places: Sequence[Sequence[Ids]], counts: Sequence[Sequence[NDArray[Any]]]
) -> list[Counted]:
    """The totals of merged n-grams. `places` and `counts` go by source, and then by order."""
    orders = [Counted(own, new_array(len(own), np.uint64)) for own in ngrams]
    for own_places, own_counts in zip(places, counts, strict=True):
        for total, where, values in zip(orders, own_places, own_counts, strict=False):
            add_at(total.counts, where, values)
    return orders


def _joined(parts: Sequence[Counts], spellings: bytes, indexed: Sequence[Indexed]) -> Counts:
    counts = [[own.counts for own in part.orders] for part in parts]
    orders = summed(indexed[0].ngrams, [own.places for own in indexed], counts)
    return Counts(spellings, orders, next((part.tokenisation for part in parts if part.tokenisation), None))


def merge_counts(parts: Sequence[Counts]) -> Counts:
    if len(parts) == 1:
        return parts[0]
    spellings, new_ids = shared_vocabulary([part.spellings for part in parts])
    sources = [[counted.ngrams for counted in part.orders] for part in parts]
    return _joined(parts, spellings, merge(sources, new_ids, spellings.count(b"\n")))


def read_counts(*paths: PathLike, order: int | None = None) -> Counts:
    """The sum of some count files. N-grams longer than `order` are passed over."""
    return Counts(*read_count_file(paths, order))
