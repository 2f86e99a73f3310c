"""Running a bare kernel from its stored object code, with LLVM's loader alone.

The call follows numba's own convention: places for the result and for an exception, and then the arguments, flattened.
"""

import ctypes
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, get_args
from zlib import crc32

import numpy as np

from corpora.caching import Compilable, cache_folder
from corpora.files import whole_output
from corpora.reporting import InputError

ENTRY = "bare_kernel"
_C_TYPES = {"bool": ctypes.c_int8, "int64": ctypes.c_int64, "float64": ctypes.c_double}
_SUCCESSES = (0, -2)  # the second means that None was returned
_loading = threading.Lock()


@cache
def host() -> tuple[Any, str, str]:
    """LLVM, and this processor's name and features."""
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    features = ""
    with suppress(RuntimeError):  # LLVM cannot list them on every system
        features = binding.get_host_cpu_features().flatten()
    return binding, binding.get_host_cpu_name(), features


def target_machine() -> Any:
    llvm, name, features = host()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(name, features, opt=3, jit=True)


def _flatten(value: Any, flat: list[Any]) -> Any:
    """Append what the machine code takes for a value, and describe its type."""
    if isinstance(value, np.ndarray):
        # The first two say who owns the memory, which a bare kernel never asks.
        flat += 0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides
        flags = value.flags
        return "array", value.dtype, value.ndim, "C" if flags.c_contiguous else "A", not flags.writeable
    if isinstance(value, tuple):
        return "tuple", type(value), tuple(_flatten(part, flat) for part in value)
    flat.append(value.item() if isinstance(value, np.generic) else value)
    return ({bool: "bool", int: "int64", float: "float64"}[type(flat[-1])],)


def _c_types(kind: Any) -> list[Any]:
    if kind[0] == "tuple":
        return [own for part in kind[2] for own in _c_types(part)]
    return [ctypes.c_int64] * (5 + 2 * kind[2]) if kind[0] == "array" else [_C_TYPES[kind[0]]]


class MachineCode(Compilable):
    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        super().__init__(function, **options)
        returned = function.__annotations__["return"]
        self.results = len(get_args(returned)) or int(returned is int)
        self._loaded: dict[Any, Any] = {}

    def __call__(self, *arguments: Any) -> Any:
        flat: list[Any] = []
        kind = _flatten(arguments, flat)
        if kind not in self._loaded:
            with _loading:
                if kind not in self._loaded:
                    self._loaded[kind] = self._load(kind)
        results = (ctypes.c_int64 * (self.results + 1))()
        if self._loaded[kind](results, ctypes.byref(ctypes.c_void_p()), *flat) not in _SUCCESSES:
            raise RuntimeError(f"{self.function.__name__} raised an exception")
        return results[0] if self.results == 1 else tuple(results[:-1]) or None

    def _load(self, kind: Any) -> Any:
        llvm = host()[0]
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
        engine.add_object_file(llvm.ObjectFileRef.from_data(self._object_code(kind)))
        engine.finalize_object()
        prototype = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, *_c_types(kind))
        entry = prototype(engine.get_function_address(ENTRY))
        engine.detach()  # the code must outlive any thread that still runs it at exit
        return entry

    def _object_code(self, kind: Any) -> bytes:
        """A stored file starts with a checksum of its code and of the kernel's version."""
        variant = crc32(repr((kind, host()[1:], self.function.__code__.co_filename)).encode())
        folder = cache_folder()
        path = folder and folder / f"{self.function.__name__}-{variant:08x}.kernel"
        with suppress(OSError):
            if path and (stored := path.read_bytes())[:4] == self._checksum(stored[4:]):
                return stored[4:]
        from corpora.compiling import object_code

        code = object_code(self, kind[2], len(_c_types(kind)))
        if path:
            with suppress(OSError, InputError), whole_output(path) as draft:
                draft.write_bytes(self._checksum(code) + code)
        return code

    def _checksum(self, code: bytes) -> bytes:
        return crc32(code, self.version).to_bytes(4, "little")
