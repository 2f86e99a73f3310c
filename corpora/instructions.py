"""Processor instructions that numba has no name for. Only kernels can call these, and no bounds are checked.

`intrinsics` gives each its code.
"""

from typing import Any

from corpora.kernels import Bytes, Number


def trailing_zeros(bits: Number) -> int:
    raise NotImplementedError


def count_ones(bits: Number) -> int:
    raise NotImplementedError


def prefetch(array: Any, index: Number) -> None:
    """Start fetching array[index], so that waits for memory overlap."""
    raise NotImplementedError


def eight_bytes(data: Bytes, index: Number) -> Number:
    """data[index : index + 8] as one number, lowest byte first."""
    raise NotImplementedError


def bytes_between(data: Bytes, index: Number, low: Number, high: Number) -> Number:
    """One bit for each of data[index : index + 64]: whether it is from `low` to `high`."""
    raise NotImplementedError
