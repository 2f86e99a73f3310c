"""From text to a language model."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, TypeAlias

from corpora.articles import ArticleMode, in_batches, open_corpus, read_articles
from corpora.exclusion import Exclusion
from corpora.files import Block, PathLike, is_piped, source_name
from corpora.numbering import NumberedText, number_words
from corpora.parallel import map_threads
from corpora.reading import CorpusReport, Tokenisation, map_articles
from corpora.reporting import InputError, notes, track
from corpora.tokens import Unit
from lmkit.counting import count_ngrams
from lmkit.kneser_ney import estimate
from lmkit.language_model import LanguageModel
from lmkit.stream import TokenStream, join_texts, without_markers

Corpus: TypeAlias = PathLike | Iterable[PathLike] | Iterable[Sequence[str]]
HIGHEST_ORDER = 255  # one byte in a binary's header

_FILE_NAME = re.compile(r"-|.*\.(txt|text|tok|jsonl?|gz|bz2|xz|zst)|[\w.~:-]*[/\\][\w./\\-]*", re.ASCII)


def build(
    corpus: Corpus,
    order: int = 3,
    *,
    language: str | None = None,
    unit: Unit = "word",
    prune: Sequence[int] = (),
    exclude: PathLike | Sequence[PathLike] = (),
    articles: ArticleMode | None = None,
) -> LanguageModel:
    """Estimate an interpolated modified Kneser-Ney model.

    `corpus` is a path, a list of paths, or an iterable of sentences (strings, or lists of words). Without
    `language` it must be tokenised, one sentence a line. `prune` gives, from unigrams up, the count at or below
    which an n-gram is left out; its last value holds for the higher orders. `exclude` names files of test sentences.
    """
    thresholds = pruning_thresholds(prune, order)
    if unit != "word" and not (unit == "pos" and language):
        raise InputError("the unit is word or pos, and pos needs a language to tag with; add --language")
    tokenisation = Tokenisation.of(language, unit) if language else None
    exclusion = Exclusion.read(exclude)
    paths, sentences = _paths_or_sentences(corpus)
    report = CorpusReport()
    if tokenisation or exclusion:
        job = tokenisation.numbered if tokenisation else _number_texts
        stream = join_texts(map_articles(job, chain(read_articles(paths, articles), sentences), exclusion, report))
    else:
        stream = join_texts(map_threads(_number_block, track(_tokenised_blocks(paths, sentences), "blocks")))
    require_sentences(stream, paths)
    if report.articles:
        report.announce(exclusion)
    if not tokenisation and len(stream.spellings) > 40 * stream.vocabulary_size:
        notes.warning("the words are very long; if the text is not tokenised, add --language")
    return model_of(stream, thresholds, tokenisation)


def model_of(stream: TokenStream, thresholds: Sequence[int], tokenisation: Tokenisation | None) -> LanguageModel:
    """The model whose order is the number of pruning thresholds."""
    arrays = estimate(stream.spellings, count_ngrams(stream, len(thresholds)), thresholds)
    return LanguageModel(arrays, tokenisation)


def require_sentences(stream: TokenStream, paths: Sequence[PathLike]) -> None:
    if not len(stream.ids):
        named = ", ".join(map(source_name, paths)) or "the corpus"
        raise InputError(f"{named}: no sentences to build from; give a corpus with text that is not excluded")


def pruning_thresholds(prune: Sequence[int], order: int) -> list[int]:
    if not 1 <= order <= HIGHEST_ORDER:
        raise InputError(f"the order is {order}; choose one from 1 to {HIGHEST_ORDER}")
    given = list(prune) or [0]
    if len(given) > order or given != sorted(given) or given[0] < 0:
        raise InputError(f"pruning takes at most {order} counts, from 0 up and never falling, such as 0,1")
    return given + given[-1:] * (order - len(given))


def _paths_or_sentences(corpus: Corpus) -> tuple[list[PathLike], Iterable[str]]:
    if isinstance(corpus, str | os.PathLike):
        return [corpus], ()
    rest: Iterator[Any] = iter(corpus)
    opening = list(islice(rest, 100))
    names = [item for item in opening if isinstance(item, os.PathLike) or _names_a_file(item)]
    if names and all(item in names or (isinstance(item, str) and item.split() == [item]) for item in opening):
        certain = len(names) == len(opening) or any(os.path.isfile(name) or is_piped(name) for name in names)
        if certain:
            return [*opening, *rest], ()
    return [], (item.rstrip("\n") if isinstance(item, str) else " ".join(item) for item in chain(opening, rest))


def _names_a_file(item: object) -> bool:
    return isinstance(item, str) and (os.path.exists(item) or bool(_FILE_NAME.fullmatch(item)))


def _tokenised_blocks(paths: Sequence[PathLike], sentences: Iterable[str]) -> Iterator[Block]:
    for file in open_corpus(paths):
        yield from map(Block.of, in_batches(file.articles(), 1 << 22)) if file.layout == "json" else file.blocks
    yield from map(Block.of, in_batches(sentences, 1 << 22))


def _number_texts(texts: list[str]) -> NumberedText:
    return _number_block(Block.of(texts))


def _number_block(block: Block) -> NumberedText:
    text, stray = without_markers(number_words(block.data))
    if stray is not None:
        place = block.place(stray) if block.source else repr(block.lines()[stray][:60])
        raise InputError(f"{place}: <s> or </s> inside a sentence; remove it, or start a new line there")
    return text
