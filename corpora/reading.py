"""One pass over a corpus on all cores: leave out test articles, then analyse the rest."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from corpora.articles import in_batches
from corpora.exclusion import Exclusion
from corpora.languages import analyser_for
from corpora.numbering import NumberedText, number_lines, spell
from corpora.parallel import map_anywhere, map_processes
from corpora.reporting import notes, track
from corpora.tokens import Tokens, Unit

_BATCH_CHARACTERS = 1 << 18


@dataclass
class CorpusReport:
    articles: int = 0
    excluded_articles: int = 0
    test_sentences_found: set[int] = field(default_factory=set)

    def announce(self, exclusion: Exclusion | None) -> None:
        notes.info("read %s articles", f"{self.articles:,}")
        if exclusion:
            notes.info(
                "excluded %s articles; %s of %s test sentences were never found%s",
                f"{self.excluded_articles:,}",
                f"{exclusion.searched - len(self.test_sentences_found):,}",
                f"{exclusion.searched:,}",
                f"; {exclusion.too_short:,} more are too short to identify an article" if exclusion.too_short else "",
            )


@dataclass(frozen=True)
class _Excluding[R]:
    job: Callable[[list[str]], R]
    exclusion: Exclusion | None

    def __call__(self, articles: list[str]) -> tuple[R, CorpusReport]:
        found = [self.exclusion.found_in(article) if self.exclusion else set() for article in articles]
        kept = [article for article, sentences in zip(articles, found, strict=True) if not sentences]
        return self.job(kept), CorpusReport(len(articles), len(articles) - len(kept), set().union(*found))


def map_articles[R](
    job: Callable[[list[str]], R], articles: Iterable[str], exclusion: Exclusion | None, report: CorpusReport
) -> Iterator[R]:
    """Run a job on batches of the articles that hold no test sentence, and count into the report."""
    batches = in_batches(track(articles, "articles"), _BATCH_CHARACTERS)
    for result, counted in map_anywhere(_Excluding(job, exclusion), batches, map_processes):
        report.articles += counted.articles
        report.excluded_articles += counted.excluded_articles
        report.test_sentences_found |= counted.test_sentences_found
        yield result


@dataclass(frozen=True)
class Tokenisation:
    """How raw text becomes a model's words."""

    language: str
    dictionary: str
    unit: Unit = "word"

    @classmethod
    def of(cls, language: str, unit: Unit = "word", dictionary: str | None = None) -> Tokenisation:
        return cls(language, analyser_for(language, dictionary).dictionary, unit)

    def analyse(self, texts: list[str], split: bool = True, tokenized: bool = False, brief: bool = False) -> Tokens:
        return analyser_for(self.language, self.dictionary).analyse(
            texts, split=split, tokenized=tokenized, brief=brief
        )

    def numbered(self, texts: list[str]) -> NumberedText:
        return number_tokens(self.analyse(texts, brief=True), self.unit)

    def lines(self, texts: list[str]) -> list[list[str]]:
        """The sentences of each text, with spaces between the words."""
        tokens = self.analyse(texts, brief=True)
        flat = np.array(tokens.labels(self.unit), object)[tokens.ids].tolist()
        bounds, text_bounds = tokens.bounds.tolist(), tokens.text_bounds.tolist()
        lines = [" ".join(flat[bounds[index] : bounds[index + 1]]) for index in range(len(bounds) - 1)]
        return [lines[text_bounds[index] : text_bounds[index + 1]] for index in range(len(texts))]


def number_tokens(tokens: Tokens, unit: Unit) -> NumberedText:
    spellings, ids = number_lines(spell(tokens.labels(unit)))
    return NumberedText(spellings, ids[tokens.ids], tokens.lengths)
