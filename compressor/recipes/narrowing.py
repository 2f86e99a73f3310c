"""A quicker copy of a trained network: its reader loses the units that the others can stand in for."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from compressor.recipes.imitation import imitate
from compressor.recipes.lessons import Lesson
from compressor.recipes.student import Student, batches_of

_DIRECTIONS = ("", "_reverse")
_SAMPLED_BATCHES = 40


def narrowed(wide: Student, hidden: int, passes: Sequence[Sequence[Lesson]], checkpoint: Path) -> Student:
    """With `hidden` units in each direction. Only the lessons' sentences are used."""
    torch.manual_seed(0)
    batches = batches_of(passes, 2000)
    with torch.no_grad():
        narrow = with_fewer_units(
            wide, hidden, [wide.vectors(wide.rows(batch)) for batch in batches[:_SAMPLED_BATCHES]]
        )
    imitate(wide, narrow, batches, 2e-3, checkpoint)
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
