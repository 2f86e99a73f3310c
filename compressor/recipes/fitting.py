"""The training loop that the teacher and the student share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from corpora.files import whole_output
from corpora.reporting import notes

_CHECKPOINT_STEPS = 500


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


def quick_arithmetic() -> Any:
    """Products in bfloat16 where the processor has it; imitated, they are many times slower than float32."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu.get_capabilities().get("avx512_bf16", False))


def fit(model: Any, groups: list[dict[str, Any]], batches: Sequence[Any], checkpoint: Path) -> None:
    """Lower `model.loss` over the batches, at a rate that rises and then falls. Resumes from the checkpoint."""
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True)
    peaks, done = [group["lr"] for group in groups], 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, weights_only=True)
        model.load_state_dict(saved["model"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["done"]
    model.train()
    losses = []
    for step in range(done + 1, len(batches) + 1):
        for group, peak in zip(optimiser.param_groups, peaks, strict=True):
            group["lr"] = peak * min(step / (0.04 * len(batches)), 1.02 - step / len(batches))
        with quick_arithmetic():
            loss = model.loss(batches[step - 1])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, error_if_nonfinite=True)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if step % _CHECKPOINT_STEPS == 0 or step == len(batches):
            notes.info("%s: step %d of %d, loss %.4f", checkpoint.name, step, len(batches), np.mean(losses))
            losses.clear()
            with whole_output(checkpoint) as draft:
                torch.save({"model": model.state_dict(), "optimiser": optimiser.state_dict(), "done": step}, draft)
    model.eval()
