"""What the learned scores know about each token: its own forms, and its place in phrases, clauses and brackets."""

import re
import unicodedata
from zlib import crc32

import numpy as np

from compressor.batch import Batch
from compressor.guards.brackets import bracket_pairs, depths
from compressor.guards.rules import WordClasses
from corpora.kernels import Floats, Ints, bounds_of
from corpora.tagger import word_shape
from corpora.tokens import Word, WordTable

OWN = ("word", "tag", "form", "ending", "start", "shape", "class", "function")
AROUND = (
    *("depth", "rarity", "position", "to_end", "repeated", "place", "phrase_end", "phrase_head", "phrase_size"),
    *("previous_end", "next_end", "next_head", "clause_end", "clause_head", "clause", "clauses_left", "last_head"),
)
COLUMNS = {name: column for column, name in enumerate((*OWN, *AROUND, "phrase", "none"))}

_FUNCTION_TAGS = ("助詞", "助動詞", "補助記号", "IN", "TO", "DT", "CC", "MD", "W", "POS", "PRP", "RP")
_SCRIPTS = [("[ぁ-ゖ]+", "h"), ("[ァ-ヺー]+", "k"), ("[一-鿿々]", "K")]


def plain_form(word: Word) -> str:
    return re.sub(r"\d+", "0", unicodedata.normalize("NFKC", word.text).lower())


def _is_function(word: Word) -> bool:
    return word.tag.startswith(_FUNCTION_TAGS) or not word.tag[0].isalpha()


def _describe(word: Word) -> list[int]:
    plain, shape = plain_form(word), word_shape(word.text)
    if word.tag.isascii():
        form, ending, start, group = plain.rpartition("-")[2][-2:], plain[-3:], plain[:4], word.tag[:2]
    else:
        form, ending, start, group = word.tag[:2] + word.inflection, plain[-1], plain[0], word.tag[:2]
        shape = plain[:4]
        for script, letter in [("[a-z]+", "a"), *_SCRIPTS]:
            shape = re.sub(script, letter, shape)
    function = plain if _is_function(word) else word.tag + word.inflection[:3]
    values = plain, word.tag, form, ending, start, shape, group, function
    return [crc32(f"{name} {value}".encode()) for name, value in zip(OWN, values, strict=True)]


own_attributes = WordTable(_describe, len(OWN))
_classes = WordClasses(
    {
        "function": _is_function,
        "comma": lambda word: word.text in ("、", ",", "，", ";", "--", ":"),
        "mark": lambda word: word.tag.startswith("補助記号") or not word.tag[0].isalpha(),
        "joins": lambda word: word.text in ("・", "＝", "=", "-", ".", "「", "『", "(", "（"),
        "leans": lambda word: word.tag.endswith("非自立可能"),
        "opens": lambda word: word.tag.startswith(("IN", "TO", "CC", "W", "MD", "VBD", "VBZ", "VBP", "VBG")),
    }
)


def token_attributes(batch: Batch, word_weights: Floats) -> Ints:
    """Column x token. Values are labels: only their equality means anything."""
    tokens, index, before = batch.tokens, batch.index, batch.before
    own, kind = own_attributes(tokens.words).T.take(tokens.ids, axis=1), _classes(batch)
    word, function = own[0], own[COLUMNS["function"]]
    if batch.language == "ja":
        opens = before(kind["function"] & ~kind["joins"]) & (~kind["function"] | kind["joins"]) & ~kind["leans"]
    else:
        opens = kind["opens"] | before(kind["comma"])
    first, last = batch.run_start(opens), batch.run_end(batch.after(opens))
    last_content, last_word = batch.run_start(~kind["function"] & ~kind["leans"]), batch.run_start(~kind["mark"])
    head = word[last_content[last]]
    # The particle that ends a Japanese phrase does the work of the word that starts an English one.
    marker = function[last_word[last]] + kind["comma"][last] if batch.language == "ja" else function[first]
    following, clause_end = np.minimum(last + 1, batch.last), batch.run_end(kind["comma"])
    commas, phrases = bounds_of(kind["comma"])[:-1], np.cumsum(opens | (index == batch.first))
    openings, closings, kinds = bracket_pairs(batch).T
    bracket = np.zeros(len(index), np.int64)
    bracket[openings] = kinds
    depth = depths(openings, closings, len(index))
    _, earliest, same, times = np.unique(word + (batch.sentence_of << 32), True, True, True)
    around = {
        "depth": np.minimum(depth, 2) * (1 + 3 * bracket[batch.run_start(bracket > 0)]),
        "rarity": (word_weights / 1.5).astype(np.int64),
        "position": 8 * (index - batch.first) // (batch.last - batch.first + 1),
        "to_end": np.minimum(phrases[batch.last] - phrases, 7),
        "repeated": (times[same] > 1) * (1 + (earliest[same] == index)),
        "place": 4 * np.minimum(index - first, 3) + np.clip(last_content[last] - index, -1, 2),
        "phrase_end": marker,
        "phrase_head": head,
        "phrase_size": np.minimum(last - first, 8),
        "previous_end": np.where(first > batch.first, marker[first - 1], 0),
        "next_end": marker[following],
        "next_head": head[following],
        "clause_end": function[last_word[clause_end]],
        "clause_head": word[last_content[clause_end]],
        "clause": np.minimum(commas - commas[batch.first], 3),
        "clauses_left": np.minimum(commas[batch.last] - commas, 3),
        "last_head": head[batch.last],
    }
    return np.stack([*own, *(around[name] for name in AROUND), phrases, np.zeros_like(index)])
