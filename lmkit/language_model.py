"""A language model as users hold it: loading, saving and querying."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corpora.articles import in_batches
from corpora.files import PathLike, reading_versioned, whole_output, write_versioned
from corpora.kernels import Bytes, Flags, Floats, Ids, Ints, Singles, bounds_of
from corpora.numbering import as_bytes, hash_lines, spell
from corpora.parallel import map_processes, map_threads
from corpora.reading import Tokenisation
from corpora.reporting import InputError, notes
from lmkit import queries
from lmkit.arrays import BackoffModel
from lmkit.formats import probing
from lmkit.formats.arpa_reader import read_arpa
from lmkit.formats.arpa_writer import write_arpa
from lmkit.formats.probing_writer import build_image

SIDECAR_VERSION = 1
KENLM_ORDERS = range(2, 7)
_ARPA_ENDINGS = tuple(f"{kind}{packing}" for kind in (".arpa", ".lm") for packing in ("", ".gz", ".bz2", ".xz", ".zst"))
_BINARY_ENDINGS = (".binary", ".bin", ".klm")
_BATCH_CHARACTERS = 1 << 18


class Scores(NamedTuple):
    """The scores of some lines. Their words, with each sentence's </s>, lie end to end."""

    totals: Floats  # for each line
    log_probs: Singles  # for each word
    ngram_lengths: Bytes
    unknown: Flags
    sizes: Ints  # words scored in each line


@dataclass(frozen=True)
class Perplexity:
    """`tokens` counts words and </s>, but not <s>. Unknown words are scored as <unk>, or left out of both sums."""

    perplexity: float
    perplexity_without_oov: float
    tokens: int
    oov: int
    log10_probability: float

    @classmethod
    def of(cls, batches: Iterable[Scores]) -> "Perplexity":
        tokens = oov = 0
        total = unknown_total = 0.0
        for scores in batches:
            tokens, oov = tokens + len(scores.unknown), oov + int(scores.unknown.sum())
            total += float(scores.totals.sum())
            unknown_total += float(scores.log_probs[scores.unknown].sum(dtype=np.float64))
        if not tokens:
            raise InputError("there is no text to measure; give at least one line")
        return cls(10 ** (-total / tokens), 10 ** ((unknown_total - total) / (tokens - oov)), tokens, oov, total)


def is_arpa_name(path: PathLike) -> bool:
    """Whether a model of this name is ARPA text. Refuses a name that says neither format."""
    name = os.fspath(path).lower()
    if not name.endswith(_ARPA_ENDINGS + _BINARY_ENDINGS):
        raise InputError(f"{path}: the name does not say the format; end it in .arpa, .arpa.gz or .binary")
    return name.endswith(_ARPA_ENDINGS)


def _sidecar(path: PathLike) -> Path:
    return Path(f"{path}.lmkit.json")


class LanguageModel:
    """A back-off n-gram model. Scores are log10 probabilities.

    If it has a `tokenisation`, queries take raw text, and a line's score is the sum over its sentences. Set that
    to None to query such a model with tokenised text.
    """

    def __init__(self, stored: BackoffModel | probing.Image, tokenisation: Tokenisation | None = None) -> None:
        self._stored = stored
        self.tokenisation = tokenisation

    @cached_property
    def image(self) -> probing.Image:
        return build_image(self._stored) if isinstance(self._stored, BackoffModel) else self._stored

    @cached_property
    def markers(self) -> tuple[int, int]:
        """The ids of <s> and </s>."""
        begin, end = self.word_ids(["<s>", "</s>"]).tolist()
        return begin, end

    @property
    def counts(self) -> list[int]:
        """The number of n-grams of each order."""
        if isinstance(self._stored, BackoffModel):
            levels = self._stored.levels
            return [len(level.ngrams) - (0 if level.implied is None else int(level.implied.sum())) for level in levels]
        return self._stored.counts

    @property
    def order(self) -> int:
        return len(self._stored.levels if isinstance(self._stored, BackoffModel) else self._stored.counts)

    def __reduce__(self) -> tuple[type["LanguageModel"], tuple[object, ...]]:
        return LanguageModel, (self._stored, self.tokenisation)

    def __repr__(self) -> str:
        return f"<LanguageModel of order {self.order}, {sum(self.counts):,} n-grams>"

    def __contains__(self, word: str) -> bool:
        return bool(self.word_ids([word])[0])

    def word_ids(self, words: Sequence[str]) -> Ids:
        """0 stands for an unknown word."""
        spellings = spell(words)
        if spellings.count(b"\n") > len(words):
            spellings = spell([word.replace("\n", " ") for word in words])
        return probing.word_ids(self.image.cells, self.image.tables, hash_lines(spellings))

    def score(self, sentence: str, bos: bool = True, eos: bool = True) -> float:
        if self.tokenisation:
            return float(self._score_one(sentence, bos, eos).totals[0])
        image, (begin, end) = self.image, self.markers
        text = (sentence.replace("\n", " ") + "\n").encode()
        return queries.total_score(image.cells, image.tables, text, begin if bos else -1, end if eos else -1)

    def full_scores(self, sentence: str, bos: bool = True, eos: bool = True) -> Iterator[tuple[float, int, bool]]:
        """For each word and </s>: its log10 probability, the length of the n-gram used, and whether it is unknown."""
        scores = self._score_one(sentence, bos, eos)
        return zip(scores.log_probs.tolist(), scores.ngram_lengths.tolist(), scores.unknown.tolist(), strict=True)

    def score_batch(self, lines: Iterable[str], bos: bool = True, eos: bool = True) -> Floats:
        return np.concatenate([np.empty(0), *(scores.totals for scores in self._score_all(lines, bos, eos))])

    def perplexity(self, text: str | Iterable[str]) -> float:
        """Of one sentence or of many, with unknown words counted."""
        return self.evaluate([text] if isinstance(text, str) else text).perplexity

    def evaluate(self, lines: Iterable[str]) -> Perplexity:
        """A blank line is an empty sentence in tokenised text, as in KenLM, and nothing in raw text."""
        return Perplexity.of(self._score_all(filter(str.strip, lines) if self.tokenisation else lines, True, True))

    def score_tokenised(self, text: bytes, sentences: Ints | None = None, bos: bool = True, eos: bool = True) -> Scores:
        """Score what `tokenised` gives: one sentence a line, and how many of those make each line of the result."""
        image, (begin, end) = self.image, self.markers
        scores = Scores(
            *queries.score_text(image.cells, image.tables, as_bytes(text), begin if bos else -1, end if eos else -1)
        )
        if sentences is None:
            return scores
        firsts = bounds_of(sentences)[:-1]
        return scores._replace(
            totals=np.add.reduceat(scores.totals, firsts), sizes=np.add.reduceat(scores.sizes, firsts)
        )

    def _score_one(self, line: str, bos: bool, eos: bool) -> Scores:
        return self.score_tokenised(*tokenised(self.tokenisation, [line]), bos, eos)

    def _score_all(self, lines: Iterable[str], bos: bool, eos: bool) -> Iterator[Scores]:
        job, batches = partial(tokenised, self.tokenisation), in_batches(lines, _BATCH_CHARACTERS)
        self.markers  # noqa: B018  (builds the image before threads ask for it)
        if self.tokenisation:
            return (self.score_tokenised(*text, bos, eos) for text in map_processes(job, batches))
        return map_threads(lambda batch: self.score_tokenised(*job(batch), bos, eos), batches)

    def save(self, path: PathLike) -> None:
        """Write ARPA text (.arpa, .arpa.gz) or KenLM's probing binary (.binary), as the name says."""
        with whole_output(path) as draft:
            if not is_arpa_name(path):
                draft.write_bytes(self.image.content)
            elif isinstance(self._stored, BackoffModel):
                write_arpa(self._stored, draft)
            else:
                raise InputError(
                    f"{path}: a probing binary holds hashes of its n-grams, not their words, so it cannot become "
                    "ARPA; build the model again as .arpa"
                )
        if self.tokenisation:
            write_versioned(_sidecar(path), SIDECAR_VERSION, asdict(self.tokenisation))
        else:
            _sidecar(path).unlink(missing_ok=True)
        if self.order not in KENLM_ORDERS:
            notes.warning("a stock KenLM loads only orders 2 to 6, so it will not load %s; lmkit will", path)


def tokenised(tokenisation: Tokenisation | None, lines: list[str]) -> tuple[bytes, Ints | None]:
    """Lines as tokenised sentences and, for raw text, the number of sentences in each."""
    if tokenisation is None:
        return spell([line.replace("\n", " ") for line in lines]), None
    by_line = [sentences or [""] for sentences in tokenisation.lines(lines)]
    return spell([s for sentences in by_line for s in sentences]), np.array(list(map(len, by_line)), np.int64)


def load(path: PathLike) -> LanguageModel:
    """Open an ARPA file, compressed or not, or map a probing binary."""
    tokenisation = None
    if _sidecar(path).exists():
        with reading_versioned(_sidecar(path), SIDECAR_VERSION) as stored:
            tokenisation = Tokenisation(stored["language"], stored["dictionary"], stored["unit"])
    binary = os.path.isfile(path) and probing.is_binary(path)
    if not binary and os.path.isfile(path) and os.fspath(path).endswith(_BINARY_ENDINGS):
        raise InputError(f"{path}: damaged, or not a KenLM binary (it lacks the header); copy or build it again")
    model = LanguageModel(probing.open_image(path) if binary else read_arpa(path), tokenisation)
    if binary and not any(model.markers):
        raise InputError(f"{path}: the binary is damaged (it has neither <s> nor </s>); copy or build it again")
    return model
