"""Large arrays, which lie in memory while a budget allows, and in mapped temporary files after that.

The files have no names, so nothing is left of them however the process ends.
"""

import mmap
import os
import re
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from corpora.reporting import InputError

MEGABYTE = 1 << 20
# Room for what is not counted array by array: Python and numba, and each thread's pieces of work.
BASE_BYTES, THREAD_BYTES = 130 * MEGABYTE, 50 * MEGABYTE
LEAST_BYTES = 250 * MEGABYTE
SHARE_OF_FREE = 0.75
_SMALL_BYTES, _SMALL_SCRATCH_BYTES = 1 << 18, 16 * MEGABYTE
_PART_BYTES = 33 * MEGABYTE
_WINDOW_BYTES = 200 * MEGABYTE


def _container_room() -> int:
    """What the control groups over this process still allow, the page cache aside."""
    room = sys.maxsize
    for line in Path("/proc/self/cgroup").read_text().splitlines() if os.path.exists("/proc/self/cgroup") else ():
        _, controllers, own = line.split(":", 2)
        if controllers in ("", "memory"):
            name, used = ("memory.limit_in_bytes", "total_rss") if controllers else ("memory.max", "anon")
            for group in (Path(own), *Path(own).parents):
                folder = Path(f"/sys/fs/cgroup/{controllers}{group}")
                if (folder / name).is_file() and (limit := (folder / name).read_text().strip()).isdigit():
                    statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
                    room = min(room, int(limit) - int(statistics.get(used, 0)))
    return room


def free_bytes() -> int:
    import psutil

    return min(psutil.virtual_memory().available, _container_room())


def private_bytes() -> int:
    """This process's memory, without the files that it maps."""
    import psutil

    usage = psutil.Process().memory_info()
    return int(usage.rss - getattr(usage, "shared", 0))


def parse_size(size: str | int) -> int:
    """Bytes, from such as 500M, 1.5G or 50% (of what is free)."""
    if not (match := re.fullmatch(r"(\d+\.?\d*) ?(?:(%)|([KMGT]?)(?:I?B)?)", str(size).strip().upper())):
        raise InputError(f"{size!r} is no amount of memory; write it as 800M, 4G or 50%")
    return int(float(match[1]) * (free_bytes() / 100 if match[2] else 1024 ** " KMGT".index(match[3] or " ")))


class Budget:
    """Counts the large arrays in memory. With no limit given, it is a share of what is free when one is first made."""

    def __init__(self, limit: int | None = None, folder: str | None = None, threads: int = 1) -> None:
        self.limit = limit
        # /tmp is often held in memory itself.
        self.folder = folder or os.environ.get("TMPDIR") or ("/var/tmp" if os.access("/var/tmp", os.W_OK) else None)
        self._held, self._others = 0, BASE_BYTES + threads * THREAD_BYTES
        self._callers: int | None = None  # what the program that called us holds
        self._lock = threading.RLock()

    def _fits(self, size: int) -> bool:
        if self.limit is None and self._held + size < LEAST_BYTES // 4:
            return True
        if self._callers is None:
            self._callers = max(0, private_bytes() - self._held - BASE_BYTES)
        self.limit = self.limit or int(SHARE_OF_FREE * free_bytes()) + BASE_BYTES
        self._others = max(self._others, private_bytes() - self._held - self._callers)
        return self._held + self._others + size <= self.limit

    def _release(self, size: int) -> None:
        with self._lock:
            self._held -= size

    def take(self, size: int, dtype: DTypeLike, spare: int = 0) -> NDArray[Any] | None:
        """An array of zeros in memory, if it and `spare` more like it would fit. It counts until it is freed."""
        with self._lock:
            if not self._fits((1 + spare) * size * np.dtype(dtype).itemsize):
                return None
            array = np.zeros(size, dtype)
            self._held += array.nbytes
        weakref.finalize(array, self._release, array.nbytes)
        return array

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            place = self.folder or tempfile.gettempdir()
            raise InputError(f"{place}: {error.strerror}; give --temp a folder with room, or more --memory") from None


active_budget: ContextVar[Budget | None] = ContextVar("active_budget", default=None)


def _mapped(file: IO[bytes], dtype: DTypeLike) -> NDArray[Any]:
    with file:
        return np.frombuffer(mmap.mmap(file.fileno(), 0), dtype)


def new_array(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """An array of zeros."""
    budget, length = active_budget.get(), int(size) * np.dtype(dtype).itemsize
    if budget is None or length < _SMALL_BYTES:
        return np.zeros(size, dtype)
    if (array := budget.take(int(size), dtype)) is not None:
        return array
    with budget.writing():
        file = tempfile.TemporaryFile(dir=budget.folder)  # noqa: SIM115
        file.truncate(length)
        if sys.platform == "linux":
            os.posix_fallocate(file.fileno(), 0, length)  # a full disk under a mapped page would kill the process
        return _mapped(file, dtype)


def window_size(array: NDArray[Any]) -> int:
    """How many entries may be written in random order at a time.

    Once many mapped pages have changed, the system keeps saving them, and each next write to one is a page fault.
    """
    owner: Any = array
    while isinstance(owner, np.ndarray | memoryview):
        owner = owner.base if isinstance(owner, np.ndarray) else owner.obj
    return _WINDOW_BYTES // array.itemsize if isinstance(owner, mmap.mmap) else max(len(array), 1)


def windows(array: NDArray[Any]) -> list[tuple[int, int]]:
    """The ranges in which to fill an array that is written in random order, one pass for each."""
    return list(pairwise([*range(0, len(array), window_size(array)), len(array)]))


def scratch_array(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """An array of anything, for one piece of work."""
    return np.empty(size, dtype) if size * np.dtype(dtype).itemsize < _SMALL_SCRATCH_BYTES else new_array(size, dtype)


class Spool:
    """An array whose size is known only when its last piece has come.

    Where memory is plentiful, knowing the `most` that may come saves a copy; pages that stay unused cost nothing.
    """

    def __init__(self, dtype: DTypeLike, most: int = 0) -> None:
        self._dtype, self._budget = np.dtype(dtype), active_budget.get() or Budget()
        self._parts: list[NDArray[Any]] = []  # each is full, but for the last
        self._file: IO[bytes] | None = None
        self._room = self.size = 0
        if most and (part := self._budget.take(most, dtype, spare=20)) is not None:
            self._parts, self._room = [part], most

    def append(self, piece: NDArray[Any]) -> None:
        piece = np.ascontiguousarray(piece, self._dtype).ravel()
        while len(piece) and not self._file:
            if not self._room:
                self._grow(len(piece))
                continue
            part, taken = self._parts[-1], min(self._room, len(piece))
            part[len(part) - self._room :][:taken] = piece[:taken]
            piece, self._room, self.size = piece[taken:], self._room - taken, self.size + taken
        if self._file:
            with self._budget.writing():
                self._file.write(piece.data)
            self.size += len(piece)

    def _grow(self, least: int) -> None:
        """Parts are large, so that the system takes each back when it is freed."""
        size = max(least, _PART_BYTES // self._dtype.itemsize if self._parts else 0)
        if (part := self._budget.take(size, self._dtype)) is not None:
            self._parts.append(part)
            self._room = size
            return
        with self._budget.writing():
            self._file = tempfile.TemporaryFile(dir=self._budget.folder)  # noqa: SIM115
            while self._parts:
                self._file.write(self._parts.pop(0).data)

    def array(self) -> NDArray[Any]:
        """The whole array. The spool is used up."""
        if self._file:
            with self._budget.writing():
                self._file.flush()
                return _mapped(self._file, self._dtype)
        if len(self._parts) == 1:
            return self._parts.pop()[: self.size]
        whole, start = new_array(self.size, self._dtype), 0
        while self._parts:
            part = self._parts.pop(0)[: self.size - start]
            whole[start : start + len(part)] = part
            start += len(part)
        return whole
