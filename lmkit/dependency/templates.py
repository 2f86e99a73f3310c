"""Hashed features. A template joins attributes of two things and of their pairing, and picks a row of weights."""

from collections.abc import Mapping
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from corpora.kernels import Hashes, Ids, Ints, Number, Singles, inline, kernel

type Table = Mapping[str, NDArray[Any]]  # whole numbers by name, of which only equality means anything
_PARTS = 3
_MIX = np.uint64(0x9E3779B97F4A7C15)


def _factor(name: str) -> int:
    return (crc32(name.encode()) << 32 | crc32(name[::-1].encode())) * int(_MIX) % 2**64 | 1


@kernel
def _combine(values: Hashes, columns: Ints, factors: Hashes) -> Hashes:
    combined = np.empty((len(values), len(columns)), np.uint64)
    for item in range(len(values)):
        for template in range(len(columns)):
            combined[item, template] = _part(values, item, columns, factors, template)
    return combined


@inline
def _part(values: Hashes, item: Number, columns: Ints, factors: Hashes, template: Number) -> Number:
    total = np.uint64(0)
    for part in range(_PARTS):
        total += values[item, np.uint64(columns[template, part])] * factors[template, part]
    return total


@kernel
def _rows(
    left: Hashes, lefts: Ints, right: Hashes, rights: Ints, values: Hashes, columns: Ints, factors: Hashes, shift: int
) -> Ids:
    rows = np.empty((len(lefts), left.shape[1]), np.uint32)
    for pair in range(len(lefts)):
        first, second = np.uint64(lefts[pair]), np.uint64(rights[pair])
        for template in range(left.shape[1]):
            total = left[first, template] + right[second, template] + _part(values, pair, columns, factors, template)
            rows[pair, template] = (total ^ total >> np.uint64(32)) * _MIX >> np.uint64(shift)
    return rows


class Templates:
    """Written "left attributes | right ones | the pair's", with up to three of each, and commas between templates."""

    def __init__(self, text: str, bits: int) -> None:
        self.texts, self.size, self._shift = [" ".join(own.split()) for own in text.split(",")], 1 << bits, 64 - bits
        self._sides = []
        for side in range(3):
            parts = [[*[*own.split("|"), "", ""][side].split(), "", "", ""][:_PARTS] for own in self.texts]
            names = sorted({name for own in parts for name in own} - {""})
            columns = np.array([[["", *names].index(name) for name in own] for own in parts])
            factors = [
                [_factor(f"{n} {side} {part} {self.texts[n]}") for part in range(_PARTS)] for n in range(len(parts))
            ]
            self._sides.append((names, columns, np.array(factors, np.uint64)))

    def __len__(self) -> int:
        return len(self.texts)

    def _values(self, side: int, table: Table, size: int) -> tuple[Hashes, Ints, Hashes]:
        names, columns, factors = self._sides[side]
        values = np.ones((size, 1 + len(names)), np.uint64)
        for column, name in enumerate(names, 1):
            values[:, column] = table[name]
        return values, columns, factors

    def rows(self, table: Table, lefts: Ints, rights: Ints, pairs: Table) -> Ids:
        """Pair x template. `lefts` and `rights` index the table."""
        size = len(next(iter(table.values())))
        left, right = (_combine(*self._values(side, table, size)) for side in range(2))
        return _rows(left, lefts, right, rights, *self._values(2, pairs, len(lefts)), self._shift)


@inline
def score_of(weights: Singles, rows: Ids, item: Number, start: Number, stop: Number) -> Number:
    """The sum of the weights of templates start..stop."""
    total = np.float32(0)
    for template in range(start, stop):
        total += weights[rows[item, np.uint64(template)]]
    return total


@inline
def nudge(
    weights: Singles,
    squares: Singles,
    rows: Ids,
    item: Number,
    start: Number,
    stop: Number,
    gradient: Number,
    rate: float,
) -> None:
    """An AdaGrad step for the same weights."""
    if abs(gradient) > 1e-3:
        for template in range(start, stop):
            row = rows[item, template]
            squares[row] += gradient * gradient
            weights[row] += rate * gradient / np.sqrt(squares[row])


@kernel
def scores_of(weights: Singles, rows: Ids) -> Singles:
    scores = np.empty(len(rows), np.float32)
    for item in range(len(rows)):
        scores[item] = score_of(weights, rows, item, 0, rows.shape[1])
    return scores


@kernel
def _logistic_pass(
    rows: Ids, wanted: NDArray[np.bool_], order: Ints, weights: Singles, squares: Singles, rate: float
) -> None:
    for item in order:
        chance = 1 / (1 + np.exp(-score_of(weights, rows, item, 0, rows.shape[1])))
        nudge(weights, squares, rows, item, 0, rows.shape[1], wanted[item] - chance, rate)


def fit_logistic(rows: Ids, wanted: NDArray[np.bool_], size: int, passes: int, rate: float) -> Singles:
    weights, squares, random = np.zeros(size, np.float32), np.ones(size, np.float32), np.random.default_rng(0)
    for _ in range(passes):
        _logistic_pass(rows, wanted, random.permutation(len(rows)), weights, squares, rate)
    return weights


def shifted(table: Table, names: str, bounds: Ints, offsets: tuple[int, ...]) -> dict[str, NDArray[Any]]:
    """Neighbours' attributes, named as "tag+1". They are 0 beyond a sentence's ends."""
    lengths, found = np.diff(bounds), dict[str, NDArray[Any]]()
    position, length = np.arange(bounds[-1]) - np.repeat(bounds[:-1], lengths), np.repeat(lengths, lengths)
    for offset in offsets:
        inside = (position + offset >= 0) & (position + offset < length)
        found |= {f"{name}{offset:+}": np.roll(table[name], -offset) * inside for name in names.split()}
    return found
