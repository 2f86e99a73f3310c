"""A pretrained encoder, tuned to parse and to pick words, which labels news for the small shipped network."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import orjson
import torch
from torch import nn
from torch.nn import functional

from compressor.recipes import sources
from compressor.recipes.attachments import bonds
from compressor.recipes.encoders import ENCODER_WIDTH, Encoder
from compressor.recipes.fitting import batches_by_length, fit, quick_arithmetic
from compressor.recipes.pruning import is_mark
from corpora.files import whole_output
from corpora.pairs import Pair, align
from corpora.reporting import notes
from corpora.tokens import Word
from corpora.treebanks import Tree

_BUCKETS = 1 << 13
_SHORT_MARGIN = 3.0  # by which a word's score must pass 0 for it to stay in a short compression
_NEED_MARGIN = 1.5  # by which a longer compression is readier to keep a dependent
type Outcome = tuple[float, float, float]  # whether a word stays, whether its head does, and whether its phrase does


class Exercise(NamedTuple):
    words: list[Word]
    tree: Tree | None = None
    keep: list[float] | None = None
    keep_if_short: list[float] | None = None
    outcomes: list[list[Outcome]] | None = None  # in each of the two compressions


class Teacher(nn.Module):
    def __init__(self, language: str, relations: list[str]) -> None:
        super().__init__()
        self.language, self.relations = language, relations
        self.encoder = Encoder(language)
        # A Japanese subword may span several words, which their own spelling and tags tell apart.
        self.own = nn.Embedding(_BUCKETS, 64)
        self.merge = nn.Linear(2 * ENCODER_WIDTH, 320)
        self.context = nn.LSTM(384, 192, batch_first=True, bidirectional=True)
        self.as_child, self.as_head = (nn.Sequential(nn.Linear(768, 256), nn.GELU(), nn.Linear(256, 128)) for _ in "ab")
        self.distance = nn.Embedding(65, 1)
        self.relation = nn.Sequential(nn.Linear(1536, 256), nn.GELU(), nn.Linear(256, len(relations)))
        self.keep = nn.Linear(768, 1)
        self.needs = nn.Sequential(nn.Linear(1536, 256), nn.GELU(), nn.Linear(256, 2))
        nn.init.zeros_(self.distance.weight)
        nn.init.normal_(self.own.weight, std=0.2)

    def forward(self, lessons: Sequence[Exercise]) -> tuple[Any, Any, Any]:
        """Each word's state, its score for each head (itself, for the root), and its score for being kept."""
        own = [[[crc32(part.encode()) % _BUCKETS for part in word[:3]] for word in lesson.words] for lesson in lessons]
        edges = self.encoder([lesson.words for lesson in lessons]).flatten(2)
        inputs = torch.cat([self.merge(edges), self.own(torch.tensor(own)).sum(2)], 2)
        states = torch.cat([inputs, self.context(inputs)[0]], 2)
        steps = torch.arange(states.shape[1])[None] - torch.arange(states.shape[1])[:, None]
        heads = (self.as_child(states) @ self.as_head(states).mT).float() / 4
        heads = heads + 4 * self.distance(steps.clamp(-32, 32) + 32)[..., 0]
        if self.language == "ja":
            heads = heads.masked_fill(steps < 0, -1e4)
        return states, heads, self.keep(states)[..., 0].float()

    def _need_loss(self, states: Any, heads: Any, lessons: Sequence[Exercise]) -> Any:
        """The two scores say whether the head stays if the word does, and its phrase if the head does."""
        scores, outcomes = _of_arcs(self.needs, states, heads), torch.tensor([lesson.outcomes for lesson in lessons])
        shifted = torch.stack([scores + torch.tensor([0, _NEED_MARGIN]), scores], 1)
        word, head, phrase = outcomes.unbind(3)
        wanted, given = torch.stack([head, phrase], 3), torch.stack([word, head], 3)
        return functional.binary_cross_entropy_with_logits(shifted, wanted, given, reduction="sum")

    def loss(self, lessons: Sequence[Exercise]) -> Any:
        states, heads, keep = self(lessons)
        loss = 0
        if rows := [row for row, lesson in enumerate(lessons) if lesson.keep]:
            wanted = torch.tensor([lessons[row].keep for row in rows])
            loss += 2 * functional.binary_cross_entropy_with_logits(keep[rows], wanted, reduction="sum")
        if rows := [row for row, lesson in enumerate(lessons) if lesson.keep_if_short]:
            wanted = torch.tensor([lessons[row].keep_if_short for row in rows])
            loss += functional.binary_cross_entropy_with_logits(keep[rows] - _SHORT_MARGIN, wanted, reduction="sum")
        if rows := [row for row, lesson in enumerate(lessons) if lesson.outcomes]:
            loss += self._need_loss(states[rows], heads[rows].argmax(2), [lessons[row] for row in rows])
        if trees := {row: lesson.tree for row, lesson in enumerate(lessons) if lesson.tree}:
            gold = torch.tensor([[i if head < 0 else head for i, head in enumerate(t.heads)] for t in trees.values()])
            names = torch.tensor([[self.relations.index(name) for name in tree.relations] for tree in trees.values()])
            loss += functional.cross_entropy(heads[list(trees)].mT, gold, reduction="sum")
            relations = _of_arcs(self.relation, states[list(trees)], gold)
            loss += functional.cross_entropy(relations.mT, names, reduction="sum")
        return loss / keep.numel()

    def study(self, lessons: Sequence[Exercise], pace: float, checkpoint: Path) -> Teacher:
        added = [weight for name, weight in self.named_parameters() if not name.startswith("encoder.")]
        groups = [{"params": list(self.encoder.parameters()), "lr": pace * 6e-5}, {"params": added, "lr": pace * 1e-3}]
        batches = [[lessons[row] for row in rows] for rows in batches_by_length([len(x.words) for x in lessons], 700)]
        fit(self, groups, batches, checkpoint)
        return self

    def label(self, lessons: Sequence[Exercise]) -> Iterator[tuple[Exercise, dict[str, Any]]]:
        self.eval()
        with torch.no_grad(), quick_arithmetic():
            for rows in batches_by_length([len(lesson.words) for lesson in lessons], 1500):
                states, head_scores, keep = self([lessons[row] for row in rows])
                sureness, heads = head_scores.softmax(2).max(2)
                relations = _of_arcs(self.relation, states, heads).argmax(2)
                needs = _of_arcs(self.needs, states, heads)
                for index, row in enumerate(rows):
                    label = {
                        "heads": [-1 if head == i else head for i, head in enumerate(heads[index].tolist())],
                        "relations": [self.relations[relation] for relation in relations[index].tolist()],
                        "sureness": round(sureness[index].min().item(), 3),
                        "keep": keep[index].double().round(decimals=2).tolist(),
                        "needs": needs[index].double().round(decimals=1).tolist(),  # of use after `with_outcomes`
                    }
                    yield lessons[row], label

    def with_outcomes(self, lessons: Sequence[Exercise]) -> list[Exercise]:
        """Those that have two compressions are parsed, to see what each does to the arcs."""
        parsed = []
        for lesson, label in self.label([lesson for lesson in lessons if lesson.keep_if_short]):
            heads = bonds(self.language, lesson.words, label)[:, 0].astype(int).tolist()
            outcomes = [_outcomes(lesson.words, heads, kept or []) for kept in (lesson.keep, lesson.keep_if_short)]
            parsed.append(lesson._replace(outcomes=outcomes))
        return parsed + [lesson for lesson in lessons if not lesson.keep_if_short]


def _outcomes(words: Sequence[Word], heads: Sequence[int], kept: Sequence[float]) -> list[Outcome]:
    """A phrase stays if any word of it does."""
    staying = set()
    for node in (node for node, word in enumerate(words) if kept[node] and not is_mark(word)):
        while node not in staying:
            staying.add(node)
            node = heads[node]
    return [(kept[node], kept[head], float(node in staying)) for node, head in enumerate(heads)]


def _of_arcs(layer: nn.Module, states: Any, heads: Any) -> Any:
    """The layer's scores for each word beside its head."""
    return layer(torch.cat([states, states[torch.arange(len(states))[:, None], heads]], 2)).float()


def tree_lessons(language: str, trees: Sequence[Tree]) -> list[Exercise]:
    if language == "en":
        words = sources.words_of(language, [" ".join(tree.units) for tree in trees])
    else:
        words = sources.words_of(language, ["".join(tree.units) for tree in trees])
    return [Exercise(own, tree) for own, tree in zip(words, trees, strict=True) if 2 < len(own) == len(tree.units) < 90]


def keep_lessons(language: str, pairs: Sequence[Pair]) -> list[Exercise]:
    """A second reference, where there is one, is a much shorter compression."""
    lessons = []
    for words, pair in zip(sources.words_of(language, [pair.text for pair in pairs]), pairs, strict=True):
        chosen = [align([word.text for word in words], reference).kept for reference in pair.references[:2]]
        natural, *short = ([float(i in kept) for i in range(len(words))] for kept in chosen)
        lessons.append(Exercise(words, None, natural, short[0] if short else None))
    return [lesson for lesson in lessons if len(lesson.words) < 120]


def new_teacher(data: Path, language: str) -> Teacher:
    torch.manual_seed(0)
    return Teacher(language, sorted({name for tree in sources.trees(data, language) for name in tree.relations}))


def report(teacher: Teacher, data: Path) -> None:
    language = teacher.language
    heads = [
        found == right
        for lesson, label in teacher.label(tree_lessons(language, sources.trees(data, language, "dev")))
        if lesson.tree
        for found, right, name in zip(label["heads"], lesson.tree.heads, lesson.tree.relations, strict=True)
        if name != "inner"
    ]
    tuning = keep_lessons(language, sources.main_pairs(data, language)[: sources.TUNING_PAIRS[language]])
    choices = [(np.array(label["keep"]) > 0, np.array(lesson.keep)) for lesson, label in teacher.label(tuning)]
    f1 = np.mean([2 * (found * right).sum() / (found.sum() + right.sum()) for found, right in choices])
    notes.info("%s teacher: %.3f of development heads right, word F1 %.3f", language, np.mean(heads), f1)


def write_labels(teacher: Teacher, texts: Sequence[str], output: Path) -> None:
    """Write a tree and word scores for each sentence."""
    language = teacher.language
    space = " " if language == "en" else ""
    with whole_output(output) as draft, draft.open("wb") as stream:
        for lesson, label in teacher.label([Exercise(words) for words in sources.words_of(language, texts)]):
            stream.write(orjson.dumps({"text": space.join(word.text for word in lesson.words), **label}) + b"\n")
