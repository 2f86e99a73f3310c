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
from compressor.recipes.encoders import ENCODERS
from compressor.recipes.lessons import Lesson
from compressor.recipes.student import WIDTH, Digest, Shape, Student, bonds_of, cross_entropy, later_than
from corpora.kernels import Ints
from corpora.tokens import Word


class EnglishStudent(Student):
    """Compresses as an editor would. At a free length, a lead is also drawn towards the words of its headline."""

    shape = Shape(24_000, 80, 160, 3, 0.15)
    state_readers = ("inner", "attachment", "judging.0")
    strictness, caution, needs_weight = 2.0, 6.0, 0.3
    headline_pull, headline_threshold = 9.0, 0.47

    def __init__(self, vocabulary: Ints) -> None:
        super().__init__(vocabulary)
        self.attachment = nn.Linear(2 * self.shape.hidden, 2 * 48)
        # For each word: whether a headline keeps it, a vote on whether the sentence leads an article, and its needs.
        self.judging = nn.Sequential(nn.Linear(2 * self.shape.hidden, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 4))

    def digest(self, states: Any) -> Digest:
        child, head = self.attachment(states).split(48, 2)
        headline, needs = self.judging(states).float().split(2, 2)
        later = later_than(states.shape[1])
        chances = (child @ head.transpose(1, 2)).float().softmax(2)
        return Digest(self.inner(states), chances.transpose(1, 2) * (later + later.T), needs, headline)

    def score(self, digest: Digest, rates: Any, cautious: Any = 0) -> tuple[Any, Any]:
        words, pairs = super().score(digest, rates, cautious)
        pull = (not self.training) * self.headline_pull * digest.own[..., 1].mean(1).sigmoid() * (rates == OWN_LENGTH)
        return words + pull[:, None] * (digest.own[..., 0].sigmoid() - self.headline_threshold), pairs

    def own_loss(self, digest: Digest, lessons: Sequence[Lesson]) -> Any:
        leads = {row: float(x.is_lead) for row, x in enumerate(lessons) if x.is_lead is not None}
        loss = cross_entropy(digest.own[list(leads), :, 1].mean(1), torch.tensor(list(leads.values())))
        if chances := {row: x.headline for row, x in enumerate(lessons) if x.headline is not None}:
            wanted = torch.from_numpy(np.stack(list(chances.values()))).float()
            loss += 1.5 * cross_entropy(digest.own[list(chances), 1:-1, 0], wanted)
        if bonds := bonds_of(lessons):
            arcs, heads = digest.arcs[bonds[0], :, 1:-1], bonds[1][..., 0].long()
            found = arcs.gather(1, heads[:, None] + 1)[:, 0]
            loss -= (
                0.3 * (torch.where(heads == torch.arange(heads.shape[1]), 1 - arcs.sum(1), found) + 1e-5).log().sum()
            )
        return loss


class JapaneseStudent(Student):
    """A head lies to the right, and is the first word there that suits. What it is helps to judge its dependent."""

    shape = Shape(18_000, 80, 94, 2, 0.18)
    state_readers = ("inner", "attachment.0")
    strictness, caution, needs_weight = 3.0, 0.0, 0.6

    def __init__(self, vocabulary: Ints) -> None:
        super().__init__(vocabulary)
        self.attachment = nn.Sequential(nn.Linear(2 * self.shape.hidden, 96), nn.ReLU(), nn.Linear(96, 64))
        self.from_head = nn.Linear(14, WIDTH, bias=False)

    def digest(self, states: Any) -> Digest:
        child, head, meaning, needs = self.attachment(states).float().split([24, 24, 14, 2], 2)
        later = later_than(states.shape[1])
        with torch.autocast("cpu", enabled=False):
            suits = head @ child.transpose(1, 2) - 3
            stops = suits.sigmoid() * (0.9999 * later)  # never 1, whose complement has no logarithm
            arcs = stops * (later @ (1 - stops).log()).exp()
        return Digest(self.inner(states) + self.from_head(arcs.transpose(1, 2) @ meaning), arcs, needs, suits)

    def own_loss(self, digest: Digest, lessons: Sequence[Lesson]) -> Any:
        if not (bonds := bonds_of(lessons)):
            return 0
        suits, heads = digest.own[bonds[0], 1:-1, 1:-1], bonds[1][:, None, :, 0]
        words = torch.arange(suits.shape[1])
        reached = (words[:, None] > words) & ((words[:, None] <= heads) | (heads == words))
        weights = reached * (0.15 + 0.4 * bonds[1][:, None, :, 1:].amax(3))
        wanted = (words[:, None] == heads).float()
        return functional.binary_cross_entropy_with_logits(suits, wanted, weights, reduction="sum")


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
