"""A word's importance: its IDF times a weight for its position (equations 6 and 7 of Hirao et al.)."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from compressor.batch import Batch
from corpora.files import reading_arrays, write_arrays
from corpora.kernels import Floats, Hashes, Ids
from corpora.numbering import hash_lines, spell
from corpora.tokens import Word, WordTable

VERSION = 1
FUNCTION_WORD_WEIGHT = 0.01

_CONTENT_TAGS = (
    "名詞",
    "代名詞",
    "動詞",
    "形容詞",
    "形状詞",
    "副詞",
    "連体詞",
    "接続詞",
    "感動詞",
    "NN",
    "VB",
    "JJ",
    "RB",
    "CD",
)


def _is_content(word: Word) -> list[bool]:
    return [word.tag.startswith(_CONTENT_TAGS)]


_content = WordTable(_is_content, 1, np.bool_)


@dataclass(frozen=True)
class DocumentFrequencies:
    articles: int
    hashes: Hashes  # of the words, sorted
    counts: Ids

    @classmethod
    def load(cls, path: Path) -> DocumentFrequencies:
        with reading_arrays(path, VERSION) as stored:
            return cls(int(stored["articles"]), stored["hashes"], stored["counts"])

    def save(self, path: Path) -> None:
        # An unlisted word counts as seen once, so the many that were need no entry.
        listed = self.counts > 1
        write_arrays(path, VERSION, articles=self.articles, hashes=self.hashes[listed], counts=self.counts[listed])

    def word_weights(self, batch: Batch) -> Floats:
        """For each token, ln(articles / articles with the word) if it is a content word, or else a small constant."""
        hashes = hash_lines(spell(batch.words.labels))
        counts = np.ones(len(hashes))
        if len(self.hashes):
            rows = np.searchsorted(self.hashes, hashes) % len(self.hashes)
            counts = np.where(self.hashes[rows] == hashes, self.counts[rows], 1)
        weights = np.where(_content(batch.tokens.words)[:, 0], np.log(self.articles / counts), FUNCTION_WORD_WEIGHT)
        return weights[batch.tokens.ids]


def positions(batch: Batch) -> Floats:
    """For each token, the share of its sentence's characters that come before it."""
    starts, ends = batch.tokens.starts, batch.tokens.ends
    return (starts - starts[batch.first]) / (ends[batch.last] - starts[batch.first])


def gaussians(position: Floats, means: Floats, deviations: Floats) -> Floats:
    """Gaussian x token densities."""
    distance = (position - means[:, None]) / deviations[:, None]
    densities: Floats = np.exp(-0.5 * distance**2) / (np.sqrt(2 * np.pi) * deviations[:, None])
    return densities
