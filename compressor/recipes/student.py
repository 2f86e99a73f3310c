"""The small network that ships: a BiLSTM that is told the rate, and gives word and pair scores."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple
from zlib import crc32

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from compressor.learned.network import END, OWN_LENGTH, UNKNOWN, framed, rows_of
from compressor.recipes.fitting import batches_by_length, fit
from compressor.recipes.lessons import Lesson
from corpora.kernels import Ints

WIDTH = 128
VECTOR_LIMIT = 2.0  # the bytes of an export span this range
_RANK = 24
_KNOTS = 7
_RELATIONS = 128


class Shape(NamedTuple):
    vocabulary: int
    embedding: int
    hidden: int
    layers: int
    dropout: float


class Digest(NamedTuple):
    """All that is known of each sentence before its rate is."""

    inner: Any
    arcs: Any  # [sentence, head, word]: chances
    needs: Any  # [sentence, word, 2]: scores that it needs its head, and that its head needs it
    own: Any  # for the language's own use

    def select(self, sentences: Any) -> Digest:
        return Digest(*(part.index_select(0, sentences) for part in self))


class Student(nn.Module):
    """What the languages share. The network guesses each word's head, and a gap pays for the arcs that it cuts."""

    shape: ClassVar[Shape]
    state_readers: ClassVar[tuple[str, ...]]  # the linear layers that take the reader's states when compressing
    strictness: ClassVar[float]  # what cutting a needed arc costs when compressing, beyond its learned price
    caution: ClassVar[float]  # and what it costs beyond that, where a limit leaves room to choose
    needs_weight: ClassVar[float]  # in the loss

    def __init__(self, vocabulary: Ints) -> None:
        super().__init__()
        shape = self.shape
        self.vocabulary, self.random = vocabulary, np.random.default_rng(0)
        self.embedding = nn.Embedding(len(vocabulary) + END + 1, shape.embedding)
        nn.init.normal_(self.embedding.weight, std=0.15)
        self.reader = nn.LSTM(shape.embedding, shape.hidden, shape.layers, bidirectional=True, dropout=shape.dropout)
        self.dropout = nn.Dropout(shape.dropout)
        self.inner = nn.Linear(2 * shape.hidden, WIDTH)
        self.rate = nn.Linear(_KNOTS + 1, WIDTH)
        self.outer = nn.Linear(WIDTH, 5 + 2 * _RANK)
        # Only training uses this: copying the teacher's relations and scores teaches the reader syntax.
        self.imitation = nn.Linear(2 * shape.hidden, 1 + _RELATIONS)

    def get_extra_state(self) -> Any:
        """A checkpoint's embeddings mean nothing without its vocabulary."""
        return torch.from_numpy(self.vocabulary)

    def set_extra_state(self, state: Any) -> None:
        self.vocabulary = state.numpy()

    def rows(self, lessons: Sequence[Lesson]) -> Any:
        """The embedding's rows for sentences of one length, with a few words made unknown."""
        length = len(lessons[0].attributes)
        rows = rows_of(np.concatenate([lesson.attributes for lesson in lessons]), self.vocabulary)
        rows[self.random.random(len(rows)) < 0.06, 0] = UNKNOWN
        return torch.from_numpy(framed(rows, np.arange(len(lessons)) * length, length))

    def vectors(self, rows: Any) -> Any:
        return self.embedding(rows).sum(2).transpose(0, 1).clamp(-VECTOR_LIMIT, VECTOR_LIMIT)

    def read(self, vectors: Any) -> Any:
        """From each node's vectors to each sentence's states."""
        return self.dropout(self.reader(self.dropout(vectors))[0].transpose(0, 1))

    def digest(self, states: Any) -> Digest:
        raise NotImplementedError

    def digest_of(self, lessons: Sequence[Lesson], rows: Any) -> Digest:
        return self.digest(self.read(self.vectors(rows)))

    def own_loss(self, digest: Digest, lessons: Sequence[Lesson]) -> Any:
        raise NotImplementedError

    def score(self, digest: Digest, rates: Any, cautious: Any = 0) -> tuple[Any, Any]:
        """Word scores, and pair scores [sentence, j, i], which are 0 for neighbours."""
        free = (rates == OWN_LENGTH).float()[:, None]
        nearness = (1 - (rates[:, None] * (_KNOTS - 1) - torch.arange(_KNOTS)).abs()).relu() * (1 - free)
        rated = (digest.inner + 2 * self.rate(torch.cat([free, nearness], 1))[:, None]).relu()
        words, before_gap, after_gap, left, right, prices = (
            self.outer(rated).float().split([1, 1, 1, _RANK, _RANK, 2], 2)
        )
        if not self.training:
            # The less must go, the more of it is fillers and parts of phrases, which the trees say little about.
            strictness = self.strictness * ((1 - rates) / 0.7).clamp(max=1) + self.caution * cautious
            prices = prices + strictness[:, None, None] * digest.needs.sigmoid()
        pairs = (right @ left.transpose(1, 2)).float() + before_gap.transpose(1, 2) + after_gap
        return words[..., 0], pairs * later_than(rated.shape[1], 1) - _cut_arcs(digest.arcs, prices)

    def forward(self, vectors: Any, rates: Any, cautious: Any) -> tuple[Any, Any]:
        return self.score(self.digest(self.read(vectors)), rates, cautious)

    def loss(self, lessons: Sequence[Lesson]) -> Any:
        states = self.read(self.vectors(self.rows(lessons)))
        digest = self.digest(states)
        loss = self.compression_loss(digest, lessons) + self._imitation_loss(states, lessons)
        if bonds := bonds_of(lessons):
            loss += self.needs_weight * cross_entropy(digest.needs[bonds[0], 1:-1], bonds[1][..., 1:])
        return (loss + self.own_loss(digest, lessons)) / (len(lessons[0].attributes) * len(lessons))

    def compression_loss(self, digest: Digest, lessons: Sequence[Lesson]) -> Any:
        if not any(targets := [lesson.targets(self.random) for lesson in lessons]):
            return 0
        owners = torch.tensor([row for row, own in enumerate(targets) for _ in own])
        shares = torch.tensor([1 / len(own) for own in targets for _ in own])
        rates, kept = zip(*(target for own in targets for target in own), strict=True)
        words, pairs = self.score(digest.select(owners), torch.tensor(rates))
        return (shares * _surprise(words, pairs, torch.from_numpy(np.stack(kept)))).sum()

    def _imitation_loss(self, states: Any, lessons: Sequence[Lesson]) -> Any:
        if not (labels := {row: lesson.label for row, lesson in enumerate(lessons) if lesson.label}):
            return 0
        keep, relation = self.imitation(states[list(labels), 1:-1]).float().split([1, _RELATIONS], 2)
        names = [[crc32(name.encode()) % _RELATIONS for name in label["relations"]] for label in labels.values()]
        chances = torch.tensor([label["keep"] for label in labels.values()]).sigmoid()
        edited = torch.tensor([lessons[row].headline is None for row in labels])
        loss = 0.2 * functional.cross_entropy(relation.mT, torch.tensor(names), reduction="sum")
        return loss + 0.5 * cross_entropy(keep[..., 0][edited], chances[edited])

    def study(self, passes: Sequence[Sequence[Lesson]], rate: float, words: int, checkpoint: Path) -> None:
        fit(self, [{"params": list(self.parameters()), "lr": rate}], batches_of(passes, words), checkpoint)


def batches_of(passes: Sequence[Sequence[Lesson]], words: int) -> list[list[Lesson]]:
    return [
        [lessons[row] for row in rows]
        for seed, lessons in enumerate(passes)
        for rows in batches_by_length([len(lesson.attributes) for lesson in lessons], words, seed)
    ]


def bonds_of(lessons: Sequence[Lesson]) -> tuple[list[int], Any] | None:
    """Which lessons have a tree, and their bonds."""
    bonds = {row: lesson.bonds for row, lesson in enumerate(lessons) if lesson.bonds is not None}
    return (list(bonds), torch.from_numpy(np.stack(list(bonds.values()))).float()) if bonds else None


def later_than(size: int, by: int = 0) -> Any:
    """1 at [j, i] where j > i + by."""
    nodes = torch.arange(size)
    return (nodes[:, None] > nodes[None, :] + by).float()


def _cut_arcs(arcs: Any, prices: Any) -> Any:
    """The expected price of the arcs with one end in each gap: prices[..., 0] if that is the head, else the other.

    Each deleted word pays for all its arcs, and an arc with both ends in the gap is paid back.
    """
    later = later_than(arcs.shape[1])
    with torch.autocast("cpu", enabled=False):
        paid = arcs @ prices[..., :1] + arcs.sum(1)[..., None] * prices[..., 1:]
        both = arcs * prices.sum(2)[:, None]
        return later @ (paid * (1 - later - later.T) - (both + both.transpose(1, 2)) * later) @ later


def arc_divergence(wanted: Digest, found: Digest) -> Any:
    """Least where the two give each arc the same chance."""
    return (found.arcs - wanted.arcs * (1 + ((found.arcs + 1e-4) / (wanted.arcs + 1e-4)).log())).sum()


def cross_entropy(scores: Any, chances: Any) -> Any:
    return functional.binary_cross_entropy_with_logits(scores, chances, reduction="sum")


def step_scores(words: Any, pairs: Any) -> Any:
    """[sentence, j, i]: a word's score counts on the step that reaches it."""
    return pairs.double() + functional.pad(words[:, 1:-1], (1, 1)).double()[:, :, None]


def log_total(steps: Any) -> Any:
    """The logarithm of the sum of exp(score) over each sentence's paths.

    With W[j, i] = exp(score of the step i to j), that sum is entry [</s>, <s>] of (I - W)^-1.
    """
    nodes = torch.arange(steps.shape[1])
    # Every path climbs this slope by the same amount, so taking it off only keeps the sum in range.
    slope = functional.pad(steps.detach().diagonal(-1, 1, 2).relu().cumsum(1), (1, 0))
    level = steps - slope[:, :, None] + slope[:, None, :]
    weights = level.masked_fill(nodes[:, None] <= nodes[None, :], -torch.inf).exp()
    start = (nodes == 0).double()[None, :, None].expand(len(steps), -1, 1)
    total = torch.linalg.solve_triangular(-weights, start, upper=False, unitriangular=True)[:, -1, 0]
    return total.log() + slope[:, -1]


def _surprise(words: Any, pairs: Any, kept: Any) -> Any:
    """Minus the log probability of each kept set, when a path's probability is proportional to exp(its score)."""
    steps, on_path = step_scores(words, pairs), functional.pad(kept, (1, 1), value=True)
    previous = (torch.arange(words.shape[1]) * on_path).cummax(1).values[:, :-1]
    own = (steps[:, 1:].gather(2, previous[..., None])[..., 0] * on_path[:, 1:]).sum(1)
    return (log_total(steps) - own).float()
