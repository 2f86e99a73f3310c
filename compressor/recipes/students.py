"""Each language's network, and how a new one starts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from compressor.learned.attributes import own_attributes
from compressor.learned.network import OWN_LENGTH, rows_of
from compressor.recipes.fitting import Sheet, cross_entropy
from compressor.recipes.lessons import Lesson
from compressor.recipes.student import WIDTH, Digest, Shape, Student, later_than
from compressor.recipes.teacher import ENCODERS
from corpora.kernels import Ints
from corpora.tokens import Word


class EnglishStudent(Student):
    """Compresses as an editor would. At a free length, a lead is also drawn towards the words of its headline."""

    shape = Shape(30_000, 96, 238, 3, 0.1)
    state_readers = ("inner", "attachment", "meaning", "judging")
    strictness, headline_pull, headline_threshold = 2.0, 9.0, 0.47

    def __init__(self, vocabulary: Ints) -> None:
        super().__init__(vocabulary)
        self.attachment = nn.Linear(2 * self.shape.hidden, 2 * 48)
        self.meaning = nn.Linear(2 * self.shape.hidden, 2 * 64)  # what a word tells its dependents, and its head
        self.from_tree = nn.Linear(3 * 64, 2 * WIDTH, bias=False)
        self.judging = nn.Linear(2 * self.shape.hidden, WIDTH)
        # For each word: whether a headline keeps it, a vote on whether the sentence leads an article, and its needs.
        self.verdicts = nn.Linear(WIDTH, 4)
        nn.init.zeros_(self.from_tree.weight)

    def digest(self, states: Any) -> Digest:
        child, head = self.attachment(states).split(48, 2)
        later = later_than(states.shape[1])
        chances = (child @ head.transpose(1, 2)).softmax(2)
        arcs = chances.transpose(1, 2) * (later + later.T)
        down, up = self.meaning(states).relu().split(64, 2)
        from_head = chances @ down
        told = torch.cat([from_head, chances @ from_head, arcs @ up], 2)
        for_scores, for_verdicts = self.from_tree(told).split(WIDTH, 2)
        headline, needs = self.verdicts((self.judging(states) + for_verdicts).relu()).split(2, 2)
        return Digest(self.inner(states) + for_scores, arcs, needs, headline)

    def score(self, digest: Digest, rates: Any) -> tuple[Any, Any]:
        words, pairs = super().score(digest, rates)
        pull = (not self.training) * self.headline_pull * digest.own[..., 1].mean(1).sigmoid() * (rates == OWN_LENGTH)
        return words + pull[:, None] * (digest.own[..., 0].sigmoid() - self.headline_threshold), pairs

    def own_loss(self, digest: Digest, sheet: Sheet) -> Any:
        arcs, heads = digest.arcs[..., 1:-1], sheet["taught"][..., 0]
        found = arcs.gather(1, heads.nan_to_num().long()[:, None] + 1)[:, 0]
        chances = torch.where(heads == torch.arange(heads.shape[1]), 1 - arcs.sum(1), found)
        return (
            cross_entropy(digest.own[..., 1].mean(1), sheet["is_lead"])
            + 2.5 * cross_entropy(digest.own[:, 1:-1, 0], sheet["like_pairs"])
            - 0.3 * ((chances + 1e-5).log() * ~heads.isnan()).sum()
        )


class JapaneseStudent(Student):
    """A head lies to the right, and is the first word there that suits. What it is helps to judge its dependent."""

    shape = Shape(28_000, 80, 94, 2, 0.06)
    state_readers = ("inner", "attachment.0")
    strictness = 3.0

    def __init__(self, vocabulary: Ints) -> None:
        super().__init__(vocabulary)
        self.attachment = nn.Sequential(nn.Linear(2 * self.shape.hidden, 96), nn.ReLU(), nn.Linear(96, 64))
        self.from_head = nn.Linear(14, WIDTH, bias=False)

    def digest(self, states: Any) -> Digest:
        child, head, meaning, needs = self.attachment(states).split([24, 24, 14, 2], 2)
        later = later_than(states.shape[1])
        suits = head @ child.transpose(1, 2) - 3
        stops = suits.sigmoid() * (0.9999 * later)  # never 1, whose complement has no logarithm
        arcs = stops * (later @ (1 - stops).log()).exp()
        return Digest(self.inner(states) + self.from_head(arcs.transpose(1, 2) @ meaning), arcs, needs, suits)

    def own_loss(self, digest: Digest, sheet: Sheet) -> Any:
        suits, heads = digest.own[:, 1:-1, 1:-1], sheet["taught"][:, None, :, 0]
        words = torch.arange(suits.shape[1])
        reached = (words[:, None] > words) & ((words[:, None] <= heads) | (heads == words))
        weights = reached * (0.15 + 0.4 * sheet["taught"][:, None, :, 1:3].nan_to_num().amax(3))
        return cross_entropy(suits, (words[:, None] == heads).float(), weights)


STUDENTS: dict[str, type[Student]] = {"en": EnglishStudent, "ja": JapaneseStudent}


def new_student(language: str, lessons: Sequence[Lesson], words: Sequence[Word]) -> Student:
    """A network for the commonest attributes. Those of `words` start as the pretrained encoder's embeddings."""
    torch.manual_seed(0)
    kind = STUDENTS[language]
    shape = kind.shape
    values, counts = np.unique(np.concatenate([lesson.attributes for lesson in lessons]), return_counts=True)
    student = kind(np.sort(values[np.argsort(-counts, kind="stable")[: shape.vocabulary]]))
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
