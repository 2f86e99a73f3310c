"""The decorator and the array types that all compiled code shares."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event
from numba.extending import intrinsic
from numpy.typing import NDArray

from corpora.reporting import notes

F = TypeVar("F", bound=Callable[..., Any])

Bytes: TypeAlias = NDArray[np.uint8]
Ints: TypeAlias = NDArray[np.int64]
Ids: TypeAlias = NDArray[np.uint32]
Hashes: TypeAlias = NDArray[np.uint64]
Floats: TypeAlias = NDArray[np.float64]
Singles: TypeAlias = NDArray[np.float32]
Flags: TypeAlias = NDArray[np.bool_]
# Compiled code mixes numpy scalars and Python numbers freely.
Number: TypeAlias = Any


def kernel(function: F) -> F:
    """Compile a function, keep the result on disk, and let threads run it side by side."""
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inline(function: F) -> F:
    """Compile a small function, which makes no arrays, into each kernel that calls it.

    Without `_nrt=False`, numba counts references to its arguments on every call, which doubles a query's time.
    """
    return cast(F, numba.njit(forceinline=True, _nrt=False, error_model="numpy")(function))


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, *map(cgutils.int32_t, (0, 3, 1))])
        return context.get_dummy_value()

    return numba.void(array, numba.int64), generate


# In a kernel, asks the processor to start fetching array[index], so that waits for memory overlap.
prefetch: Callable[[Any, Number], None] = intrinsic(_prefetch)


def bounds_of(lengths: Any) -> Ints:
    """Where each piece starts when pieces of these lengths lie end to end, and where the last one ends."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:], dtype=np.int64)
    return bounds


class _CompileNote(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, started: Any) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith(("corpora.", "lmkit.", "compressor."))
        if ours and not self.said:
            self.said = True
            notes.info("compiling for this machine; the result is kept for later runs")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNote())
