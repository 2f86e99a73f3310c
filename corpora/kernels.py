"""The decorators and the array types that all compiled code shares.

Importing numba takes longer than building a small model, so nothing here does it until a kernel needs it.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from corpora.caching import Compilable
from corpora.machine_code import MachineCode

type Bytes = NDArray[np.uint8]
type Ints = NDArray[np.int64]
type Ids = NDArray[np.uint32]
type Hashes = NDArray[np.uint64]
type Floats = NDArray[np.float64]
type Singles = NDArray[np.float32]
type Flags = NDArray[np.bool_]
# Compiled code mixes numpy scalars and Python numbers freely.
type Number = Any


class _Interpreted(Compilable):
    """Compiled only for the kernels that call it."""

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.function(*arguments, **named)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function, keep the result on disk, and let threads run it side by side."""
    return cast(F, Compilable(function, nogil=True))


def bare_kernel[F: Callable[..., Any]](function: F) -> F:
    """A kernel that, once compiled, runs without numba. It makes no arrays, nor does anything that it calls.

    It takes arrays, numbers and tuples of them, and gives nothing, an integer or a tuple of integers.
    """
    return cast(F, MachineCode(function, _nrt=False, no_cpython_wrapper=True))


def inline[F: Callable[..., Any]](function: F) -> F:
    """Compile a small function, which makes no arrays, into each kernel that calls it. Python runs it as it is.

    Without `_nrt=False`, numba counts references to its arguments on every call, which doubles a query's time.
    """
    return cast(F, _Interpreted(function, forceinline=True, _nrt=False, no_cpython_wrapper=True))


def glue[F: Callable[..., Any]](function: F) -> F:
    """A function that makes the arrays for a bare kernel. Python runs it as it is, and kernels compile it."""
    return cast(F, _Interpreted(function, no_cpython_wrapper=True))


def bounds_of(lengths: Any) -> Ints:
    """Where each piece starts when pieces of these lengths lie end to end, and where the last one ends."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:], dtype=np.int64)
    return bounds
