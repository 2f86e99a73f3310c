"""What compressing a line gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import Any


@dataclass(slots=True)
class Compression:
    text: str
    source: str
    starts: Sequence[int]  # of the source's words
    ends: Sequence[int]
    kept: list[int]  # indices into `words`
    score: float = 0.0
    fits: bool = True
    note: str | None = None
    terms: dict[str, float] | None = None  # each term's part of the score, if asked for
    alternatives: list[Compression] = field(default_factory=list)  # the next best, if asked for

    def __reduce__(self) -> tuple[Any, ...]:
        """Results come back from worker processes by the thousand, and a class with slots is slow to pickle."""
        return Compression, _fields(self)

    def __str__(self) -> str:
        return self.text

    @property
    def words(self) -> list[str]:
        """The source's words, as it spells them."""
        return [self.source[start:end] for start, end in zip(self.starts, self.ends, strict=True)]

    def pieces(self) -> list[tuple[str, bool]]:
        """The source in runs, and whether each is kept."""
        kept, parts, done = set(self.kept), [], 0
        for is_kept, run in groupby(range(len(self.starts)), kept.__contains__):
            if not is_kept:
                indices = list(run)
                start, end = self.starts[indices[0]], self.ends[indices[-1]]
                parts += [(self.source[done:start], True), (self.source[start:end], False)]
                done = end
        return [*parts, (self.source[done:], True)]

    def diff(self, opening: str = "~~", closing: str = "~~") -> str:
        """The source, with each run of deleted words between two marks."""
        return "".join(text if kept else opening + text + closing for text, kept in self.pieces())

    def as_dict(self) -> dict[str, Any]:
        record = {"text": self.text, "words": self.words, "kept": self.kept, "score": self.score, "fits": self.fits}
        extras = {"note": self.note, "terms": self.terms}
        return record | {name: value for name, value in extras.items() if value is not None}


_fields = attrgetter(*Compression.__slots__)
