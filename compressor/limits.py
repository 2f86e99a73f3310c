"""How long a compression may be."""

from dataclasses import dataclass

import numpy as np

from corpora.kernels import Floats, Ints
from corpora.reporting import InputError

LEAST_FILL = 0.8


@dataclass(frozen=True)
class Limit:
    """A ceiling as a share of the words, a number of words or a number of characters; or none."""

    rate: float | None = None
    words: int | None = None
    chars: int | None = None
    exact: bool = False

    def __post_init__(self) -> None:
        given = [value for value in (self.rate, self.words, self.chars) if value is not None]
        if len(given) > 1:
            raise InputError("give one of rate, words and chars, not several")
        if self.rate is not None and not 0 < self.rate <= 1:
            raise InputError(f"the rate is {self.rate}; give the share of words to keep, above 0 and at most 1")
        if given and self.rate is None and given[0] < 1:
            raise InputError(f"the limit is {given[0]}; give 1 or more")

    @property
    def is_set(self) -> bool:
        return not (self.rate is None and self.words is None and self.chars is None)

    def ceilings(self, full: Ints) -> Ints:
        """The greatest cost for lines that cost `full` when whole."""
        if self.rate is None:
            return np.minimum(full, min(self.words or self.chars or 2**62, 2**62))
        # The small addition keeps 0.7 x 10 from being rounded down to 6.
        return np.maximum(np.floor(self.rate * full + (0.5 if self.exact else 0) + 1e-9), 1).astype(np.int64)


def floors(ceilings: Ints, full: Ints, exact: bool) -> Ints:
    """The least cost. A line that already fits stays whole."""
    return np.where(exact | (ceilings >= full), ceilings, np.ceil(LEAST_FILL * ceilings - 1e-9).astype(np.int64))


def aimed_rates(least: Ints, most: Ints, full: Ints) -> Floats:
    """The share of each line that the limit asks for."""
    rates: Floats = (least + most) / (2 * full)
    return rates
