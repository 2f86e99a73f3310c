"""The data folder's files, in the forms that training takes."""

import random
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np

from corpora.articles import in_batches, read_articles
from corpora.english import tokenise
from corpora.exclusion import Exclusion
from corpora.files import parse_record, read_lines
from corpora.languages import analyser_for
from corpora.pairs import Pair, align, read_pairs
from corpora.phrase_trees import read_trees
from corpora.tokens import Tokens, Word
from corpora.treebanks import Tree, read_conllu

# The first pairs of google-train-cased and of extra-train choose settings, so no teacher learns from them.
TUNING_PAIRS = {"en": 1000, "ja": 200}
_BRACKET_TAGS = {"(": "-LRB-", ")": "-RRB-"}


class Tagged(NamedTuple):
    words: list[str]
    tags: list[str]
    keep: list[bool]


def analyse(language: str, texts: Sequence[str]) -> Tokens:
    """Every training text is one sentence, and the English ones are tokenised."""
    dictionary = "unidic-lite" if language == "ja" else None
    return analyser_for(language, dictionary).analyse(texts, split=False, tokenized=language == "en")


def words_of(language: str, texts: Sequence[str]) -> list[list[Word]]:
    return [[token.word for token in sentence] for sentence in analyse(language, texts).sentences()]


def _hyphen_groups(words: Sequence[str], tags: Sequence[str]) -> list[list[int]]:
    """The indices of the pieces of each word; treebanks split at hyphens and our tokeniser does not."""
    joins = [0 < i < len(words) - 1 and (words[i], tags[i]) == ("-", "HYPH") for i in range(len(words))]
    groups: list[list[int]] = []
    for index in range(len(words)):
        if index and (joins[index] or joins[index - 1]):
            groups[-1].append(index)
        else:
            groups.append([index])
    return groups


def google_cased(data: Path) -> list[Tagged]:
    return list(_read_google(data / "en/google-train-cased.jsonl.gz"))


def google_recased(data: Path, count: int | None = None) -> list[Tagged]:
    """The lower-cased pairs, made to look like real text by their tags."""
    sentences = list(islice(_read_google(data / "en/google-train-lower-200k.jsonl.gz"), count))
    names = sorted({w for s in google_cased(data) for w, tag in zip(s.words, s.tags, strict=True) if tag == "NNP"})
    spelling = {name.lower(): name for name in names if not name.islower()}
    chooser = random.Random(0)
    for words, tags, _ in sentences:
        for index, (word, tag) in enumerate(zip(words, tags, strict=True)):
            if word == "##":
                word = chooser.choice(["24-year-old"] if tag == "JJ" else ["2", "12", "25", "2.5", "300", "2011"])
            elif word == "<unk>":
                word = "".join(chooser.choice("bdgklmnrstv") + chooser.choice("aeiou") for _ in range(3))
            if tag.startswith("NNP") or index == (words[0] == "``") or word == "i":
                word = spelling.get(word, word.title())
            words[index] = word
    return sentences


def _read_google(path: Path) -> Iterator[Tagged]:
    for place, line in read_lines(path):
        record = parse_record(line, place)
        words, tags = record["text"].split(), [_BRACKET_TAGS.get(tag, tag) for tag in record["tags"].split()]
        if "keep" in record:
            keep = [flag == "1" for flag in record["keep"][0]]
        else:
            keep = np.isin(np.arange(len(words)), align(words, record["references"][0]).kept).tolist()
        if len(words) == len(tags) == len(keep) and any(keep):
            groups = _hyphen_groups(words, tags)
            yield Tagged(
                ["".join(words[i] for i in group) for group in groups],
                [tags[g[0]] if len(g) == 1 else "NNP" if tags[g[-1]] == "NNP" else "JJ" for g in groups],
                [any(keep[i] for i in group) for group in groups],
            )


def tagged_english(data: Path) -> list[tuple[list[str], list[str]]]:
    """The tagger's training sentences: EWT with hyphenated words split and whole, and news."""
    path = data / "en/ewt-train.conllu.gz"
    trees = [*read_conllu(path), *english_trees(path)]
    news = google_cased(data)[TUNING_PAIRS["en"] :] + google_recased(data, 40_000)
    lines = [" ".join(unit.replace(" ", "") for unit in tree.units) for tree in trees]
    spelled = [next(tokenise(line, split=False, tokenized=True))[0] for line in lines]
    return [(words, tree.tags) for words, tree in zip(spelled, trees, strict=True)] + [(s.words, s.tags) for s in news]


def english_trees(path: Path) -> Iterator[Tree]:
    for tree in read_conllu(path):
        groups = _hyphen_groups(tree.units, tree.tags)
        group_of = {index: number for number, group in enumerate(groups) for index in group} | {-1: -1}
        tops = [next(i for i in reversed(group) if tree.heads[i] not in group) for group in groups]
        yield Tree(
            ["".join(tree.units[i] for i in group).replace(" ", "") for group in groups],
            [group_of[tree.heads[top]] for top in tops],
            [tree.relations[top] for top in tops],
            [tree.tags[top] for top in tops],
        )


def japanese_trees(path: Path) -> Iterator[Tree]:
    """Trees over our words: a phrase's last word depends on its head phrase's last, and the others on the next."""
    phrase_trees = [Tree(t.phrases, t.heads, list(t.kinds), []) for t in read_trees([path]) if len(t.phrases) > 3]
    tokens = analyse("ja", ["".join(tree.units) for tree in phrase_trees])
    for tree, words in zip(phrase_trees, tokens.sentences(), strict=True):
        phrase_ends = np.cumsum([len(unit) for unit in tree.units])
        phrases = np.searchsorted(phrase_ends, [word.end for word in words]).tolist()
        last = {phrase: index for index, phrase in enumerate(phrases)} | {-1: -1}
        rightwards = all(phrase < head < len(tree.units) for phrase, head in enumerate(tree.heads[:-1]))
        if len(last) > len(tree.units) and rightwards and tree.heads[-1] == -1:
            inner = [last[phrase] != index for index, phrase in enumerate(phrases)]
            yield Tree(
                [word.word.text for word in words],
                [index + 1 if inner[index] else last[tree.heads[phrase]] for index, phrase in enumerate(phrases)],
                ["inner" if inner[index] else tree.relations[phrase] for index, phrase in enumerate(phrases)],
                [word.word.tag for word in words],
            )


def trees(data: Path, language: str, part: str = "train") -> list[Tree]:
    if language == "en":
        return list(english_trees(data / f"en/ewt-{part}.conllu.gz"))
    return list(japanese_trees(data / f"ja/wikipedia-{part}.knp.gz"))


def as_pairs(sentences: Sequence[Tagged]) -> list[Pair]:
    return [
        Pair(" ".join(words), [" ".join(word for word, kept in zip(words, keep, strict=True) if kept)])
        for words, _, keep in sentences
    ]


def main_pairs(data: Path, language: str) -> list[Pair]:
    """The real, cased pairs that are not test data. The tuning pairs come first."""
    return as_pairs(google_cased(data)) if language == "en" else read_pairs([data / "ja/extra-train.jsonl"])


def japanese_lines(data: Path) -> list[str]:
    """All the news but the articles of ja/leads, and a quarter of the encyclopedia, in a fixed shuffled order."""
    articles = [*_japanese_news(data), *islice(read_articles([data / "ja/kyoto-articles.jsonl.gz"]), 0, None, 4)]
    lines = [line for text in articles for line in text.split("\n")]
    random.Random(0).shuffle(lines)
    return lines


def _japanese_news(data: Path) -> list[str]:
    exclusion = Exclusion.read([data / "ja/leads.jsonl"])
    articles = read_articles([data / "ja/wikinews.jsonl.gz"])
    return [text for text in articles if exclusion and not exclusion.found_in(text)]


def written_spans(name: str, texts: Iterable[str]) -> dict[str, list[list[slice]]]:
    """Those of the texts that a language model compressed, and the stretches that each compression keeps."""
    rows = [line.split("\t") for _, line in read_lines(Path(__file__).with_name("written") / f"{name}.tsv")]
    by_checksum = {
        int(checksum, 16): [[slice(*map(int, span.split("-"))) for span in spans.split(",")] for spans in versions]
        for checksum, *versions in rows
    }
    return {text: versions for text in texts if (versions := by_checksum.get(crc32(text.encode())))}


def written_pairs(language: str, texts: Iterable[str]) -> list[Pair]:
    return [
        Pair(text, [" ".join(text[span] for span in spans) for spans in versions])
        for text, versions in written_spans(language, texts).items()
    ]


def unlabelled(data: Path, language: str) -> dict[str, bool]:
    """Whole news sentences in a fixed shuffled order, and whether each leads its article.

    en/news-3 and the articles of ja/leads stay unseen.
    """
    if language == "ja":
        articles = _japanese_news(data)
        articles += [text[:400] for text in islice(read_articles([data / "ja/kyoto-articles.jsonl.gz"]), 0, None, 8)]
        whole = re.compile(r".*[ぁ-ん]。")
    else:
        articles = [text[:1100] for text in read_articles([data / f"en/news-{part}.jsonl.gz" for part in range(3)])]
        whole = re.compile(r"(`` )?[A-Z][^|]* \.( '')?")
    return _sentences(data, language, articles, whole, range(8, 56 if language == "en" else 91))


def further_japanese(data: Path, taken: Container[str]) -> list[str]:
    """Of those not `taken`: news sentences that end on a noun, and then the encyclopedia's longer ones."""
    news = _sentences(data, "ja", _japanese_news(data), re.compile(r".*[^ぁ-ん]。"), range(12, 91))
    articles = read_articles([data / "ja/kyoto-articles.jsonl.gz"])
    others = _sentences(data, "ja", articles, re.compile(r".*[ぁ-ん]。"), range(26, 71))
    return [text for text in news | others if text not in taken]


def _sentences(
    data: Path, language: str, articles: Iterable[str], whole: re.Pattern[str], lengths: range
) -> dict[str, bool]:
    sentences: dict[str, bool] = {}
    for batch in in_batches(articles, 1 << 18):
        tokens = analyser_for(language, "unidic-lite" if language == "ja" else None).analyse(batch)
        owners = np.repeat(range(len(batch)), np.diff(tokens.text_bounds))
        for number, (owner, sentence) in enumerate(zip(owners, tokens.sentences(), strict=True)):
            spelled = "".join(batch[owner][token.start : token.end] for token in sentence)
            text = " ".join(token.word.text for token in sentence) if language == "en" else spelled
            if len(sentence) in lengths and whole.fullmatch(text):
                sentences[text] = bool(number == tokens.text_bounds[owner])
    held_out = {pair.text for pair in main_pairs(data, language)[: TUNING_PAIRS[language]]}
    texts = [text for text in sentences if text not in held_out]
    random.Random(0).shuffle(texts)
    return {text: sentences[text] for text in texts}
