"""Sentences with their reference compressions."""

import unicodedata
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from corpora.files import PathLike, parse_record, read_lines, source_name
from corpora.reporting import InputError


class Pair(NamedTuple):
    text: str
    references: list[str]
    place: str = ""


class Alignment(NamedTuple):
    """The source words that a reference keeps. If it is no pure deletion of whole words, the nearest ones."""

    kept: list[int]
    pure: bool


def read_pairs(paths: Iterable[PathLike]) -> list[Pair]:
    """Read JSON Lines of {"text": ..., "references": [...]}."""
    pairs: list[Pair] = []
    for path in paths:
        before = len(pairs)
        for place, line in read_lines(path):
            record = parse_record(line, place)
            references = record.get("references")
            if not isinstance(references, list) or not references:
                raise InputError(f'{place}: no "references"; give a list of one or more shortened sentences')
            if not all(isinstance(text, str) and text.strip() for text in [record["text"], *references]):
                raise InputError(f"{place}: the text or a reference is empty or not a string; fill it in or remove it")
            pairs.append(Pair(record["text"], references, place))
        if len(pairs) == before:
            raise InputError(f'{source_name(path)}: no pairs; write {{"text": ..., "references": [...]}} on each line')
    return pairs


def _plain(text: str) -> str:
    return "".join(unicodedata.normalize("NFKD", text).casefold().split())


def align(words: Sequence[str], reference: str) -> Alignment:
    """Find the words that spell the reference, in as few runs as can be. Spacing, width and case do not count.

    Comparing characters, not tokens, matters because a tokeniser may split the shortened sentence differently.
    """
    pieces, target = [_plain(word) for word in words], _plain(reference)
    # For each length of target spelled so far, and whether the last word was kept: the gaps and the words.
    best: dict[tuple[int, bool], tuple[int, tuple[int, ...]]] = {(0, False): (0, ())}
    for index, piece in enumerate(pieces):
        following: dict[tuple[int, bool], tuple[int, tuple[int, ...]]] = {}
        for (spelled, after_kept), (gaps, kept) in best.items():
            moves = [((spelled, False), (gaps + after_kept, kept))]
            if target.startswith(piece, spelled):
                moves.append(((spelled + len(piece), True), (gaps, (*kept, index))))
            for state, value in moves:
                if state not in following or value < following[state]:
                    following[state] = value
        best = following
    if complete := [value for (spelled, _), value in best.items() if spelled == len(target)]:
        return Alignment(list(min(complete)[1]), True)
    return Alignment(_nearest_words(pieces, target), False)


def _nearest_words(pieces: list[str], target: str) -> list[int]:
    owners = [index for index, piece in enumerate(pieces) for _ in piece]
    matched = [0] * len(pieces)
    for start, _, size in SequenceMatcher(None, "".join(pieces), target, autojunk=False).get_matching_blocks():
        for owner in owners[start : start + size]:
            matched[owner] += 1
    return [index for index, piece in enumerate(pieces) if 2 * matched[index] > len(piece)]
