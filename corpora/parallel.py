"""Ordered work on all cores, with only a few pieces in memory at a time."""

import gc
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from corpora.reporting import InputError

RANGE_STEP = 1 << 18
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_worker_job: Callable[[Any], Any]


class Cluster(NamedTuple):
    client: Any  # Dask's
    threads: int


thread_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)
active_cluster: ContextVar[Cluster | None] = ContextVar("active_cluster", default=None)


@contextmanager
def setting[T](variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def core_count() -> int:
    """The cores that this work may use."""
    return thread_limit.get() or (len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)


def map_threads[T, R](
    job: Callable[[T], R], pieces: Iterable[T], is_urgent: Callable[[T], bool] = lambda piece: False
) -> Iterator[R]:
    """`map` for jobs that spend their time in kernels. An urgent piece is answered before the next is read."""
    with ThreadPoolExecutor(core_count()) as pool:
        yield from _map_ahead(
            lambda piece: pool.submit(copy_context().run, job, piece), job, pieces, is_urgent, core_count()
        )


def map_anywhere[T, R](
    job: Callable[[T], R], pieces: Iterable[T], here: Callable[[Callable[[T], R], Iterable[T]], Iterator[R]]
) -> Iterator[R]:
    """`map` on the active cluster, or else by `here`."""
    if (cluster := active_cluster.get()) is None:
        return here(job, pieces)

    def submit(piece: T) -> Any:
        # Wrapped, so that Dask does not search a piece for tasks of its own.
        return cluster.client.submit(_call, partial(job, piece), pure=False)

    return map(_raised, _map_ahead(submit, job, pieces, lambda piece: False, cluster.threads))


def _call[R](job: Callable[[], R]) -> R | InputError:
    """A fault in the input is no failure of the worker's, to be logged with a traceback."""
    try:
        return job()
    except InputError as error:
        return error


def _raised[R](result: R | InputError) -> R:
    if isinstance(result, InputError):
        raise result
    return result


def over_ranges[R](job: Callable[[int, int], R], size: int, step: int = RANGE_STEP) -> list[R]:
    """Call `job(start, stop)` on threads for consecutive ranges that cover `size` items."""
    if size <= step:
        return [job(0, size)]
    return list(map_threads(lambda span: job(*span), pairwise([*range(0, size, step), size])))


def map_processes[T, R](
    job: Callable[[T], R], pieces: Iterable[T], is_urgent: Callable[[T], bool] = lambda piece: False
) -> Iterator[R]:
    """`map` for jobs that hold the interpreter's lock; otherwise like `map_threads`."""
    pieces = iter(pieces)
    # Doing the first piece here spares small inputs the workers, and lets workers inherit loaded kernels.
    for piece in pieces:
        yield job(piece)
        break
    context = multiprocessing.get_context(START_METHOD)
    alone = core_count() == 1 or multiprocessing.current_process().daemon
    with ProcessPoolExecutor(core_count(), context, _start_worker, (job,)) as pool:
        yield from _map_ahead(
            lambda piece: pool.submit(_run_in_worker, piece),
            job,
            pieces,
            lambda piece: alone or is_urgent(piece),
            core_count(),
        )


def _map_ahead[T, R](
    submit: Callable[[T], Future[R]],
    job: Callable[[T], R],
    pieces: Iterable[T],
    stays_here: Callable[[T], bool],
    workers: int,
) -> Iterator[R]:
    pending: deque[Future[R]] = deque()
    for piece in pieces:
        if stays_here(piece):
            while pending:
                yield pending.popleft().result()
            yield job(piece)
            continue
        pending.append(submit(piece))
        if len(pending) > 2 * workers:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _start_worker(job: Callable[[Any], Any]) -> None:
    global _worker_job
    _worker_job = job
    gc.freeze()  # a collection would walk, and so copy, every object of the parent
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _run_in_worker(piece: Any) -> Any:
    return _worker_job(piece)
