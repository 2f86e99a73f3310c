"""Finding the articles that contain test sentences."""

import os
import re
import unicodedata
from collections.abc import Iterable

from ahocorasick_rs import AhoCorasick

from corpora.articles import is_json_name, read_articles
from corpora.files import PathLike, reading_text, source_name
from corpora.reporting import InputError

# Latin letters and digits count one and Japanese characters two. Shorter sentences turn up anywhere by chance.
SHORTEST_DISTINCTIVE = 20

_NOT_LETTERS = re.compile(r"[\W_]+")
_PENN_BRACKETS = re.compile(r"-[LR][RSC]B-")


def _letters(text: str) -> str:
    """What is left of a text without its spacing, punctuation, accents, character width and case."""
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKD", _PENN_BRACKETS.sub("", text))).casefold()


def _is_distinctive(letters: str) -> bool:
    return sum(1 + (unicodedata.east_asian_width(letter) == "W") for letter in letters) >= SHORTEST_DISTINCTIVE


class Exclusion:
    """Test sentences, looked for in articles."""

    def __init__(self, sentences: Iterable[str]) -> None:
        self._sentences = list(sentences)
        distinct = dict.fromkeys(map(_letters, self._sentences))
        patterns = list(filter(_is_distinctive, distinct))
        self.searched = len(patterns)
        self.too_short = len(distinct) - len(patterns)
        self._finder = AhoCorasick(patterns)

    def __reduce__(self) -> tuple[type[Exclusion], tuple[list[str]]]:
        return Exclusion, (self._sentences,)

    @classmethod
    def read(cls, paths: PathLike | Iterable[PathLike]) -> Exclusion | None:
        """Read files of pairs, or of one sentence a line. Gives None for no files."""
        sentences: list[str] = []
        for path in [paths] if isinstance(paths, str | os.PathLike) else paths:
            # The corpus's own field is not that of pairs, and JSON is UTF-8 by its standard.
            with reading_text("utf-8" if is_json_name(path) else None, "text"):
                found = list(read_articles([path], "line"))
            if not found:
                raise InputError(f"{source_name(path)}: no sentences to exclude; give pairs, or one sentence a line")
            sentences += found
        return cls(sentences) if sentences else None

    def found_in(self, article: str) -> set[int]:
        """The numbers of the test sentences that the article contains."""
        if not self.searched:
            return set()
        return {match[0] for match in self._finder.find_matches_as_indexes(_letters(article), overlapping=True)}
