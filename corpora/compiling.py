"""Handing functions to numba. This and `intrinsics` are the only modules that import it."""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import typeof_impl

import corpora.intrinsics  # noqa: F401  (registers them)
from corpora.caching import Compilable, cache_folder
from corpora.machine_code import ENTRY, MachineCode, host, target_machine
from corpora.reporting import notes

typeof_impl.register(Compilable)(lambda function, context: types.Dispatcher(function.dispatcher))


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba's cache, in our folder, made quicker to read and safe across upgrades."""

    def __init__(self, kernel: Compilable) -> None:
        self._version = kernel.version
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder())
        try:
            super().__init__(kernel.function)
        finally:
            numba.config.CACHE_DIR = usual

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first import all that it needs for compiling, which takes longer than most small jobs."""
        rtsys.initialize(context)
        return self._load_overload(signature, context)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """numba watches only the kernel's own file."""
        return *super()._index_key(signature, codegen), self._version


def dispatcher_for(kernel: Compilable) -> Any:
    dispatcher = numba.njit(error_model="numpy", no_cfunc_wrapper=True, **kernel.options)(kernel.function)
    if cache_folder() and not kernel.options.get("no_cpython_wrapper"):
        dispatcher._cache = _Cache(kernel)
    return dispatcher


def _numba_type(kind: Any) -> Any:
    if kind[0] == "tuple":
        return types.BaseTuple.from_types([_numba_type(part) for part in kind[2]], kind[1])
    if kind[0] == "array":
        return types.Array(numba.from_dtype(kind[1]), *kind[2:])
    return numba.from_dtype(np.dtype(kind[0]))


def object_code(kernel: MachineCode, kinds: Sequence[Any], flat_arguments: int) -> bytes:
    """The kernel for arguments of these kinds, with its entry renamed. Refused if it needs numba to run."""
    arguments = tuple(map(_numba_type, kinds))
    kernel.dispatcher.compile(arguments)
    compiled = kernel.dispatcher.overloads[arguments]
    module = host()[0].parse_assembly(kernel.dispatcher.inspect_llvm(arguments))
    entry = module.get_function(compiled.fndesc.mangled_name)
    outside = [own.name for own in module.functions if own.is_declaration and not own.name.startswith("llvm.")]
    returns = {0: types.none, 1: types.int64}.get(kernel.results) or types.UniTuple(types.int64, kernel.results)
    if outside or compiled.signature.return_type != returns or len(list(entry.arguments)) != 2 + flat_arguments:
        raise TypeError(f"{kernel.function.__name__} is no bare kernel: it is {compiled.signature} and calls {outside}")
    entry.name = ENTRY
    code: bytes = target_machine().emit_object(module)
    return code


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
