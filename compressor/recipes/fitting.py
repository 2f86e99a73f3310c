"""The training loop that the teacher and the student share."""

import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from corpora.files import whole_output
from corpora.parallel import map_processes
from corpora.reporting import notes

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_REPORT_STEPS = 500
_CHECKPOINT_SECONDS = 600
type Sheet = dict[str, Any]  # a batch as arrays, which other processes make while the device works

torch.backends.cuda.matmul.allow_tf32 = True
torch.backends.cuda.enable_cudnn_sdp(False)  # it compiles anew for each shape of batch


def on_device(sheet: Sheet) -> Sheet:
    return {name: torch.from_numpy(values).to(DEVICE, non_blocking=True) for name, values in sheet.items()}


def stacked(rows: Sequence[Any], blank: Any) -> Any:
    """With `blank` for each row that is None."""
    return np.array([blank if row is None else row for row in rows], blank.dtype)


def cross_entropy(scores: Any, chances: Any, weights: Any = 1.0) -> Any:
    """Summed over the chances that are known, which are not NaN."""
    weights = weights * ~chances.isnan()
    return torch.nn.functional.binary_cross_entropy_with_logits(scores, chances.nan_to_num(), weights, reduction="sum")


def batches_by_length(lengths: Sequence[int], words: int, seed: int = 0) -> list[list[int]]:
    """Shuffled batches of indices. The sentences of a batch have one length, so nothing is padded."""
    random = np.random.default_rng(seed)
    order = random.permutation(len(lengths))
    shuffled = np.asarray(lengths)[order]
    batches = []
    for length in np.unique(shuffled).tolist():
        rows = order[shuffled == length]
        batches += [part.tolist() for part in np.array_split(rows, min(len(rows), -(-len(rows) * length // words)))]
    return [batches[index] for index in random.permutation(len(batches))]


def adam(groups: list[dict[str, Any]]) -> Any:
    return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True)


def _sheet(model: Any, batches: Sequence[Any], step: int) -> Sheet:
    sheet: Sheet = model.sheet(batches[step - 1], np.random.default_rng(step))
    return sheet


def fit(model: Any, optimisers: Sequence[Any], batches: Sequence[Any], checkpoint: Path) -> None:
    """Lower `model.loss` over the batches, at a rate that rises and then falls. Resumes from the checkpoint."""
    peaks, done = [group["lr"] for optimiser in optimisers for group in optimiser.param_groups], 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, "cpu", weights_only=True)
        model.load_state_dict(saved["model"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=False):
            optimiser.load_state_dict(state)
        done = saved["done"]
    model.train()
    groups, losses = [group for optimiser in optimisers for group in optimiser.param_groups], []
    steps, last_saved = range(done + 1, len(batches) + 1), time.monotonic()
    for step, sheet in zip(steps, map_processes(partial(_sheet, model, batches), steps), strict=True):
        for group, peak in zip(groups, peaks, strict=True):
            group["lr"] = peak * min(step / (0.04 * len(batches)), 1.02 - step / len(batches))
        with DEVICE:
            loss = model.loss(on_device(sheet))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, error_if_nonfinite=True)
        for optimiser in optimisers:
            optimiser.step()
        model.zero_grad()
        losses.append(loss.item())
        if (is_last := step == len(batches)) or step % _REPORT_STEPS == 0:
            notes.info("%s: step %d of %d, loss %.4f", checkpoint.name, step, len(batches), np.mean(losses))
            losses.clear()
        if is_last or time.monotonic() > last_saved + _CHECKPOINT_SECONDS:
            states = [] if is_last else [optimiser.state_dict() for optimiser in optimisers]
            with whole_output(checkpoint) as draft:
                torch.save({"model": model.state_dict(), "optimisers": states, "done": step}, draft)
            last_saved = time.monotonic()
    model.eval()
