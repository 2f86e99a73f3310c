"""All that is learned from a treebank, and its file."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from corpora.files import PathLike, open_output, reading_arrays
from corpora.kernels import Singles
from corpora.phrase_trees import KINDS
from lmkit.dependency import attachment, chunking, precedence
from lmkit.dependency.statistics import Statistics, Tally

VERSION = 1
SHIPPED = Path(__file__).parent / "models" / "ja.npz"
_STEP = 1 / 32  # of stored weights
SHAPES = {
    "chunker": (chunking.TEMPLATES.size,),
    "attachment": (attachment.TEMPLATES.size,),
    "kinds": (len(KINDS) - 1, 1 << attachment.KIND_BITS),
    "precedence": (precedence.TEMPLATES.size,),
}


@dataclass(frozen=True, repr=False)
class DependencyModel:
    chunker: Singles
    attachment: Singles
    kinds: Singles
    precedence: Singles
    statistics: Statistics

    def save(self, path: PathLike) -> None:
        arrays: dict[str, Any] = {name: np.round(getattr(self, name) / _STEP).astype(np.int16) for name in SHAPES}
        for name, tally in vars(self.statistics).items():
            arrays[name] = np.stack([np.diff(tally.keys, prepend=np.uint32(0)), tally.seen, tally.hits])
        with open_output(path, compress=False) as stream:
            np.savez_compressed(stream, version=VERSION, **arrays)

    @classmethod
    def load(cls, path: PathLike | None = None) -> DependencyModel:
        """By default, the shipped one."""
        return _shipped() if path is None else _read(Path(path))


def _read(path: Path) -> DependencyModel:
    with reading_arrays(path, VERSION) as stored:
        weights = {
            name: stored[name].reshape(shape).astype(np.float32) * np.float32(_STEP) for name, shape in SHAPES.items()
        }
        columns = [stored[own.name].astype(np.uint32).reshape(3, -1) for own in fields(Statistics)]
        tallies = (Tally(steps.cumsum(dtype=np.uint32), seen, hits) for steps, seen, hits in columns)
        return DependencyModel(**weights, statistics=Statistics(*tallies))


@cache
def _shipped() -> DependencyModel:
    return _read(SHIPPED)
