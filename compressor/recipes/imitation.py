"""Training a network to give every compression the chance that another gives it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import nn
from torch.nn import functional

from compressor.learned.network import OWN_LENGTH
from compressor.recipes.fitting import fit
from compressor.recipes.lessons import LOW_RATE, Lesson
from compressor.recipes.student import Digest, Student, arc_divergence, log_total, step_scores

_TEMPERATURE = 1.5  # guards and limits send the search to unlikely compressions, so those must be copied too


class Original(Protocol):
    def digest_of(self, lessons: Sequence[Lesson], rows: Any) -> Digest: ...

    def score(self, digest: Digest, rates: Any) -> tuple[Any, Any]: ...


def imitate(
    original: Original, pupil: Student, batches: Sequence[Sequence[Lesson]], rate: float, checkpoint: Path
) -> None:
    """The lessons' own compressions are not used."""
    groups = [{"params": list(pupil.parameters()), "lr": rate, "weight_decay": 0.0}]
    fit(_Imitation(original, pupil), groups, batches, checkpoint)


class _Imitation(nn.Module):
    def __init__(self, original: Original, pupil: Student) -> None:
        super().__init__()
        self.original, self.pupil = original, pupil

    def loss(self, lessons: Sequence[Lesson]) -> Any:
        self.eval()  # the scores to copy are those of compressing
        rows = self.pupil.rows(lessons)
        # Reading costs more than scoring, so each sentence is scored at its own length, a heavy rate and a light one.
        owners, chance = torch.arange(len(rows)).repeat(3), torch.rand(len(rows))
        rates = torch.cat([torch.full_like(chance, OWN_LENGTH), LOW_RATE + 0.35 * chance, 0.52 + 0.43 * chance])
        with torch.autocast("cpu", enabled=False):
            with torch.no_grad():
                wanted = self.original.digest_of(lessons, rows)
                wanted_steps = step_scores(*self.original.score(wanted.select(owners), rates))
            found = self.pupil.digest_of(lessons, rows)
            found_steps = step_scores(*self.pupil.score(found.select(owners), rates))
        paths = _divergence(wanted_steps / _TEMPERATURE, found_steps / _TEMPERATURE) / 3
        states = functional.mse_loss(found.inner, wanted.inner) / wanted.inner.var()
        needs = functional.mse_loss(found.needs.sigmoid(), wanted.needs.sigmoid())
        own = functional.mse_loss(found.own.sigmoid(), wanted.own.sigmoid())
        return (paths + 0.1 * arc_divergence(wanted, found)) / rows[..., 0].numel() + 0.2 * (states + needs) + 2 * own


def _divergence(wanted: Any, found: Any) -> Any:
    """Kullback and Leibler's, between the chances that two sets of step scores give to compressions."""
    total = log_total(wanted.requires_grad_()).sum()
    (chances,) = torch.autograd.grad(total, wanted)
    return log_total(found).sum() - total.detach() - (chances * (found - wanted.detach())).sum()
