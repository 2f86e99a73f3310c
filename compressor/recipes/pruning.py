"""Making compressions of every length from the teacher's trees and word scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from compressor.recipes import attachments
from corpora.kernels import Flags, Singles
from corpora.tokens import Word
from lmkit.scorers import path_steps

# A word is worth its score less a price. Rising prices give shorter and shorter compressions.
# Japanese can go further, as its teacher says what is needed.
PRICES = {"en": np.linspace(-7, 3, 26), "ja": np.linspace(-7, 5.8, 33)}
NATURAL_PRICE = int(np.abs(PRICES["en"] + 0.6).argmin())
# Dropping "he said" turns a claim into a fact, so the teacher must favour it by this much.
_REROOTING_PRICE = 6.0
_SURELY_NEEDED = 0.5
_BRACKETS = {"``": "''", "`": "'", "(": ")", "[": "]", "「": "」", "『": "』", "（": "）"}
_CORE = ("nsubj", "cc", "mark", "aux", "cop", "case", "det")
_PAUSES = (",", "--", ":", ";", "-", "...")


def is_mark(word: Word) -> bool:
    return word.tag.startswith("補助記号") or word.text in (*_PAUSES, *_BRACKETS, ")", "]", "''", ".", "?", "!")


def _top_down(heads: Sequence[int]) -> list[int]:
    order = [node for node, head in enumerate(heads) if head < 0]
    for node in order:
        order += [child for child, head in enumerate(heads) if head == node]
    return order


def _spans(heads: Sequence[int], order: Sequence[int], marks: Flags) -> tuple[dict[int, int], dict[int, int]]:
    """The first and the last word under each word, leaving marks aside."""
    low = {node: node for node in np.flatnonzero(~marks).tolist()}
    high = dict(low)
    for node in reversed(order[1:]):
        if node in low and heads[node] in low:
            low[heads[node]], high[heads[node]] = min(low[heads[node]], low[node]), max(high[heads[node]], high[node])
    return low, high


def prunings(language: str, words: Sequence[Word], label: dict[str, Any], barriers: Singles) -> Flags | None:
    """Price x word: the best subtree at each price. None if the teacher gave no tree."""
    if label["heads"].count(-1) != 1:
        return None
    attach = attachments.english if language == "en" else attachments.japanese
    heads, sureness, other_roots = attach(words, label)
    required = [own > _SURELY_NEEDED for own in sureness]
    if len(order := _top_down(heads)) != len(words):
        return None
    marks = np.array([is_mark(word) for word in words])
    low, high = _spans(heads, order, marks)
    for node in low if language == "en" else ():
        # What the guards will not let go alone stays, or they would refuse every shorter compression too.
        before, after = low[node], high[node] + 2
        if before and after <= len(words) and not marks[before - 1 : after].any():
            required[node] |= bool(barriers[path_steps([before - 1, after - 1], len(words))[1]])
    worth = np.where(marks[:, None], 0, np.array(label["keep"])[:, None] - PRICES[language])
    for node in reversed(order[1:]):
        # A compound is cut only where the teacher would cut it at any length.
        required[node] |= label["relations"][node] == "inner" and label["keep"][node] > 0 and not marks[node]
        worth[heads[node]] += worth[node] if required[node] else np.maximum(worth[node], 0)
    kept = np.zeros(worth.shape, np.bool_)
    clause = other_roots[0] if other_roots else order[0]
    rerooted = worth[clause] - _REROOTING_PRICE > worth[order[0]]
    kept[order[0]] = ~rerooted
    for node in order[1:]:
        kept[node] = kept[heads[node]] & (required[node] | (worth[node] > 0))
        if node == clause:
            kept[node] |= rerooted
        elif heads[node] == clause and label["relations"][node] == "mark":
            kept[node] &= ~rerooted
    if language == "en":
        _punctuate(kept, words, marks, heads, label["relations"], low, high)
    _close_brackets(kept, words, marks)
    return kept.T


def _punctuate(
    kept: Flags,
    words: Sequence[Word],
    marks: Flags,
    heads: Sequence[int],
    relations: Sequence[str],
    low: dict[int, int],
    high: dict[int, int],
) -> None:
    """A comma stays with the phrase that it sets off. Parsers attach punctuation too loosely to rely on."""
    content = list(low)
    open_pause = np.ones(kept.shape[1], np.bool_)
    for index, word in enumerate(words):
        if not marks[index]:
            open_pause &= ~kept[index]
        elif word.text in _PAUSES:
            left = max((node for node in content if node < index), default=index)
            right = min((node for node in content if node > index), default=index)
            owners = [node for node in content if low[node] == right and 0 <= heads[node] < node]
            owners = [node for node in owners if relations[node] not in ("obl", "obj", "xcomp")]
            for node in (
                node for node in content if high[node] == left and relations[node].partition(":")[0] not in _CORE
            ):
                if heads[node] > node or (words[low[node] - 1].text in _PAUSES and relations[node] != "conj"):
                    owners.append(node)
            needed = (kept[owners] & kept[[heads[node] for node in owners]]).any(0) | (kept[left] & kept[right])
            kept[index] = needed & ~open_pause & kept[[node for node in content if node > index]].any(0)
            open_pause |= kept[index]
        else:
            kept[index] = word.text in ".?!"


def _close_brackets(kept: Flags, words: Sequence[Word], marks: Flags) -> None:
    """Marks stay around kept words, unless those are all that is kept."""
    waiting: list[int] = []
    for index, word in enumerate(words):
        if waiting and word.text == _BRACKETS[words[waiting[-1]].text]:
            opening = waiting.pop()
            inside = kept[opening:index][~marks[opening:index]].sum(0)
            speaker = any(own.text.lower() in attachments.SPEAKERS for own in words[opening:index])
            kept[opening] = kept[index] = (inside > 0) & (speaker | (inside < kept[~marks].sum(0)))
        elif word.text in _BRACKETS:
            waiting.append(index)
