"""How the libraries speak to whoever runs them: errors, notes and progress."""

import logging
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any

notes = logging.getLogger("lmkit")

type ProgressDisplay = Callable[[Iterable[Any], str], Iterable[Any]]
progress_display: ContextVar[ProgressDisplay] = ContextVar("progress_display", default=lambda steps, label: steps)


class InputError(ValueError):
    """A file or a setting that cannot be used. The message is one line: the place, the cause and the remedy."""


def track[T](steps: Iterable[T], label: str) -> Iterable[T]:
    """Pass the steps of a long job through the progress display, if one is set."""
    return progress_display.get()(steps, label)
