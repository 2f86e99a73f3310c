"""The small network that ships: a BiLSTM that is told the rate, and gives word and pair scores."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from compressor.learned.attributes import own_attributes
from compressor.learned.network import END, INPUTS, OWN_LENGTH, UNKNOWN, Network, framed, rows_of
from compressor.recipes.fitting import batches_by_length, fit
from compressor.recipes.lessons import Lesson
from compressor.recipes.teacher import ENCODERS
from corpora.kernels import Ints
from corpora.tokens import Word

_RANK = 24
_HEAD = 128
_KNOTS = 7
_RELATIONS = 128


class Shape(NamedTuple):
    vocabulary: int
    embedding: int
    hidden: int
    layers: int
    dropout: float


SHAPES = {"en": Shape(24_000, 80, 160, 3, 0.15), "ja": Shape(16_000, 64, 80, 2, 0.2)}


class Student(nn.Module):
    def __init__(self, shape: Shape, vocabulary: Ints) -> None:
        super().__init__()
        self.vocabulary, self.random = vocabulary, np.random.default_rng(0)
        self.embedding = nn.Embedding(len(vocabulary) + END + 1, shape.embedding)
        nn.init.normal_(self.embedding.weight, std=0.15)
        self.reader = nn.LSTM(shape.embedding, shape.hidden, shape.layers, bidirectional=True, dropout=shape.dropout)
        self.dropout = nn.Dropout(shape.dropout)
        self.inner = nn.Linear(2 * shape.hidden, _HEAD)
        self.rate = nn.Linear(_KNOTS + 1, _HEAD)
        self.outer = nn.Linear(_HEAD, 3 + 2 * _RANK)
        # Only training uses this: copying the teacher's trees and scores teaches the reader syntax.
        self.imitation = nn.Linear(2 * shape.hidden, 1 + 2 * 48 + _RELATIONS)

    def get_extra_state(self) -> Any:
        """A checkpoint's embeddings mean nothing without its vocabulary."""
        return torch.from_numpy(self.vocabulary)

    def set_extra_state(self, state: Any) -> None:
        self.vocabulary = state.numpy()

    def read(self, rows: Any) -> Any:
        words = self.dropout(self.embedding(rows).sum(2))
        return self.dropout(self.reader(words.transpose(0, 1))[0].transpose(0, 1))

    def score(self, inner: Any, rates: Any) -> tuple[Any, Any]:
        """Word scores, and pair scores [sentence, j, i], which are 0 for neighbours."""
        free = (rates == OWN_LENGTH).float()[:, None]
        nearness = (1 - (rates[:, None] * (_KNOTS - 1) - torch.arange(_KNOTS)).abs()).relu() * (1 - free)
        outer = self.outer((inner + 2 * self.rate(torch.cat([free, nearness], 1))[:, None]).relu()).float()
        before_gap, after_gap, left, right = (
            outer[..., 1],
            outer[..., 2],
            outer[..., 3 : 3 + _RANK],
            outer[..., 3 + _RANK :],
        )
        pairs = (right @ left.transpose(1, 2)).float() + before_gap[:, None, :] + after_gap[:, :, None]
        nodes = torch.arange(inner.shape[1])
        return outer[..., 0], pairs * (nodes[:, None] > nodes[None, :] + 1)

    def forward(self, rows: Any, rates: Any) -> tuple[Any, Any]:
        return self.score(self.inner(self.read(rows)), rates)

    def loss(self, lessons: Sequence[Lesson]) -> Any:
        length = len(lessons[0].attributes)
        rows = rows_of(np.concatenate([lesson.attributes for lesson in lessons]), self.vocabulary)
        rows[self.random.random(len(rows)) < 0.06, 0] = UNKNOWN
        states = self.read(torch.from_numpy(framed(rows, np.arange(len(lessons)) * length, length)))
        targets = [lesson.targets(self.random) for lesson in lessons]
        owners = torch.tensor([row for row, own in enumerate(targets) for _ in own])
        shares = torch.tensor([1 / len(own) for own in targets for _ in own])
        rates, kept = zip(*(target for own in targets for target in own), strict=True)
        words, pairs = self.score(self.inner(states)[owners], torch.tensor(rates))
        loss = (shares * _surprise(words, pairs, torch.from_numpy(np.stack(kept)))).sum()
        if labels := {row: lesson.label for row, lesson in enumerate(lessons) if lesson.label}:
            loss = loss + self._imitation_loss(states[list(labels), 1:-1], list(labels.values()))
        return loss / (length * len(lessons))

    def _imitation_loss(self, states: Any, labels: Sequence[dict[str, Any]]) -> Any:
        keep, child, head, relation = self.imitation(states).float().split([1, 48, 48, _RELATIONS], 2)
        heads = torch.tensor([[i if head < 0 else head for i, head in enumerate(x["heads"])] for x in labels])
        relations = torch.tensor([[crc32(name.encode()) % _RELATIONS for name in x["relations"]] for x in labels])
        soft = torch.tensor([x["keep"] for x in labels]).sigmoid()
        loss = 0.2 * functional.cross_entropy(head @ child.mT, heads, reduction="sum")
        loss = loss + 0.2 * functional.cross_entropy(relation.mT, relations, reduction="sum")
        return loss + 0.5 * functional.binary_cross_entropy_with_logits(keep[..., 0], soft, reduction="sum")

    def study(self, passes: Sequence[Sequence[Lesson]], rate: float, words: int, checkpoint: Path) -> None:
        batches = [
            [lessons[row] for row in rows]
            for seed, lessons in enumerate(passes)
            for rows in batches_by_length([len(lesson.attributes) for lesson in lessons], words, seed)
        ]
        fit(self, [{"params": list(self.parameters()), "lr": rate}], batches, checkpoint)

    def export(self) -> Network:
        """As ONNX. Large weights are stored at half precision, and widened when the graph is loaded."""
        stream, axes = io.BytesIO(), {"rows": {0: "sentences", 1: "nodes"}, "rates": {0: "sentences"}}
        example = torch.zeros((1, 5, len(INPUTS)), dtype=torch.int64), torch.zeros(1)
        torch.onnx.export(
            self.eval(), example, stream, input_names=list(axes), dynamic_axes=axes, opset_version=17, dynamo=False
        )
        model = onnx.load_from_string(stream.getvalue())
        for weight in model.graph.initializer:
            if (values := numpy_helper.to_array(weight)).size > 1000:
                name = weight.name
                weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
                model.graph.node.insert(
                    0, onnx.helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT)
                )
        return Network(model.SerializeToString(), self.vocabulary)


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


def new_student(language: str, lessons: Sequence[Lesson], words: Sequence[Word]) -> Student:
    """A network for the commonest attributes. Those of `words` start as the pretrained encoder's embeddings."""
    torch.manual_seed(0)
    shape = SHAPES[language]
    values, counts = np.unique(np.concatenate([lesson.attributes for lesson in lessons]), return_counts=True)
    student = Student(shape, np.sort(values[np.argsort(-counts, kind="stable")[: shape.vocabulary]]))
    rows = rows_of(own_attributes(words)[:, :1], student.vocabulary)[:, 0]
    rows, firsts = np.unique(rows, return_index=True)
    tokenizer = AutoTokenizer.from_pretrained(ENCODERS[language])
    table = AutoModel.from_pretrained(ENCODERS[language], num_hidden_layers=1).get_input_embeddings().weight.detach()
    blank = tokenizer.convert_tokens_to_ids("▁")
    spellings = [" " + words[index].text for index in firsts.tolist()]
    pieces = [
        [p for p in own if p != blank] or [blank] for own in tokenizer(spellings, add_special_tokens=False)["input_ids"]
    ]
    vectors = functional.normalize(torch.stack([table[own].mean(0) for own in pieces]), dim=1)
    components = torch.linalg.svd(vectors - vectors.mean(0), full_matrices=False)[0][:, : shape.embedding]
    student.embedding.weight.data[rows] = 0.35 * components / components.std()
    return student
