"""New Japanese sentences made from parts of real ones, as there is too little news to show all a teacher knows."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence

from compressor.recipes.exercises import words_of
from corpora.tokens import Word

_SWAPPED_SHARE = 0.12


def _joints(words: Sequence[Word]) -> Iterator[tuple[tuple[str, ...], int]]:
    """The kind and the place of each break after a comma or a subject, outside brackets."""
    depth = 0
    for index, word in enumerate(words[1:-2], 1):
        before = words[index - 1]
        depth += (before.text in "「『(（") - (before.text in "」』)）")
        if not depth and word.text in "、はが" and words[index + 1].text != "、":
            is_particle = before.tag.startswith("助詞")
            yield (before.text if is_particle else before.tag, before.inflection, word.text), index + 1


def varied(texts: Sequence[str], count: int) -> list[str]:
    """Each starts as one text and ends as another, with a few nouns swapped for others of their kind."""
    sentences, chooser = words_of("ja", texts), random.Random(0)
    nouns: dict[str, list[Word]] = defaultdict(list)
    endings: dict[tuple[str, ...], list[list[Word]]] = defaultdict(list)
    beginnings = []
    for words in sentences:
        for word in words:
            if word.tag.startswith(("名詞-固有名詞", "名詞-普通名詞-一般", "名詞-普通名詞-サ変可能")):
                nouns[word.tag].append(word)
        for kind, place in _joints(words):
            beginnings.append((kind, words[:place]))
            endings[kind].append(words[place:])

    def swapped(word: Word) -> Word:
        return chooser.choice(nouns[word.tag]) if word.tag in nouns and chooser.random() < _SWAPPED_SHARE else word

    made: list[str] = []
    while len(made) < count:
        kind, beginning = chooser.choice(beginnings)
        if 15 <= len(words := beginning + chooser.choice(endings[kind])) <= 85:
            made.append("".join(swapped(word).text for word in words))
    return made
