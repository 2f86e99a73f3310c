"""Turning a trained network into the small, quick ONNX graph that ships.

Its large products run on bytes. onnxruntime scales each input to bytes by the least and greatest value in the batch,
which would make a sentence's scores depend on its neighbours. So every such input gets two more units, which always
hold the extremes that the others can reach.
"""

import copy
import tempfile
from pathlib import Path
from typing import Any

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from torch import nn
from torch.nn import functional

from compressor.learned.network import Network
from compressor.recipes.student import VECTOR_LIMIT, Student

_SATURATED = 30.0


def _widened(weights: Any, axis: int, blocks: int) -> Any:
    """With two zeros after each of the equal blocks along the axis."""
    return functional.pad(weights.movedim(axis, -1).unflatten(-1, (blocks, -1)), (0, 2)).flatten(-2).movedim(-1, axis)


class _PinnedReader(nn.Module):
    """An LSTM whose two added units have every gate open, and take in 1 and -1 at each step."""

    def __init__(self, reader: Any) -> None:
        super().__init__()
        self.reader = nn.LSTM(reader.input_size + 2, reader.hidden_size + 2, reader.num_layers, bidirectional=True)
        for name, weights in reader.state_dict().items():
            wide = _widened(weights, 0, 4)
            if name.startswith("weight"):
                wide = _widened(wide, 1, 2 if "_ih" in name and "_l0" not in name else 1)
            elif "_ih" in name:
                gates = wide.view(4, -1)  # input, forget, cell, output
                gates[:, -2:], gates[2, -1] = _SATURATED, -_SATURATED
            getattr(self.reader, name).data = wide.contiguous()

    def forward(self, words: Any) -> Any:
        extremes = 0 * words[..., :2] + torch.tensor([VECTOR_LIMIT, -VECTOR_LIMIT])
        return self.reader(torch.cat([words.clamp(-VECTOR_LIMIT, VECTOR_LIMIT), extremes], 2))


def _pinned(student: Student) -> Student:
    pinned = copy.deepcopy(student)
    pinned.eval()
    pinned.reader = _PinnedReader(student.reader)
    for layer in map(pinned.get_submodule, student.state_readers):
        layer.weight.data = _widened(layer.weight.data, 1, 2)
    return pinned


def export(student: Student) -> Network:
    axes = {"vectors": {0: "nodes", 1: "sentences"}, "rates": {0: "sentences"}, "cautious": {0: "sentences"}}
    example = torch.zeros((5, 1, student.shape.embedding)), torch.zeros(1), torch.zeros(1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "network.onnx")
        torch.onnx.export(
            _pinned(student), example, path, input_names=list(axes), dynamic_axes=axes, opset_version=17, dynamo=False
        )
        products = tuple(f"/{name}/MatMul" for name in student.state_readers)
        chosen = [n.name for n in onnx.load(path).graph.node if n.op_type == "LSTM" or n.name.endswith(products)]
        # With seven-bit weights, sums cannot overflow on processors that lack VNNI.
        quantize_dynamic(path, path, nodes_to_quantize=chosen, per_channel=True, reduce_range=True)
        model = onnx.load(path)
    embedding = student.embedding.weight.half().float().numpy(force=True)  # as it will be stored
    return Network(model.SerializeToString(), student.vocabulary, embedding)
