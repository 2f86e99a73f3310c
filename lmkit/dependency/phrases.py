"""What is known of each word, and of each phrase: its head word, its relation, its punctuation and more."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np

from corpora.japanese import BRACKETS
from corpora.kernels import Flags, Ints, bounds_of
from corpora.languages import analyser_for
from corpora.tokens import Tokens, Word, WordTable

DICTIONARY = "unidic-lite"
_SCRIPTS = [("[a-z]+", "a"), ("[ぁ-ゖ]+", "h"), ("[ァ-ヺー]+", "k"), ("[一-鿿々]+", "K")]
_ATTRIBUTIVE = crc32("連体形".encode()) + 1
_LABELS = ("word", "lemma", "tag", "class", "form", "shape", "first_char", "last_char", "role")
_FACTS = ("function", "particle", "mark", "leans", "verbal", "comma", "topic", "nesting", "number", "size", "points")


def _describe(word: Word) -> list[int]:
    text = unicodedata.normalize("NFKC", word.text).lower()
    plain = shape = re.sub(r"\d+", "0", text)
    for script, letter in _SCRIPTS:
        shape = re.sub(script, letter, shape)
    kind, function = word.tag.partition("-")[0], word.tag.startswith(("助詞", "助動詞"))
    # The final and the attributive form are spelled alike, and MeCab tells them apart by guessing.
    form = word.inflection.partition("-")[0].replace("終止形", "連体形")
    role = plain if function else "用言" + form if form else word.tag if "副詞" in word.tag else kind
    labels = plain, word.lemma or plain, word.tag, kind, form, shape[:3], plain[0], plain[-1], role
    return [
        *(crc32(label.encode()) + 1 for label in labels),
        function,
        kind == "助詞",
        kind in ("補助記号", "空白"),
        word.tag.endswith(("非自立可能", "助動詞語幹")),
        kind in ("動詞", "形容詞", "助動詞"),
        "、" in text or "," in text,
        text == "は" and function,
        sum(map(word.text.count, BRACKETS)) - sum(map(word.text.count, BRACKETS.values())) if not text.isalnum() else 0,
        int(text[:9]) if text.isascii() and text.isdigit() else 0,
        len(text),
        kind in ("接続詞", "代名詞") or text in ("この", "その", "同"),  # back to something said before
    ]


_word_table = WordTable(_describe, len(_LABELS + _FACTS))


def word_attributes(tokens: Tokens) -> dict[str, Ints]:
    return dict(zip(_LABELS + _FACTS, _word_table(tokens.words).T.take(tokens.ids, axis=1), strict=True))


def analyse(texts: Sequence[str], split: bool) -> Tokens:
    return analyser_for("ja", DICTIONARY).analyse(texts, split=split)


@dataclass(frozen=True)
class Phrases:
    tokens: Tokens
    words: dict[str, Ints]  # the tokens' attributes
    token_bounds: Ints  # of each phrase
    bounds: Ints  # of each sentence, in phrases

    @classmethod
    def given(cls, sentences: Sequence[Sequence[str]]) -> Phrases:
        """Sentences that are already divided. MeCab reads each whole, but may not join words across phrases."""
        shown = [[text if any(map(_is_visible, text)) else "〓" for text in phrases] for phrases in sentences]
        tokens = analyse([" ".join(phrases) for phrases in shown], split=False)
        offsets = bounds_of([len(text) + 1 for phrases in shown for text in phrases])
        bounds = bounds_of(list(map(len, shown)))
        starts = tokens.starts + np.repeat(offsets[bounds[:-1]], np.diff(tokens.bounds[tokens.text_bounds]))
        return cls(tokens, word_attributes(tokens), starts.searchsorted(offsets), bounds)

    def _last(self, marks: Flags, otherwise: Ints) -> Ints:
        """Each phrase's last marked token."""
        found = np.maximum.reduceat(np.where(marks, np.arange(len(marks)), -1), self.token_bounds[:-1])
        return np.where(found < 0, otherwise, found)

    @cached_property
    def head_tokens(self) -> Ints:
        """The last content word; one that may be an auxiliary counts only if there is no other."""
        content = self.words["function"] + self.words["mark"] == 0
        leaning = np.minimum.reduceat(np.where(content, np.arange(len(content)), len(content)), self.token_bounds[:-1])
        return self._last(
            content & (self.words["leans"] == 0), np.where(leaning < len(content), leaning, self.token_bounds[:-1])
        )

    @cached_property
    def attributes(self) -> dict[str, Ints]:
        words, first, last, head = self.words, self.token_bounds[:-1], self.token_bounds[1:] - 1, self.head_tokens
        end = self._last(words["mark"] == 0, last)
        before = np.maximum(end - 1, first)

        def total(name: str) -> Ints:
            return np.add.reduceat(words[name], first)

        # は follows a noun, and には, では and ては mean other things.
        relation = words["role"][end] + 3 * words["word"][before] * (
            words["particle"][before] * words["particle"][end] * (end > first)
        )
        comma, verbal = words["comma"][last], np.minimum(total("verbal"), 1)
        ending = np.where(
            np.arange(len(words["word"])) > np.repeat(head, np.diff(self.token_bounds)),
            words["lemma"] * (1 - words["mark"]),
            0,
        )
        return {
            **{name: words[name][head] for name in ("lemma", "tag", "class", "shape", "last_char")},
            "relation": relation,
            "link": 2 * relation + comma,
            "comma": comma,
            "mark": words["word"][last] * words["mark"][last],
            "end_tag": words["tag"][end] + 5 * words["form"][end],
            "ending": np.add.reduceat(ending, first),
            "verbal": verbal,
            "type": words["class"][head] * 4 + 2 * verbal + (words["form"][end] == _ATTRIBUTIVE),
            "first": words["word"][first],
            "first_tag": words["tag"][first],
            "modifier": words["lemma"][np.maximum(head - 1, first)] * (head > first),
            "topic": words["topic"][end],
            "nesting": total("nesting"),
            "number": np.maximum.reduceat(words["number"], first),
            "size": total("size"),
            "points": total("points"),
            "length": np.minimum(head - first, 4),
            "text": np.add.reduceat(words["word"] * (1 - words["mark"]), first),
        }


def _is_visible(character: str) -> bool:
    return character.isprintable() and character != " "
