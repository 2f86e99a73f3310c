"""Functions that are compiled on first use: where the result is kept, and when it is out of date."""

import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, update_wrapper
from pathlib import Path
from types import ModuleType
from typing import Any
from zlib import crc32

_HOME = Path(__file__).parent


class Compilable:
    def __init__(self, function: Callable[..., Any], **options: bool) -> None:
        update_wrapper(self, function)
        self.function, self.options = function, options

    @cached_property
    def dispatcher(self) -> Any:
        from corpora.compiling import dispatcher_for

        return dispatcher_for(self)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.dispatcher(*arguments, **named)

    def __reduce__(self) -> str:
        return self.function.__qualname__

    @cached_property
    def version(self) -> int:
        """Changes with the file of any function that is compiled into this one, and with each install."""
        files = {own.function.__code__.co_filename for own in self._with_callees(set())}
        files |= {str(_HOME / name) for name in ("compiling.py", "intrinsics.py", "kernels.py", "machine_code.py")}
        return crc32(repr(sorted(map(_stamp, files))).encode())

    def _with_callees(self, found: set[Compilable]) -> set[Compilable]:
        found.add(self)
        names, scope = self.function.__code__.co_names, self.function.__globals__
        modules = [vars(scope[name]) for name in names if isinstance(scope.get(name), ModuleType)]
        for used in (own[name] for own in (scope, *modules) for name in names if name in own):
            if isinstance(used, Compilable) and used not in found:
                used._with_callees(found)
        return found


@cache
def _stamp(path: str) -> tuple[int, int]:
    return crc32(Path(path).read_bytes()), os.stat(path).st_mtime_ns


@cache
def cache_folder() -> Path | None:
    """The first that can be written: the one named, the package's, the user's, or a private temporary one."""
    users = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    named = [Path(name)] if (name := os.environ.get("NUMBA_CACHE_DIR")) else []
    for folder in (*named, _HOME / "__pycache__", Path(users, "lmkit")):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return folder
    with suppress(OSError):
        (folder := Path(tempfile.gettempdir(), f"lmkit-kernels-{os.getuid()}")).mkdir(0o700, exist_ok=True)
        # Compiled code is run, so nobody else may be able to put any there.
        if (status := folder.lstat()).st_uid == os.getuid() and status.st_mode == stat.S_IFDIR | 0o700:
            return folder
    return None
