"""English sentences and Penn-style tokens."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np

from corpora.folding import analysed_folded
from corpora.kernels import bounds_of
from corpora.numbering import Numbering
from corpora.tagger import Tagger
from corpora.tokens import Tokens, Word

_TITLES = (
    "Mr Mrs Ms Messrs Dr Prof Sen Sens Rep Reps Gov Gen Lt Col Maj Sgt Capt Cpl Pvt Pfc Spc Cmdr Adm Det Insp Supt "
    "Brig Govs Drs Rev Hon Pres Sec Atty St Mt Ft vs v"
).split()
_ABBREVIATIONS = (
    "Inc Corp Co Ltd Bros Jr Sr Dept Univ Ave Blvd Rd etc approx Ph.D Jan Feb Aug Sept Sep Oct Nov Dec Ala Ariz Calif "
    "Colo Conn Fla Ga Ind Kan Ky Md Mich Minn Mo Mont Neb Nev Okla Tenn Va Vt Wis Wyo"
).split()
_LETTER = r"[\w\u0300-\u036f\xad]"
_CLITIC = rf"['’](?i:s|re|ve|ll|d|m)(?!{_LETTER})"
_NOT = rf"(?i:n['’]t)(?!{_LETTER})"
_DOTTED = rf"(?:(?:[A-Za-z]\.){{2,}}|(?:{'|'.join(map(re.escape, _TITLES + _ABBREVIATIONS))})\.)"
_TOKEN = re.compile(
    rf"""(?!cannot)[A-Za-z]+(?=[ ,])
      | (?:https?://|www\.)[^\s<>"“”]*[\w/] | [\w.+-]{{1,64}}@\w[\w.-]*\w | [@\#]\w+ | -[LR][RSC]B-
      | (?:[A-Za-z]++[-/])*+ {_DOTTED} (?:[-/]{_DOTTED} | -\w+)*
      | (?:Mass|Miss|Ill|Pa|La|Wash|Ore|Ark|Del)\.(?=\ ?[,)]|\ [a-z])
      | (?:Nos?|Mar|Apr|Jun|Jul|Rs|Fig|Vol|Prop)\.(?=\ ?\d) | (?<!['’])[A-Z]\.(?=\ [\w,])
      | [A-Za-z]+?(?={_NOT}) | {_NOT} | {_CLITIC} | [Cc]an(?=not\b) | ['’]\d\ds\b
      | (?: (?<![\w.%)-])[-+−]?\.?(?=\d) | (?<![\w.%)-])[-−](?=[$£€]\d) [$£€] )?
        {_LETTER}+ (?: (?: [-‐‑&/] | \.(?=[a-z\d]) | (?<=\d)[,:–](?=\d) | (?!{_CLITIC})['’] ) {_LETTER}+ )*
      | `` | '' | \.{{2,}} | -{{2,}} | [!?]+ | \#+ | [^\s\x00-\x1f\u200b\ufeff]""",
    re.VERBOSE,
)
_SPREAD = np.uint64(0x9E3779B97F4A7C15)  # odd, so that multiplying by it keeps numbers distinct
_SPACED = re.compile(r"\S+")
_PENN_SPELLING = {"“": "``", "”": "''", "‘": "`", "’": "'", "…": "...", "—": "--", "–": "--"} | {
    f"-{side}{kind}B-": marks[side == "R"]
    for side in "LR"
    for kind, marks in zip("RSC", ["()", "[]", "{}"], strict=True)
}
_CLOSERS = frozenset(["''", "'", ")", "]"])
_OPENERS = frozenset(["``", "`", "(", "["])
_NEVER_LAST = frozenset(f"{title}." for title in [*_TITLES, "e.g", "i.e"])
_SENTENCE_OPENERS = frozenset(
    "The A An He She It They We I You But And This That These Those There In His Her Their However If When Its Our "
    "Some Many Most Both As At On For While After Although Since Yet What Meanwhile Instead".split()
)


def _penn_words(line: str, spans: list[tuple[int, int]]) -> list[str]:
    words = [line[start:end] for start, end in spans]
    quoted = False
    for index, word in enumerate(words):
        if word.isalnum():
            continue
        if word in ('"', "'"):
            start, end = spans[index]
            free_before = start == 0 or line[start - 1].isspace() or line[start - 1] in '([—–-"“'
            free_after = end == len(line) or line[end].isspace()
            if word == "'":
                word = "`" if free_before and not free_after else "'"
            elif free_before and free_after:
                word = "''" if quoted else "``"
            else:
                word = "``" if free_before else "''"
        word = words[index] = _PENN_SPELLING.get(word) or word.replace("’", "'")
        if word in ("``", "''"):
            quoted = word == "``"
    return words


def _sentence_ends(words: list[str], split: bool) -> Iterator[tuple[int, int]]:
    """For each sentence, the index of its last word before any closing marks, and the index after those."""
    depth = 0
    closed = len(words) - 1 - words[::-1].index(")") if ")" in words else 0
    for index, word in enumerate(words):
        if word[-1] not in ".!?()":
            continue
        depth = max(0, depth + (word == "(" and index < closed) - (word == ")"))
        if word in "()":
            continue
        end = index + 1
        while end < len(words) and words[end] in _CLOSERS:
            end += 1
        if end == len(words):
            yield index, end
            return
        following = words[end + 1] if words[end] in _OPENERS and end + 1 < len(words) else words[end]
        if not split or depth > words[index:end].count(")") or word.rpartition("-")[2] in _NEVER_LAST:
            continue
        if word[0] in ".!?" and not word.startswith(".."):
            named = word == "!" and words[index - 1] in ("Yahoo", "Jeopardy")
            # Before a small letter, a dot after a short word is more likely an unlisted abbreviation's.
            plain_stop = word == "." and following[0].isalpha() and len(words[index - 1]) > 3
            if (following[0].isupper() or following[0].isdigit() or plain_stop) and not named:
                yield index, end
        elif following in _SENTENCE_OPENERS:
            yield index, end
    yield len(words) - 1, len(words)


def tokenise(line: str, split: bool, tokenized: bool) -> Iterator[tuple[list[str], list[tuple[int, int]]]]:
    """The words of each sentence, and their spans in the line."""
    all_spans = [match.span() for match in (_SPACED if tokenized else _TOKEN).finditer(line)]
    all_words = _penn_words(line, all_spans)
    start = 0
    for last, end in _sentence_ends(all_words, split) if all_words else ():
        words, spans = all_words[start:end], all_spans[start:end]
        if not tokenized and all_words[last].endswith(".") and all_words[last][0].isalpha():
            # An abbreviation's dot also ends the sentence, and must outlive the word if that is deleted.
            left, right = all_spans[last]
            words.insert(last - start + 1, ".")
            spans[last - start : last - start + 1] = [(left, right - 1), (right - 1, right)]
        yield words, spans
        start = end


class EnglishAnalyser:
    language = "en"
    dictionary = "penn"

    @cached_property
    def tagger(self) -> Tagger:
        return Tagger.load()

    def analyse(
        self, texts: Sequence[str], *, split: bool = True, tokenized: bool = False, brief: bool = False
    ) -> Tokens:
        analyse = partial(self._analyse, split=split, tokenized=tokenized)
        return analyse(texts) if tokenized else analysed_folded(analyse, texts)

    def _analyse(self, texts: Sequence[str], split: bool, tokenized: bool) -> Tokens:
        flat_words: list[str] = []
        flat_spans: list[tuple[int, int]] = []
        lengths: list[int] = []
        shifts, counts = [], []
        for text in texts:
            offset, before = 0, len(lengths)
            for line in text.split("\n") if split else [text]:
                for words, spans in tokenise(line, split, tokenized):
                    flat_words += words
                    flat_spans += spans
                    lengths.append(len(words))
                    shifts.append(offset)
                offset += len(line) + 1
            counts.append(len(lengths) - before)
        bounds = bounds_of(lengths)
        numbers = {word: number for number, word in enumerate(dict.fromkeys(flat_words))}
        spellings, tag_names = list(numbers), self.tagger.tags
        spelling_ids = np.fromiter(map(numbers.__getitem__, flat_words), np.int64, len(flat_words))
        tags = self.tagger.tag(spellings, spelling_ids, bounds)
        ids, firsts = Numbering().of_hashes((spelling_ids * len(tag_names) + tags).astype(np.uint64) * _SPREAD)
        distinct = [Word(flat_words[first], tag_names[tags[first]]) for first in firsts.tolist()]
        shift = np.repeat(np.array(shifts, np.int64), lengths)
        starts, ends = (np.array([span[side] for span in flat_spans], np.int64) + shift for side in (0, 1))
        return Tokens(texts, distinct, ids.astype(np.int64), starts, ends, bounds, bounds_of(counts))
