"""The compressor as users hold it: any text in, one result for each line out."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from compressor.baselines import BASELINES
from compressor.batch import Batch
from compressor.folder import Folder
from compressor.learned.model import Learned
from compressor.limits import Limit
from compressor.paper import DEFAULT_RATE, PAPER_METHODS
from compressor.results import Compression
from compressor.search import RESCORED_PATHS, Method, Settings
from compressor.word_models import WordModel, misfit_note, scorer_of
from corpora.articles import in_batches
from corpora.files import PathLike
from corpora.kernels import Ints
from corpora.languages import detect_language
from corpora.parallel import map_processes
from corpora.reporting import InputError, notes
from corpora.tokens import Tokens
from lmkit import Scorer
from lmkit.neural import CausalScorer

METHODS = ("learned", *PAPER_METHODS, *BASELINES)
# The search takes time as the cube of a sentence's length, and memory as the square of a line's.
MOST_SENTENCE_WORDS = 300
MOST_LINE_WORDS = 2000
MOST_LINE_CHARACTERS = 20_000
MOST_ALTERNATIVES = 1000
BATCH_CHARACTERS = 1 << 17
_BATCH_PAIRS = 1 << 21


class Compressor:
    """Shortens lines of text. Make one with `load`."""

    def __init__(self, folder: Folder | None, method: str | None, scorer: Scorer | None, rescored: int) -> None:
        if method is not None and method not in METHODS:
            raise InputError(f"no method is called {method!r}; choose from {', '.join(METHODS)}")
        self._folder, self._method_name, self._scorer = folder, method, scorer
        self._methods: dict[str, Method] = {}
        self._scorer_checked, self._rescored = False, checked_count(rescored, "the number rescored")
        self.language = folder.tokenisation.language if folder else None
        if self.language:
            self.method(self.language)

    @classmethod
    def load(
        cls,
        model: PathLike | None = None,
        method: str | None = None,
        lm: WordModel | None = None,
        rescored: int = RESCORED_PATHS,
    ) -> Compressor:
        """`model` is "ja", "en" or a folder; with none, each line's language picks a shipped one.

        `lm` takes the place of the model's word bigrams. If it has a longer context, it rescores the `rescored` best.
        """
        return cls(None if model is None else Folder(model), method, None if lm is None else scorer_of(lm), rescored)

    def method(self, language: str) -> Method:
        if language not in self._methods:
            folder = self._folder or Folder.shipped(language)
            weights = folder.weights(self._method_name or folder.default_method)
            self._methods[language] = Method(folder, weights, self._scorer or folder.words, self._rescored)
        return self._methods[language]

    def compress(self, text: str, rate: float | None = None, **options: Any) -> Compression:
        """Shorten one line. The options are those of `settings_from`."""
        return self.compress_lines([text], settings_from(rate, **options))[0]

    def compress_batch(self, texts: Iterable[str], rate: float | None = None, **options: Any) -> list[Compression]:
        """Shorten many lines, on all cores."""
        job = partial(self.compress_lines, settings=settings_from(rate, **options))
        return [result for results in self.map(job, in_batches(texts, BATCH_CHARACTERS)) for result in results]

    def map[T, R](
        self, job: Callable[[T], R], pieces: Iterable[T], is_urgent: Callable[[T], bool] = lambda piece: False
    ) -> Iterator[R]:
        """In worker processes, unless the word model has threads of its own, which a forked process would wait for."""
        return map(job, pieces) if isinstance(self._scorer, CausalScorer) else map_processes(job, pieces, is_urgent)

    def compress_lines(self, texts: Sequence[str], settings: Settings) -> list[Compression]:
        """Shorten a batch of lines in this process."""
        results: dict[int, Compression] = {}
        by_language: dict[str, list[int]] = {}
        for index, text in enumerate(texts):
            if len(text) > MOST_LINE_CHARACTERS:
                results[index] = _unchanged(text, settings, f"over {MOST_LINE_CHARACTERS:,} characters; split the line")
            elif language := self.language or detect_language(text):
                by_language.setdefault(language, []).append(index)
            else:
                reason = "neither Japanese nor English; if it is, say so with --model" if text.strip() else None
                results[index] = _unchanged(text, settings, reason)
        for language, indices in by_language.items():
            method = self.method(language)
            tokens = method.folder.tokenisation.analyse(
                [texts[index] for index in indices], tokenized=settings.tokenized
            )
            self._check_scorer(tokens, method.folder)
            results.update(zip(indices, compress_tokens(method, tokens, settings), strict=True))
        return [results[index] for index in range(len(texts))]

    def _check_scorer(self, tokens: Tokens, folder: Folder) -> None:
        if self._scorer and not self._scorer_checked and len(tokens.ids):
            self._scorer_checked = True
            if note := misfit_note(self._scorer, tokens, folder.tokenisation):
                notes.warning("the language model %s", note)


def checked_count(count: int, name: str) -> int:
    if not 1 <= count <= MOST_ALTERNATIVES:
        raise InputError(f"{name} is {count}; choose from 1 to {MOST_ALTERNATIVES:,}")
    return count


def settings_from(
    rate: float | None = None,
    *,
    words: int | None = None,
    chars: int | None = None,
    exact: bool = False,
    keep: str | Sequence[str] = (),
    guards: bool = True,
    tokenized: bool = False,
    nbest: int = 1,
    explain: bool = False,
) -> Settings:
    kept = [keep] if isinstance(keep, str) else keep
    return Settings(Limit(rate, words, chars, exact), kept, guards, tokenized, checked_count(nbest, "nbest"), explain)


def compress_tokens(
    method: Method, tokens: Tokens, settings: Settings, ceilings: Ints | None = None
) -> list[Compression]:
    """One result for each text. Empty texts and those too long to search come back as they are."""
    if not settings.limit.is_set and ceilings is None:
        if not isinstance(method.weights, Learned):
            settings = replace(settings, limit=replace(settings.limit, rate=DEFAULT_RATE))
        elif settings.limit.exact:
            raise InputError("an exact length needs a length; add a rate, or a number of words or characters")
    sizes = np.diff(tokens.bounds[tokens.text_bounds])
    usable = (sizes > 0) & (sizes <= MOST_LINE_WORDS)
    owners = np.repeat(np.arange(len(sizes)), np.diff(tokens.text_bounds))
    usable[owners[tokens.lengths > MOST_SENTENCE_WORDS]] = False
    too_long = f"over {MOST_SENTENCE_WORDS} words in a sentence or {MOST_LINE_WORDS:,} in the line; split it"
    results = {
        index: _unchanged(tokens.texts[index], settings, too_long if sizes[index] else None)
        for index in np.flatnonzero(~usable).tolist()
    }
    for indices in _in_parts(np.flatnonzero(usable), np.bincount(owners, tokens.lengths**2 / 2, len(sizes))):
        batch = Batch(
            tokens if len(indices) == len(sizes) else tokens.select(indices), method.folder.tokenisation.language
        )
        found = method.search(batch, settings, None if ceilings is None else ceilings[indices])
        results.update(zip(indices.tolist(), found, strict=True))
    return [results[index] for index in range(len(sizes))]


def _in_parts(indices: Ints, pair_counts: Any) -> Iterator[Ints]:
    parts = np.cumsum(pair_counts[indices]) // _BATCH_PAIRS
    return (part for part in np.split(indices, np.flatnonzero(np.diff(parts)) + 1) if len(part))


def _unchanged(text: str, settings: Settings, reason: str | None) -> Compression:
    spans = [match.span() for match in re.finditer(r"\S+", text)]
    limit = settings.limit
    size = len(text.strip()) if limit.chars else len(spans)
    fits = not spans or (limit.rate in (None, 1) and bool(limit.ceilings(np.array([size]))[0] == size))
    starts, ends = [start for start, _ in spans], [end for _, end in spans]
    return Compression(text, text, starts, ends, list(range(len(spans))), 0.0, fits, reason and f"unchanged: {reason}")
