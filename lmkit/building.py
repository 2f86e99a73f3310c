"""From text to a language model."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

from corpora.articles import ArticleMode, in_batches, open_corpus, read_articles
from corpora.exclusion import Exclusion
from corpora.files import BLOCK_BYTES, Block, PathLike, is_piped, is_url, read_blocks, source_name
from corpora.numbering import NumberedText
from corpora.parallel import active_cluster, map_anywhere, map_threads
from corpora.reading import CorpusReport, Tokenisation, map_articles
from corpora.reporting import InputError, notes, track
from corpora.tokens import Unit
from lmkit.arrays import HIGHEST_ORDER
from lmkit.cluster_counting import count_on_cluster
from lmkit.counting import count_ngrams
from lmkit.counts import Counts
from lmkit.estimation import Estimator, estimate
from lmkit.language_model import LanguageModel
from lmkit.resources import resources, resources_among
from lmkit.smoothing import Smoothing, smoothings_from
from lmkit.stream import LineRules, TokenStream, join_texts
from lmkit.vocabulary import Vocabulary, read_words

type Corpus = PathLike | Iterable[PathLike] | Iterable[Sequence[str]]
DEFAULT_ORDER = 3

_FILE_NAME = re.compile(r"-|.*\.(txt|text|tok|jsonl?|gz|bz2|xz|zst)|[\w.~:-]*[/\\][\w./\\-]*", re.ASCII)


def build(
    corpus: Corpus | Counts,
    order: int | None = None,
    *,
    smoothing: str | Sequence[str | Smoothing] = "kneser-ney",
    interpolate: bool | None = None,
    constant: float | None = None,
    prune: Sequence[int] = (),
    vocab: PathLike | Iterable[str] | None = None,
    top: int | None = None,
    closed: bool = False,
    unk: str = "<unk>",
    **options: Any,
) -> LanguageModel:
    """Estimate a model from what `count` takes, with its options, or from counts.

    `smoothing` and `prune` go from unigrams up, and their last value holds for the higher orders. `prune` gives the
    count at or below which an n-gram is left out. Words outside `vocab`, or outside the `top` commonest, count as
    `unk`; a `closed` model has no such word, and leaves their n-grams out.
    """
    if order is None:
        order = len(corpus.orders) if isinstance(corpus, Counts) else DEFAULT_ORDER
    cutoffs = pruning_thresholds(prune, order)
    estimator = Estimator(smoothings_from(smoothing, order, interpolate, constant), cutoffs, closed)
    with resources_among(options):
        if isinstance(corpus, Counts):
            counts = _for_building(corpus, order, **options).under(vocabulary_from(vocab, top, unk))
        else:
            counts = count(corpus, order, vocab=vocab, top=top, unk=unk, **options)
        return LanguageModel(estimate(counts.spellings, counts.orders, estimator), counts.tokenisation)


def _for_building(
    counts: Counts,
    order: int,
    language: str | None = None,
    unit: Unit = "word",
    exclude: Any = (),
    articles: Any = None,
) -> Counts:
    if len(counts.orders) < order:
        raise InputError(f"the counts go up to order {len(counts.orders)}; give that order, or count again")
    if exclude or articles:
        raise InputError("counts have no articles to leave out or split; give those options when counting")
    return Counts(counts.spellings, counts.orders[:order], _tokenisation(language, unit) or counts.tokenisation)


def count(
    corpus: Corpus,
    order: int | None = None,
    *,
    language: str | None = None,
    unit: Unit = "word",
    exclude: PathLike | Sequence[PathLike] = (),
    articles: ArticleMode | None = None,
    vocab: PathLike | Iterable[str] | None = None,
    top: int | None = None,
    unk: str = "<unk>",
    **limits: Any,
) -> Counts:
    """Count the n-grams of every order up to this one.

    `corpus` is a path, a list of paths, or an iterable of sentences (strings, or lists of words). Without
    `language` it must be tokenised, one sentence a line. `exclude` names files of test sentences. The other
    options are those of `resources`.
    """
    order = DEFAULT_ORDER if order is None else order
    check_order(order)
    paths, sentences = _paths_or_sentences(corpus)
    report = CorpusReport()
    with resources(**limits):
        tokenisation, vocabulary = _tokenisation(language, unit), vocabulary_from(vocab, top, unk)
        exclusion = Exclusion.read(exclude)
        if tokenisation or exclusion:
            job = tokenisation.numbered if tokenisation else _number_texts
            texts = map_articles(job, chain(read_articles(paths, articles), sentences), exclusion, report)
        else:
            texts = map_anywhere(LineRules().number, track(_tokenised_blocks(paths, sentences), "blocks"), map_threads)
        stream = join_texts(texts, vocabulary)
        require_sentences(len(stream.ids), paths)
        if report.articles:
            report.announce(exclusion)
        if not tokenisation and len(stream.spellings) > 40 * stream.vocabulary_size:
            notes.warning("the words are very long; if the text is not tokenised, add --language")
        return _counted(stream, order, tokenisation)


def _counted(stream: TokenStream, order: int, tokenisation: Tokenisation | None) -> Counts:
    counter = partial(count_on_cluster, cluster) if (cluster := active_cluster.get()) else count_ngrams
    return Counts(stream.spellings, counter(stream.ids, stream.vocabulary_size, order), tokenisation)


def count_lines(path: PathLike, order: int, rules: LineRules, vocabulary: Vocabulary) -> Counts:
    """Count a file as other toolkits read one: every line is a tokenised sentence, whatever it looks like."""
    check_order(order)
    stream = join_texts(map_threads(rules.number, track(read_blocks(path), "blocks")), vocabulary)
    require_sentences(len(stream.ids), [path])
    return _counted(stream, order, None)


def _tokenisation(language: str | None, unit: Unit) -> Tokenisation | None:
    if unit != "word" and not (unit == "pos" and language):
        raise InputError("the unit is word or pos, and pos needs a language to tag with; add --language")
    return Tokenisation.of(language, unit) if language else None


def vocabulary_from(vocab: PathLike | Iterable[str] | None, top: int | None, unk: str) -> Vocabulary:
    return Vocabulary(None if vocab is None else read_words(vocab), top, unk)


def model_of(stream: TokenStream, thresholds: Sequence[int], tokenisation: Tokenisation) -> LanguageModel:
    """The Kneser-Ney model whose order is the number of pruning thresholds."""
    counts, estimator = _counted(stream, len(thresholds), None), Estimator([Smoothing()] * len(thresholds), thresholds)
    return LanguageModel(estimate(counts.spellings, counts.orders, estimator), tokenisation)


def require_sentences(tokens: int, paths: Sequence[PathLike]) -> None:
    if not tokens:
        named = ", ".join(map(source_name, paths)) or "the corpus"
        raise InputError(f"{named}: no sentences to build from; give a corpus with text that is not excluded")


def check_order(order: int) -> None:
    if not 1 <= order <= HIGHEST_ORDER:
        raise InputError(f"the order is {order}; choose one from 1 to {HIGHEST_ORDER}")


def pruning_thresholds(prune: Sequence[int], order: int) -> list[int]:
    check_order(order)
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
    return isinstance(item, str) and (os.path.exists(item) or is_url(item) or bool(_FILE_NAME.fullmatch(item)))


def _tokenised_blocks(paths: Sequence[PathLike], sentences: Iterable[str]) -> Iterator[Block]:
    for file in open_corpus(paths):
        yield from map(Block.of, in_batches(file.articles(), BLOCK_BYTES)) if file.has_records else file.blocks
    yield from map(Block.of, in_batches(sentences, BLOCK_BYTES))


def _number_texts(texts: list[str]) -> NumberedText:
    return LineRules().number(Block.of(texts))
