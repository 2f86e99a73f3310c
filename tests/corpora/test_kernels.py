import os
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

from corpora.kernels import bare_kernel

BUILD = """
import sys, lmkit
model = lmkit.build([f"w{n % 7} w{n % 50} w{n % 3}" for n in range(200)], order=3, prune=[0, 1])
model.save(sys.argv[1] + ".arpa")
model.save(sys.argv[1] + ".binary")
print("numba" in sys.modules)
"""


class Line(NamedTuple):
    slope: float
    offsets: np.ndarray
    negated: bool


@bare_kernel
def draw(line, start, grid, drawn) -> tuple[int, int]:
    for row in range(start, len(grid)):
        for column in range(grid.shape[1]):
            drawn[row, column] = (1 - 2 * line.negated) * line.slope * grid[row, column] + line.offsets[column]
    return len(grid) - start, -grid.shape[1]


@pytest.mark.parametrize(
    ("grid", "start"),
    [(np.arange(12.0).reshape(4, 3), 0), (np.arange(24, dtype=np.uint8).reshape(6, 4).T[::-1, ::2], np.int64(1))],
)
def test_a_bare_kernel_gives_what_python_does(grid, start):
    line = Line(0.5, np.frombuffer(np.array([3, 1, 2]).tobytes(), np.int64), np.True_)
    found, wanted = np.zeros((2, 4, 3), np.float32)
    assert draw(line, start, grid, found) == draw.function(line, start, grid, wanted)
    assert found.tolist() == wanted.tolist() and found[-1].all()


def test_a_bare_kernel_that_needs_numba_or_fails_is_an_error_and_no_crash():
    @bare_kernel
    def halves(size) -> int:
        return size / 2

    @bare_kernel
    def prints(size) -> None:
        print(size)

    @bare_kernel
    def raises(size) -> None:
        if size:
            raise ValueError

    for wrong in (halves, prints):
        with pytest.raises(TypeError, match="no bare kernel"):
            wrong(3)
    assert raises(0) is None
    with pytest.raises(RuntimeError, match="raises"):
        raises(1)


def test_a_second_build_needs_no_numba_and_damaged_code_is_compiled_again(tmp_path):
    def compiles(name):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run([sys.executable, "-c", BUILD, tmp_path / name], env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr
        assert (tmp_path / f"{name}.binary").read_bytes() == (tmp_path / "first.binary").read_bytes()
        return done.stdout.strip() == b"True"

    assert compiles("first") and not compiles("second")
    stored = min((tmp_path / "cache").glob("*.kernel"))
    stored.write_bytes(stored.read_bytes()[:-40])
    assert compiles("damaged") and not compiles("mended")
