"""Compressing pairs' sources and scoring the results."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from compressor.compressing import Compressor, compress_tokens, settings_from
from compressor.examples import Examples, main_language
from compressor.metrics import Evaluation, Judged, summarise
from compressor.search import Method, Settings
from compressor.training import fit, untrained
from corpora.pairs import Pair
from corpora.reporting import InputError, track


def judge(method: Method, examples: Examples, settings: Settings, reference_length: bool = False) -> list[Judged]:
    """With `reference_length`, each reference is compared with a compression of exactly its own length."""
    ceilings = None
    if reference_length:
        rows = [(index, n) for index, own in enumerate(examples.alignments) for n in range(len(own))]
        examples = Examples(
            [examples.pairs[i]._replace(references=[examples.pairs[i].references[n]]) for i, n in rows],
            examples.tokens.select([index for index, _ in rows]),
            [[examples.alignments[index][n]] for index, n in rows],
        )
        ceilings = np.maximum(examples.reference_sizes().astype(np.int64), 1)
        settings = replace(settings, limit=replace(settings.limit, exact=True))
    results = compress_tokens(method, examples.tokens, settings, ceilings)
    judged = []
    for words, pair, own, result in zip(
        examples.tokens.by_text(), examples.pairs, examples.alignments, results, strict=True
    ):
        references = [
            [words[index] for index in alignment.kept]
            if alignment.pure
            else method.folder.tokenisation.analyse([text], False, settings.tokenized).by_text()[0]
            for text, alignment in zip(pair.references, own, strict=True)
        ]
        judged.append(Judged(words, result.kept, [alignment.kept for alignment in own], references))
    return judged


def fold_indices(size: int, folds: int) -> list[tuple[list[int], list[int]]]:
    """For each fold, the training and the test indices. Folds are consecutive blocks."""
    if not 2 <= folds <= size:
        raise InputError(f"{folds} folds cannot be made of {size} pairs; choose from 2 to the number of pairs")
    fold_of = np.arange(size) * folds // size
    return [(np.flatnonzero(fold_of != n).tolist(), np.flatnonzero(fold_of == n).tolist()) for n in range(folds)]


def _set_up(
    compressor: Compressor, pairs: Sequence[Pair], reference_length: bool, settings: Settings
) -> tuple[Method, Examples]:
    if reference_length and settings.limit.is_set:
        raise InputError("give the references' length or a limit, not both")
    language = compressor.language or (main_language(pairs) if pairs else "en")
    if language is None:
        raise InputError(f"{pairs[0].place}: these pairs are neither Japanese nor English; name a model")
    method = compressor.method(language)
    examples = Examples.of(pairs, method.folder.tokenisation, settings.tokenized)
    examples.report_impure("count by their nearest words")
    return method, examples


def evaluate(
    compressor: Compressor, pairs: Sequence[Pair], reference_length: bool = False, **options: Any
) -> Evaluation:
    """The options are those of `Compressor.compress`."""
    settings = settings_from(**options)
    method, examples = _set_up(compressor, pairs, reference_length, settings)
    return summarise(method.weights.method, judge(method, examples, settings, reference_length))


def cross_validate(
    compressor: Compressor,
    pairs: Sequence[Pair],
    folds: int = 5,
    method: str | None = None,
    reference_length: bool = False,
    **options: Any,
) -> Evaluation:
    """Score each fold with weights trained from scratch on the others, over the compressor's language models."""
    settings = settings_from(**options)
    loaded, examples = _set_up(compressor, pairs, reference_length, settings)
    start = replace(untrained(loaded.folder, method or loaded.weights.method), words=loaded.words)
    judged = []
    for training, test in track(fold_indices(len(pairs), folds), "folds"):
        judged += judge(fit(start, examples.select(training)), examples.select(test), settings, reference_length)
    return summarise(start.weights.method, judged)
