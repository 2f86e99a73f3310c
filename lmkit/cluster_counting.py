"""Counting on a cluster: workers count shards of the corpus, and merge the counts by ranges of first words."""

from collections.abc import Sequence
from itertools import pairwise, starmap
from operator import getitem

import numpy as np

from corpora.kernels import Ids, Ints
from corpora.parallel import Cluster, setting, thread_limit
from corpora.reporting import InputError, track
from lmkit.arrays import END, Counted, Ngrams
from lmkit.columns import histogram
from lmkit.counting import count_ngrams
from lmkit.counts import summed
from lmkit.indexing import merge, with_suffixes
from lmkit.memory import Spool

MOST_NGRAMS = 2**32 - 2  # of one order
_SHARD_TOKENS = range(1 << 12, 1 << 24)
# A range's n-grams from order 2 up, as context, word and count. Above order 2, contexts index the range's own.
type Range = list[tuple[Ids, Ids, Ids]]


def _count_shard(ids: Ids, words: int, order: int, cuts: Ints) -> list[Range]:
    with setting(thread_limit, 1):
        orders = count_ngrams(ids.copy(), words, order)
    ranges: list[Range] = [[] for _ in cuts[1:]]
    offsets = np.zeros_like(cuts)
    for ngrams, counts in orders[1:]:
        cuts = ngrams.context.searchsorted(cuts.astype(np.uint32))
        for own, offset, part in zip(ranges, offsets.tolist(), starmap(slice, pairwise(cuts)), strict=False):
            own.append((ngrams.context[part] - offset, ngrams.word[part], counts[part]))
        offsets = cuts
    return ranges


def _merge_range(parts: Sequence[Range], words: int) -> Range:
    unigrams = Ngrams.unigrams(words)
    # Suffixes lie in other ranges, so they are found later; contexts stand in for them.
    sources = [[unigrams, *(Ngrams(context, context, word) for context, word, _ in part)] for part in parts]
    with setting(thread_limit, 1):
        indexed = merge(sources, [unigrams.word] * len(parts), words)
    counts = [[counts for _, _, counts in part] for part in parts]
    orders = summed(indexed[0].ngrams[1:], [own.places[1:] for own in indexed], counts)
    return [(ngrams.context, ngrams.word, counts) for ngrams, counts in orders]


def _shards(ids: Ids, size: int) -> list[Ids]:
    """Runs of whole sentences."""
    cuts = [0]
    while cuts[-1] < len(ids):
        last = min(cuts[-1] + size, len(ids)) - 1
        while not (ends := ids[last : last + size] == END).any():
            last += size
        cuts.append(last + int(ends.argmax()) + 1)
    return [ids[start:stop] for start, stop in pairwise(cuts)]


def count_on_cluster(cluster: Cluster, ids: Ids, words: int, order: int) -> list[Counted]:
    """The same counts as `count_ngrams` gives."""
    client = cluster.client
    shards = _shards(ids, int(np.clip(len(ids) // (2 * cluster.threads) + 1, _SHARD_TOKENS.start, _SHARD_TOKENS.stop)))
    orders = [Counted(Ngrams.unigrams(words), np.zeros(words, np.uint64))]
    for shard in shards:
        orders[0].counts[:] += histogram(shard, words)
    starts = orders[0].counts.cumsum().searchsorted(np.linspace(0, len(ids), len(shards), endpoint=False))
    cuts = np.unique([0, *starts, words])
    counted = [client.submit(_count_shard, np.asarray(shard), words, order, cuts, pure=False) for shard in shards]
    merged = [
        client.submit(_merge_range, client.map(getitem, counted, [index] * len(counted)), words)
        for index in range(len(cuts) - 1)
    ]
    del counted
    spools = [(Spool(np.uint32), Spool(np.uint32), Spool(np.uint64)) for _ in range(order - 1)]
    for _ in track(range(len(merged)), "ranges merged"):
        offset = 0
        for (contexts, last_words, totals), (context, word, counts) in zip(spools, merged.pop(0).result(), strict=True):
            if contexts.size + len(context) > MOST_NGRAMS:
                raise InputError(f"an order has more than {MOST_NGRAMS:,} n-grams; choose a lower order, or add --top")
            context, offset = context + offset, contexts.size
            for spool, piece in ((contexts, context), (last_words, word), (totals, counts)):
                spool.append(piece)
    for contexts, last_words, totals in spools:
        ngrams = with_suffixes([own.ngrams for own in orders], contexts.array(), last_words.array())
        orders.append(Counted(ngrams, totals.array()))
    return orders
