"""The small network that ships: a BiLSTM that is told the rate, and gives word and pair scores."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from compressor.learned.network import END, OWN_LENGTH, UNKNOWN, framed, rows_of
from compressor.recipes.fitting import DEVICE, Sheet, adam, batches_by_length, cross_entropy, fit, stacked
from compressor.recipes.lessons import RELATIONS, Lesson
from corpora.kernels import Ints

WIDTH = 128
_RANK = 24
_KNOTS = 7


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


class Student(nn.Module):
    """What the languages share. The network guesses each word's head, and a gap pays for the arcs that it cuts."""

    shape: ClassVar[Shape]
    state_readers: ClassVar[tuple[str, ...]]  # the linear layers that take the reader's states when compressing
    strictness: ClassVar[float]  # what cutting a needed arc costs when compressing, beyond its learned price

    def __init__(self, vocabulary: Ints) -> None:
        super().__init__()
        shape = self.shape
        self.vocabulary = vocabulary
        self.embedding = nn.Embedding(len(vocabulary) + END + 1, shape.embedding)
        nn.init.normal_(self.embedding.weight, std=0.15)
        self.reader = nn.LSTM(shape.embedding, shape.hidden, shape.layers, bidirectional=True, dropout=shape.dropout)
        self.dropout = nn.Dropout(shape.dropout)
        self.inner = nn.Linear(2 * shape.hidden, WIDTH)
        self.rate = nn.Linear(_KNOTS + 1, WIDTH)
        self.outer = nn.Linear(WIDTH, 5 + 2 * _RANK)
        # Only training uses this: copying the teacher's relations and scores teaches the reader syntax.
        self.imitation = nn.Linear(2 * shape.hidden, 2 + RELATIONS)

    def get_extra_state(self) -> Any:
        """A checkpoint's embeddings mean nothing without its vocabulary."""
        return torch.from_numpy(self.vocabulary)

    def set_extra_state(self, state: Any) -> None:
        self.vocabulary = state.numpy()

    def read(self, rows: Any) -> Any:
        words = self.dropout(self.embedding(rows).sum(2))
        return self.dropout(self.reader(words.transpose(0, 1))[0].transpose(0, 1))

    def digest(self, states: Any) -> Digest:
        raise NotImplementedError

    def own_loss(self, digest: Digest, sheet: Sheet) -> Any:
        raise NotImplementedError

    def score(self, digest: Digest, rates: Any) -> tuple[Any, Any]:
        """Word scores, and pair scores [sentence, j, i], which are 0 for neighbours."""
        free = (rates == OWN_LENGTH).float()[:, None]
        nearness = (1 - (rates[:, None] * (_KNOTS - 1) - torch.arange(_KNOTS)).abs()).relu() * (1 - free)
        rated = (digest.inner + 2 * self.rate(torch.cat([free, nearness], 1))[:, None]).relu()
        words, before_gap, after_gap, left, right, prices = self.outer(rated).split([1, 1, 1, _RANK, _RANK, 2], 2)
        if not self.training:
            # The less must go, the more of it is fillers and parts of phrases, which the trees say little about.
            strictness = self.strictness * ((1 - rates) / 0.7).clamp(max=1)
            prices = prices + strictness[:, None, None] * digest.needs.sigmoid()
        pairs = right @ left.transpose(1, 2) + before_gap.transpose(1, 2) + after_gap
        return words[..., 0], pairs * later_than(rated.shape[1], 1) - _cut_arcs(digest.arcs, prices)

    def forward(self, rows: Any, rates: Any) -> tuple[Any, Any]:
        return self.score(self.digest(self.read(rows)), rates)

    def sheet(self, lessons: Sequence[Lesson], random: np.random.Generator) -> Sheet:
        """What a lesson does not say is NaN."""
        length = len(lessons[0].attributes)
        rows = rows_of(np.concatenate([lesson.attributes for lesson in lessons]), self.vocabulary)
        rows[random.random(len(rows)) < 0.05, 0] = UNKNOWN
        targets = [lesson.targets(random) for lesson in lessons]
        counts, unknown = np.array([len(own) for own in targets]), np.full((length, 5), np.nan, np.float32)
        return {
            "rows": framed(rows, np.arange(len(lessons)) * length, length),
            "owners": np.repeat(np.arange(len(lessons)), counts),
            "options": np.repeat(counts, counts),
            "rates": np.array([rate for own in targets for rate, _ in own], np.float32),
            "kept": np.array([kept for own in targets for _, kept in own], np.bool_).reshape(-1, length),
            "like_pairs": stacked([lesson.like_pairs for lesson in lessons], unknown[:, 0]),
            "taught": stacked([lesson.taught for lesson in lessons], unknown),
            "is_lead": stacked([lesson.is_lead for lesson in lessons], unknown[0, 0]),
        }

    def loss(self, sheet: Sheet) -> Any:
        states = self.read(sheet["rows"])
        digest = self.digest(states)
        words, pairs = self.score(Digest(*(part.index_select(0, sheet["owners"]) for part in digest)), sheet["rates"])
        return (
            (_surprise(words, pairs, sheet["kept"]) / sheet["options"]).sum()
            + self._imitation_loss(states, sheet)
            + 0.6 * cross_entropy(digest.needs[:, 1:-1], sheet["taught"][..., 1:3])
            + self.own_loss(digest, sheet)
        ) / sheet["like_pairs"].numel()

    def _imitation_loss(self, states: Any, sheet: Sheet) -> Any:
        chances, relations = self.imitation(states[:, 1:-1]).split([2, RELATIONS], 2)
        names, keep = sheet["taught"][..., 3:].unbind(2)
        loss = functional.cross_entropy(relations.mT, names.nan_to_num(-1).long(), ignore_index=-1, reduction="sum")
        return 0.15 * loss + 0.4 * cross_entropy(chances, torch.stack([keep, sheet["like_pairs"]], 2))

    def study(
        self, passes: Sequence[Sequence[Lesson]], optimisers: Sequence[Any], words: int, checkpoint: Path
    ) -> None:
        batches = [
            [lessons[row] for row in rows]
            for seed, lessons in enumerate(passes)
            for rows in batches_by_length([len(lesson.attributes) for lesson in lessons], words, seed)
        ]
        fit(self.to(DEVICE), optimisers, batches, checkpoint)
        self.cpu()

    def optimisers(self, rate: float) -> list[Any]:
        """For a long training: the large inner matrices take orthogonal steps, with which they learn faster."""
        inner: list[Any] = []
        others: list[Any] = []
        for weight in self.parameters():
            is_inner = weight.ndim == 2 and min(weight.shape) >= 64 and weight is not self.embedding.weight
            (inner if is_inner else others).append(weight)
        muon = torch.optim.Muon(inner, rate, weight_decay=0.05, ns_steps=4, adjust_lr_fn="match_rms_adamw")
        return [muon, adam([{"params": others, "lr": rate}])]


def later_than(size: int, by: int = 0) -> Any:
    """1 at [j, i] where j > i + by."""
    nodes = torch.arange(size)
    return (nodes[:, None] > nodes[None, :] + by).float()


def _cut_arcs(arcs: Any, prices: Any) -> Any:
    """The expected price of the arcs with one end in each gap: prices[..., 0] if that is the head, else the other.

    Each deleted word pays for all its arcs, and an arc with both ends in the gap is paid back.
    """
    later = later_than(arcs.shape[1])
    paid = arcs @ prices[..., :1] + arcs.sum(1)[..., None] * prices[..., 1:]
    both = arcs * prices.sum(2)[:, None]
    return later @ (paid * (1 - later - later.T) - (both + both.transpose(1, 2)) * later) @ later


def _surprise(words: Any, pairs: Any, kept: Any) -> Any:
    """Minus the log probability of each kept set, when a path's probability is proportional to exp(its score).

    With W[j, i] = exp(score of the step i to j), the sum over all paths is entry [</s>, <s>] of (I - W)^-1.
    """
    nodes = torch.arange(words.shape[1])
    words = functional.pad(words[:, 1:-1], (1, 1)).double()
    steps = pairs.double() + words[:, :, None]
    # Every path climbs this slope by the same amount, so taking it off only keeps the sum in range.
    slope = words.detach().relu().cumsum(1)
    steps = steps - slope[:, :, None] + slope[:, None, :]
    weights = steps.masked_fill(nodes[:, None] <= nodes[None, :], -torch.inf).exp()
    start = (nodes == 0).double()[None, :, None].expand(len(words), -1, 1)
    total = torch.linalg.solve_triangular(-weights, start, upper=False, unitriangular=True)[:, -1, 0]
    on_path = functional.pad(kept, (1, 1), value=True)
    previous = (nodes * on_path).cummax(1).values[:, :-1]
    own = (steps[:, 1:].gather(2, previous[..., None])[..., 0] * on_path[:, 1:]).sum(1)
    return (total.log() - own).float()
