"""What the shipped network learns from: real pairs, and compressions made from the teacher's labels."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from compressor.batch import Batch
from compressor.examples import Examples
from compressor.guards import guards_for
from compressor.learned.attributes import own_attributes
from compressor.learned.network import INPUTS, OWN_LENGTH
from compressor.recipes import sources
from compressor.recipes.attachments import bonds
from compressor.recipes.pruning import NATURAL_PRICE, prunings
from corpora.files import parse_record, read_lines
from corpora.kernels import Flags, Floats, Ints
from lmkit.scorers import path_steps

_CHUNK = 4000
LOW_RATE = 0.17


class Lesson(NamedTuple):
    """A sentence, with compressions for when the length is free and for when it is given."""

    attributes: Ints  # word x input
    free: Sequence[Flags]
    sized: Sequence[Flags]
    label: dict[str, Any] | None = None
    headline: Floats | None = None  # each word's chance of standing in the headline
    is_lead: bool | None = None
    bonds: Floats | None = None  # see `attachments.bonds`
    shortest: Flags | None = None  # the least that can stay, however low the rate
    encoded: Any = None  # see `encoders.word_states`

    def as_headline(self) -> Lesson:
        """Its choice of words becomes a headline's, and no longer says what to keep at a free length."""
        chances = 1 / (1 + np.exp(-np.array(self.label["keep"]))) if self.label else self.free[0].astype(np.float64)
        return self._replace(free=[], headline=chances)

    def targets(self, random: np.random.Generator) -> list[tuple[float, Flags]]:
        """Some compressions, each with the rate that asks for it. Rates are blurred, as limits are only ceilings."""
        sized = [self.sized[index] for index in random.permutation(len(self.sized))[:3]]
        rated = [(float(np.clip(kept.mean() + random.normal(0, 0.04), 0.05, 1)), kept) for kept in sized]
        if self.shortest is not None and self.shortest.mean() > LOW_RATE:
            rated.append((random.uniform(LOW_RATE, self.shortest.mean()), self.shortest))
        return [(OWN_LENGTH, kept) for kept in self.free] + rated


def _sentences(language: str, texts: Sequence[str]) -> Iterator[tuple[Batch, int, Ints]]:
    for start in range(0, len(texts), _CHUNK):
        batch = Batch(sources.analyse(language, texts[start : start + _CHUNK]), language)
        attributes = own_attributes(batch.tokens.words)[:, INPUTS][batch.tokens.ids]
        for sentence, (first, stop) in enumerate(batch.tokens.text_spans):
            yield batch, sentence, attributes[first:stop]


def from_texts(language: str, texts: Sequence[str]) -> list[Lesson]:
    """Bare sentences, for a network that copies another."""
    return [Lesson(attributes, [], []) for _, _, attributes in _sentences(language, texts)]


def _with_commas(words: Sequence[str], kept: Flags) -> Flags:
    """Google's references drop every comma. One that stands between two kept words is put back."""
    for index in range(1, len(words) - 1):
        kept[index] |= words[index] in (",", "--", ":", ";", "-") and kept[index - 1] and kept[index + 1]
    return kept


def from_google(sentences: Sequence[sources.Tagged]) -> list[Lesson]:
    analysed = _sentences("en", [" ".join(sentence.words) for sentence in sentences])
    lessons = []
    for (words, _, keep), (_, _, attributes) in zip(sentences, analysed, strict=True):
        if len(words) <= 70:
            kept = [_with_commas(words, np.array(keep))]
            lessons.append(Lesson(attributes, kept, kept))
    return lessons


def from_examples(examples: Examples, free: bool = True) -> list[Lesson]:
    """Without `free`, the pairs teach only how to meet a given length."""
    attributes = own_attributes(examples.tokens.words)[:, INPUTS][examples.tokens.ids]
    lessons = []
    for (first, stop), alignments in zip(examples.tokens.text_spans, examples.alignments, strict=True):
        kept = [np.isin(np.arange(stop - first), alignment.kept) for alignment in alignments]
        lessons.append(Lesson(attributes[first:stop], kept if free else [], kept))
    return lessons


def from_written(language: str, written: Mapping[str, Sequence[Sequence[slice]]]) -> list[Lesson]:
    """Of a sentence's compressions, the first has the natural length and the second is the shortest."""
    lessons = []
    for versions, (batch, sentence, attributes) in zip(
        written.values(), _sentences(language, list(written)), strict=True
    ):
        starts = batch.tokens.starts[slice(*batch.tokens.text_spans[sentence])]
        kept = [np.any([(s.start <= starts) & (starts < s.stop) for s in spans], 0) for spans in versions]
        lessons.append(Lesson(attributes, kept[:1], kept, shortest=kept[1] if len(kept) > 1 else None))
    return lessons


def from_labels(language: str, path: Path, like_pairs: bool) -> list[Lesson]:
    """Pruned trees that pass the guards.

    For sentences like those of the real pairs, the teacher's own choice of words is the one for a free length.
    """
    labels = [parse_record(line, place) for place, line in read_lines(path)]
    lessons = []
    barriers = np.empty(0, np.float32)
    for label, (batch, sentence, attributes) in zip(
        labels, _sentences(language, [x["text"] for x in labels]), strict=True
    ):
        if sentence == 0:
            barriers = guards_for(batch, (), True).barriers()
        words = [batch.tokens.words[index] for index in batch.tokens.ids[slice(*batch.tokens.text_spans[sentence])]]
        own_barriers = barriers[batch.pair_bounds[sentence] :]
        if len(words) != len(label["heads"]) or (options := prunings(language, words, label, own_barriers)) is None:
            continue
        distinct = {kept.tobytes(): kept for kept in options} if label["sureness"] > 0.4 else {}
        sized = {key: kept.copy() for key, kept in distinct.items() if _passes(kept, own_barriers)}
        if like_pairs:
            free = [_with_commas([word.text for word in words], np.array(label["keep"]) > 0)]
        else:
            free = [kept for key, kept in sized.items() if key == options[NATURAL_PRICE].tobytes()]
        lessons.append(Lesson(attributes, free, list(sized.values()), label, bonds=bonds(language, words, label)))
    return [lesson for lesson in lessons if lesson.free or lesson.sized]


def _passes(kept: Flags, barriers: Any) -> bool:
    return bool(kept.sum() > 3 and not barriers[path_steps(np.flatnonzero(kept), len(kept))].any())
