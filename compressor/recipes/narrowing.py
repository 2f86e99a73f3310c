"""A quicker copy of a trained network: its reader loses the units that the others can stand in for."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from compressor.learned.network import OWN_LENGTH
from compressor.recipes.fitting import fit
from compressor.recipes.lessons import Lesson
from compressor.recipes.student import Student, batches_of, log_total, step_scores

_DIRECTIONS = ("", "_reverse")
_SAMPLED_BATCHES = 40
_TEMPERATURE = 1.5  # guards and limits send the search to unlikely compressions, so those must be copied too


def narrowed(wide: Student, hidden: int, passes: Sequence[Sequence[Lesson]], checkpoint: Path) -> Student:
    """With `hidden` units in each direction. Only the lessons' sentences are used."""
    torch.manual_seed(0)
    batches = batches_of(passes, 2000)
    with torch.no_grad():
        narrow = with_fewer_units(
            wide, hidden, [wide.vectors(wide.rows(batch)) for batch in batches[:_SAMPLED_BATCHES]]
        )
    groups = [{"params": list(narrow.parameters()), "lr": 2e-3, "weight_decay": 0.0}]
    fit(_Imitation(wide, narrow), groups, batches, checkpoint)
    return narrow


def with_fewer_units(wide: Student, hidden: int, inputs: Sequence[Any]) -> Student:
    """Whatever read a dropped unit reads its least-squares estimate from the kept ones."""
    narrow, weights, width = copy.deepcopy(wide), dict(wide.state_dict()), wide.reader.hidden_size
    for layer in range(wide.reader.num_layers):
        alone = nn.LSTM(inputs[0].shape[2], width, bidirectional=True)
        alone.load_state_dict(
            {name: getattr(wide.reader, name.replace("l0", f"l{layer}")) for name in alone.state_dict()}
        )
        inputs = [alone(vectors)[0] for vectors in inputs]
        states = torch.cat([own.flatten(0, 1) for own in inputs]).double()
        users = [f"reader.weight_ih_l{layer + 1}{direction}" for direction in _DIRECTIONS]
        users = users if users[0] in weights else [f"{name}.weight" for name in wide.state_readers]
        all_kept = []
        for direction, units in zip(_DIRECTIONS, torch.arange(2 * width).split(width), strict=True):
            recurrent = f"reader.weight_hh_l{layer}{direction}"
            uses = torch.cat([weights[recurrent], *(weights[name][:, units] for name in users)]).double()
            kept = _least_replaceable(states[:, units].T.cov(), uses, hidden)
            _read_only(kept, states[:, units], weights, recurrent)
            for name in [name for name in weights if name.endswith(f"_l{layer}{direction}")]:
                weights[name] = weights[name].unflatten(0, (4, width))[:, kept].flatten(0, 1)
            all_kept += units[kept].tolist()
        for name in users:
            _read_only(all_kept, states, weights, name)
    narrow.reader = nn.LSTM(wide.reader.input_size, hidden, wide.reader.num_layers, bidirectional=True)
    for name in wide.state_readers:
        narrow.get_submodule(name).weight.data = weights[f"{name}.weight"]
    narrow.load_state_dict(weights)
    return narrow


def _least_replaceable(covariance: Any, uses: Any, count: int) -> list[int]:
    """Drop units one by one, each time that whose loss changes the products with `uses` least."""
    kept = list(range(len(covariance)))
    while len(kept) > count:
        precision = covariance[kept][:, kept].inverse()
        kept.pop(int(((uses @ covariance[:, kept] @ precision).square().sum(0) / precision.diag()).argmin()))
    return kept


def _read_only(kept: list[int], states: Any, weights: dict[str, Any], name: str) -> None:
    """Refit a layer that read all the states."""
    estimates = torch.linalg.lstsq(functional.pad(states[:, kept], (0, 1), value=1), states, driver="gelsd").solution
    refitted, bias = (weights[name].double() @ estimates.T).float(), name.replace("weight", "bias")
    weights[name], weights[bias] = refitted[:, :-1].contiguous(), weights[bias] + refitted[:, -1]


class _Imitation(nn.Module):
    """The narrow network learns to give every compression the chance that the wide one does."""

    def __init__(self, wide: Student, narrow: Student) -> None:
        super().__init__()
        self.wide, self.narrow = copy.deepcopy(wide).requires_grad_(False), narrow

    def loss(self, lessons: Sequence[Lesson]) -> Any:
        self.eval()  # the scores to copy are those of compressing
        rows = self.wide.rows(lessons)
        rates = torch.where(torch.rand(len(rows)) < 0.45, OWN_LENGTH, 0.2 + 0.75 * torch.rand(len(rows)))
        with torch.autocast("cpu", enabled=False):
            wanted, found = (own.digest(own.read(own.vectors(rows))) for own in (self.wide, self.narrow))
            wanted_steps = step_scores(*self.wide.score(wanted, rates)).requires_grad_()
            found_steps = step_scores(*self.narrow.score(found, rates))
        paths = _divergence(wanted_steps / _TEMPERATURE, found_steps / _TEMPERATURE)
        arcs = (found.arcs - wanted.arcs * (1 + ((found.arcs + 1e-4) / (wanted.arcs + 1e-4)).log())).sum()
        states = functional.mse_loss(found.inner, wanted.inner) / wanted.inner.var()
        needs = functional.mse_loss(found.needs.sigmoid(), wanted.needs.sigmoid())
        return (paths + 0.1 * arcs) / rows[..., 0].numel() + 0.2 * (states + needs)


def _divergence(wanted: Any, found: Any) -> Any:
    """Kullback and Leibler's, between the chances that two sets of step scores give to compressions."""
    total = log_total(wanted).sum()
    (chances,) = torch.autograd.grad(total, wanted)
    return log_total(found).sum() - total.detach() - (chances * (found - wanted.detach())).sum()
