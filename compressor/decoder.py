"""The exact k-best search over compressions, under a limit on their cost.

A forward pass finds the best score of reaching each word at each cost. Those scores are exact guides for a
backward search, which then yields whole compressions, best first. A line's sentences are searched as one chain.
"""

import heapq
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from corpora.kernels import Floats, Ints, Number, Singles, bounds_of, inline, kernel
from lmkit.scorers import pair_index

# A quotation may lose both its marks and keep its words. Its words are then reached in the state BARE.
MARKED, BARE, FORBIDDEN = 0, 1, -1
OUTSIDE, OPENING, INSIDE, CLOSING = range(4)
_ROLE, _QUOTATION, _ROW, _BASE = range(4)


class Lattice(NamedTuple):
    """Every step that a batch's compressions may take."""

    scores: Singles  # packed; minus infinity forbids a step
    costs: NDArray[np.int32]  # packed
    quotes: Ints  # token x (its role in a quotation, the token that opens that quotation)
    bounds: Ints
    pair_bounds: Ints
    text_bounds: Ints


class Paths(NamedTuple):
    """Each line's compressions, best first."""

    line_bounds: Ints  # into `scores`
    scores: Floats
    costs: Ints
    kept_bounds: Ints  # into `kept`
    kept: Ints  # tokens of the batch


@kernel
def _nodes(lattice: Lattice, line: int) -> Ints:
    """For each node of a line: role, quotation, where its incoming steps lie, and the node that the first comes from.

    Node 0 is <s>. Each sentence adds its words and its </s>, which serves as the next one's <s>.
    """
    first, stop = lattice.text_bounds[line], lattice.text_bounds[line + 1]
    nodes = np.zeros((1 + lattice.bounds[stop] - lattice.bounds[first] + stop - first, 4), np.int64)
    base = 0
    for sentence in range(first, stop):
        size = lattice.bounds[sentence + 1] - lattice.bounds[sentence]
        for local in range(1, size + 2):
            nodes[base + local, _ROW] = lattice.pair_bounds[sentence] + pair_index(0, local)
            nodes[base + local, _BASE] = base
            if local <= size:
                nodes[base + local, _ROLE] = lattice.quotes[lattice.bounds[sentence] + local - 1, 0]
                nodes[base + local, _QUOTATION] = lattice.quotes[lattice.bounds[sentence] + local - 1, 1]
        base += size + 1
    return nodes


@inline
def _state_after(nodes: Ints, source: Number, state: Number, target: Number) -> int:
    leaves, enters = nodes[source, _ROLE], nodes[target, _ROLE]
    within = leaves in (OPENING, INSIDE)
    if within and enters != OUTSIDE and nodes[source, _QUOTATION] == nodes[target, _QUOTATION]:
        return FORBIDDEN if enters == CLOSING and state == BARE else int(state)
    if (within and state == MARKED) or enters == CLOSING:
        return FORBIDDEN
    return BARE if enters == INSIDE else MARKED


@inline
def _states(nodes: Ints, node: Number) -> int:
    return 2 if nodes[node, _ROLE] == INSIDE else 1


@kernel
def _forward(lattice: Lattice, nodes: Ints, most: int) -> Floats:
    """best[node, state, cost], for costs up to `most`."""
    scores, costs = lattice.scores, lattice.costs
    best = np.full((len(nodes), 2, most + 1), -np.inf)
    best[0, MARKED, 0] = 0
    reach = np.zeros(len(nodes), np.int64)  # the greatest cost at which each node is reached
    sources = np.empty(len(nodes), np.int64)
    for target in range(1, len(nodes)):
        row, count = nodes[target, _ROW] - nodes[target, _BASE], 0
        # Listing the allowed steps first spares a branch that cannot be predicted.
        for source in range(nodes[target, _BASE], target):
            sources[count] = source
            count += scores[row + source] > -np.inf
        for source in sources[:count]:
            score, cost = scores[row + source], costs[row + source]
            width = min(reach[source], most - cost) + 1
            for state in range(_states(nodes, source)):
                reached = _state_after(nodes, source, state, target)
                if reached != FORBIDDEN and width > 0:
                    reach[target] = max(reach[target], width - 1 + cost)
                    for spent in range(np.uint64(width)):
                        total = np.uint64(spent + np.uint64(cost))
                        best[target, reached, total] = max(
                            best[target, reached, total], best[source, state, np.uint64(spent)] + score
                        )
    return best


@kernel
def _backward(lattice: Lattice, nodes: Ints, best: Floats, least: int, count: int, found: Any, kept: Any) -> None:
    """Append the best paths that cost `least` or more: (score, cost, words) to `found`, and their nodes to `kept`."""
    scores, costs = lattice.scores, lattice.costs
    # A partial path: minus its best total, node, state, cost left, its score so far, its trail, its whole cost.
    last = len(nodes) - 1
    queue = [(-best[last, MARKED, cost], last, MARKED, cost, 0.0, -1, cost) for cost in range(least, best.shape[2])]
    heapq.heapify(queue)
    trails = [(0, 0)][:0]  # (node, the rest of the trail)
    for rank in range(count):
        if not queue or queue[0][0] == np.inf:
            return
        head = heapq.heappop(queue)
        while head[1]:
            _, target, state, left, earned, trail, whole = head
            trails.append((target, trail))
            head = (np.inf, 0, 0, 0, 0.0, 0, 0)
            for source in range(nodes[target, _BASE], target):
                step = nodes[target, _ROW] + source - nodes[target, _BASE]
                if scores[step] == -np.inf or costs[step] > left:
                    continue
                for before in range(_states(nodes, source)):
                    if _state_after(nodes, source, before, target) == state:
                        rest, score = left - costs[step], earned + scores[step]
                        option = (
                            -score - best[source, before, rest],
                            source,
                            before,
                            rest,
                            score,
                            len(trails) - 1,
                            whole,
                        )
                        if option[0] < head[0]:
                            head, option = option, head
                        if rank + 1 < count and option[0] < np.inf:
                            heapq.heappush(queue, option)
        trail, already = head[5], len(kept)
        while trail >= 0:
            kept.append(trails[trail][0])
            trail = trails[trail][1]
        found.append((head[4], head[6], len(kept) - already))


@kernel
def _decode(lattice: Lattice, least: Ints, most: Ints, count: int) -> tuple[Ints, Floats, Ints]:
    """Each line's number of paths; each path's score, cost and number of words; and the words."""
    counts = np.zeros(len(least), np.int64)
    found, tokens = [(0.0, 0, 0)][:0], [0][:0]
    for line in range(len(least)):
        nodes = _nodes(lattice, line)
        best = _forward(lattice, nodes, most[line])
        # The whole line is always a path, so widening the table ends by finding one.
        while best[-1, MARKED].max() == -np.inf and best.shape[2] < 1 << 20:
            best = _forward(lattice, nodes, 2 * best.shape[2])
        reached = np.flatnonzero(best[-1, MARKED] > -np.inf)
        high = reached[max(0, np.searchsorted(reached, most[line], "right") - 1)]
        path_nodes, before = [0][:0], len(found)
        _backward(lattice, nodes, best[:, :, : high + 1], min(least[line], high), count, found, path_nodes)
        counts[line] = len(found) - before
        is_word = np.zeros(len(nodes), np.bool_)
        is_word[1:-1] = nodes[2:, _BASE] == nodes[1:-1, _BASE]
        token_of = np.cumsum(is_word) - 1 + lattice.bounds[lattice.text_bounds[line]]
        for node in path_nodes:
            if is_word[node]:
                tokens.append(token_of[node])
    summary = np.empty((3, len(found)))
    for path, (score, cost, size) in enumerate(found):
        summary[0, path], summary[1, path], summary[2, path] = score, cost, size
    return counts, summary, np.array(tokens)


def decode(lattice: Lattice, least: Ints, most: Ints, count: int = 1) -> Paths:
    """The `count` best compressions of each line whose cost is from `least` to `most`.

    Where there is none, those of the greatest cost below `least` stand in, or else those of the smallest cost.
    """
    counts, (scores, costs, steps), kept = _decode(lattice, least, most, count)
    sizes = steps.astype(np.int64) - np.repeat(np.diff(lattice.text_bounds), counts)
    return Paths(bounds_of(counts), scores, costs.astype(np.int64), bounds_of(sizes), kept)
