"""Revising a trained network by written compressions, of which there are too few to teach it directly.

A mentor, which also sees what a pretrained encoder makes of each word, learns them. The network then copies the
mentor on many more sentences.
"""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from compressor.recipes.encoders import ENCODER_WIDTH
from compressor.recipes.fitting import fit
from compressor.recipes.imitation import imitate
from compressor.recipes.lessons import Lesson
from compressor.recipes.student import Digest, Student, arc_divergence, batches_of

_WIDTH = 160


class Mentor(nn.Module):
    """The network as it was, with a second reader that corrects its states, and with its later layers tuned."""

    def __init__(self, student: Student, sample: Sequence[Lesson]) -> None:
        super().__init__()
        self.former, self.tuned = copy.deepcopy(student).requires_grad_(False), copy.deepcopy(student)
        # A few of the encoder's units are far larger than the rest.
        spread, middle = torch.std_mean(torch.from_numpy(np.concatenate([x.encoded for x in sample])).float(), 0)
        self.spread, self.middle = nn.Buffer(spread), nn.Buffer(middle)
        states = 2 * student.reader.hidden_size
        self.entry = nn.Sequential(nn.Dropout(0.3), nn.Linear(ENCODER_WIDTH + states, 256), nn.GELU(), nn.Dropout(0.15))
        self.reader = nn.LSTM(256, _WIDTH, bidirectional=True, batch_first=True)
        self.correction = nn.Sequential(nn.Dropout(0.2), nn.Linear(256 + 2 * _WIDTH, states, bias=False))
        nn.init.zeros_(self.correction[1].weight)

    def _digests(self, lessons: Sequence[Lesson], rows: Any) -> tuple[Digest, Digest]:
        """The former network's, and the corrected one."""
        states = self.former.eval().read(self.former.vectors(rows))
        encoded = (torch.from_numpy(np.stack([lesson.encoded for lesson in lessons])) - self.middle) / self.spread
        entered = self.entry(torch.cat([0.4 * functional.pad(encoded, (0, 0, 1, 1)), states], 2))
        correction = self.correction(torch.cat([entered, self.reader(entered)[0]], 2))
        return self.former.digest(states), self.tuned.digest(self.tuned.dropout(states) + correction)

    def digest_of(self, lessons: Sequence[Lesson], rows: Any) -> Digest:
        former, corrected = self._digests(lessons, rows)
        return corrected._replace(needs=former.needs, own=former.own)  # written compressions teach neither

    def score(self, digest: Digest, rates: Any) -> tuple[Any, Any]:
        return self.tuned.score(digest, rates)

    def loss(self, lessons: Sequence[Lesson]) -> Any:
        rows = self.former.rows(lessons)
        former, corrected = self._digests(lessons, rows)
        loss = self.tuned.compression_loss(corrected, lessons) + 0.03 * arc_divergence(former, corrected)
        return loss / rows[..., 0].numel()


def trained_mentor(student: Student, passes: Sequence[Sequence[Lesson]], checkpoint: Path) -> Mentor:
    torch.manual_seed(0)
    mentor = Mentor(student, passes[0][:1000])
    learning = [weight for weight in mentor.parameters() if weight.requires_grad]
    fit(mentor, [{"params": learning, "lr": 1.5e-3}], batches_of(passes, 1000), checkpoint)
    return mentor


def revised(student: Student, mentor: Mentor, passes: Sequence[Sequence[Lesson]], checkpoint: Path) -> Student:
    pupil = copy.deepcopy(student)
    imitate(mentor, pupil, batches_of(passes, 1000), 1.5e-3, checkpoint)
    return pupil
