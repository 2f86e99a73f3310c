"""Timing rivals side by side."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

LMKIT = Path(sys.executable).with_name("lmkit")
ROUNDS = 3


def shell(command: str) -> Callable[[], object]:
    return lambda: subprocess.run(command, shell=True, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def race(*jobs: Callable[[], object], rounds: int = ROUNDS) -> list[float]:
    """Each job's best time in seconds. They take turns, so that a busy moment slows all alike."""
    times = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            times[index] = min(times[index], time.perf_counter() - start)
    return times


def report(task: str, ours: float, peer: float) -> None:
    print(f"{task:<52} lmkit {ours:7.3f} s   peer {peer:7.3f} s   {peer / ours:5.2f}x", flush=True)
