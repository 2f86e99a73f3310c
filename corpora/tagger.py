"""An English part-of-speech tagger: a greedy averaged perceptron over hashed features."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from corpora.files import reading_arrays, write_arrays
from corpora.kernels import Ints, Number, Singles, bounds_of, inline, kernel
from corpora.reporting import track
from corpora.tokens import WordTable

SHIPPED = Path(__file__).parent / "models" / "english-tagger.npz"
VERSION = 1
_ROW_BITS = 17

_WORD, _SHAPE, _END1, _END2, _END3, _END4, _START1, _START3, _TAG, _NONE = range(10)
# A feature joins two (attribute, offset from the word) parts. Tags are known only to the left.
_FEATURES = np.array(
    [(attribute, 0, _NONE, 0) for attribute in (_NONE, _WORD, _SHAPE, _END1, _END2, _END3, _END4, _START1, _START3)]
    + [(_WORD, offset, _NONE, 0) for offset in (-2, -1, 1, 2)]
    + [(_END3, -1, _NONE, 0), (_END3, 1, _NONE, 0), (_END2, 1, _END2, 0), (_WORD, 0, _SHAPE, 0)]
    + [(_SHAPE, -1, _SHAPE, 0), (_SHAPE, 1, _SHAPE, 0), (_WORD, 0, _WORD, 1), (_WORD, 0, _WORD, -1)]
    + [(_TAG, -1, _NONE, 0), (_TAG, -1, _TAG, -2), (_TAG, -1, _WORD, 0), (_TAG, -1, _END2, 0), (_TAG, -1, _WORD, 1)]
)


def word_shape(word: str) -> str:
    """Xx for Tokyo, d.d for 3.5."""
    classes = "".join("X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word[:24])
    return re.sub(r"(.)\1+", r"\1", classes)


def _describe(word: str) -> list[int]:
    plain = re.sub(r"\d", "0", word.lower())
    parts = plain, word_shape(word), plain[-1:], plain[-2:], plain[-3:], plain[-4:], plain[:1], plain[:3]
    return [crc32(part.encode()) for part in parts]


_attributes = WordTable(_describe, _TAG)


@inline
def _part(attributes: Ints, ids: Ints, tags: Ints, attribute: Number, position: Number) -> Number:
    if attribute == _NONE or not 0 <= position < len(ids):
        return -1
    return tags[position] if attribute == _TAG else attributes[ids[position], attribute]


@kernel
def _tag_word(
    attributes: Ints, ids: Ints, tags: Ints, position: int, weights: NDArray[Any], rows: Ints, scores: Singles
) -> int:
    """The best tag at one position of a sentence. Leaves the features' rows of `weights` in `rows`."""
    for feature in range(len(_FEATURES)):
        first = _part(attributes, ids, tags, _FEATURES[feature, 0], position + _FEATURES[feature, 1])
        second = _part(attributes, ids, tags, _FEATURES[feature, 2], position + _FEATURES[feature, 3])
        mixed = ((first * 64 + feature) * 0x2545F4914F6CDD1D + second) * 0x5851F42D4C957F2D
        rows[feature] = (mixed >> (64 - _ROW_BITS)) & ((1 << _ROW_BITS) - 1)
    scores[:] = 0
    for row in rows:
        for tag in range(len(scores)):
            scores[tag] += weights[row, tag]
    return int(scores.argmax())


@kernel
def _tag(attributes: Ints, ids: Ints, bounds: Ints, weights: NDArray[Any]) -> Ints:
    tags = np.empty(len(ids), np.int64)
    rows, scores = np.empty(len(_FEATURES), np.int64), np.empty(weights.shape[1], np.float32)
    for sentence in range(len(bounds) - 1):
        words, chosen = ids[bounds[sentence] : bounds[sentence + 1]], tags[bounds[sentence] : bounds[sentence + 1]]
        for position in range(len(words)):
            chosen[position] = _tag_word(attributes, words, chosen, position, weights, rows, scores)
    return tags


@kernel
def _learn(
    attributes: Ints,
    ids: Ints,
    bounds: Ints,
    gold: Ints,
    order: Ints,
    weights: Singles,
    average: Singles,
    left: Singles,
) -> None:
    """One pass. An update enters the average by the share of training, left[step], that is still to come."""
    rows, scores = np.empty(len(_FEATURES), np.int64), np.empty(weights.shape[1], np.float32)
    for step, sentence in enumerate(order):
        words = ids[bounds[sentence] : bounds[sentence + 1]]
        chosen = np.empty(len(words), np.int64)
        for position in range(len(words)):
            chosen[position] = _tag_word(attributes, words, chosen, position, weights, rows, scores)
            right = gold[bounds[sentence] + position]
            scores[right] -= 8  # a margin: narrow wins are trained on too
            rival = scores.argmax()
            if rival != right:
                for row in rows:
                    weights[row, right] += 1
                    weights[row, rival] -= 1
                    average[row, right] += left[step]
                    average[row, rival] -= left[step]


@dataclass(frozen=True)
class Tagger:
    tags: list[str]
    weights: NDArray[np.int8]  # feature row x tag

    @classmethod
    def load(cls, path: Path = SHIPPED) -> Tagger:
        with reading_arrays(path, VERSION) as stored:
            return cls(stored["tags"].tolist(), stored["weights"])

    def save(self, path: Path = SHIPPED) -> None:
        write_arrays(path, VERSION, tags=self.tags, weights=self.weights)

    def tag(self, spellings: Sequence[str], ids: Ints, bounds: Ints) -> Ints:
        """An index into `tags` for each token. `ids` index `spellings`, and `bounds` divide them into sentences."""
        return _tag(_attributes(spellings), ids, bounds, self.weights)

    @classmethod
    def train(cls, sentences: Sequence[tuple[Sequence[str], Sequence[str]]], passes: int = 6) -> Tagger:
        """Learn from (words, tags) pairs."""
        spellings, ids = np.unique(np.array([w for words, _ in sentences for w in words], object), return_inverse=True)
        names, gold = np.unique([tag for _, tags in sentences for tag in tags], return_inverse=True)
        bounds = bounds_of([len(words) for words, _ in sentences])
        attributes = _attributes(spellings.tolist())
        weights, average = np.zeros((2, 1 << _ROW_BITS, len(names)), np.float32)
        random = np.random.default_rng(0)
        for left in track(np.linspace(1, 0, passes * len(sentences), dtype=np.float32).reshape(passes, -1), "tagger"):
            _learn(attributes, ids, bounds, gold, random.permutation(len(sentences)), weights, average, left)
        return cls(names.tolist(), np.clip(np.round(average), -127, 127).astype(np.int8))
