"""What the shipped network learns from: real pairs, and compressions made from the teacher's labels."""

from collections.abc import Container, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
import orjson
from scipy.special import expit

from compressor.batch import Batch
from compressor.examples import Examples
from compressor.guards import guards_for
from compressor.learned.attributes import own_attributes
from compressor.learned.network import INPUTS, OWN_LENGTH
from compressor.recipes import sources
from compressor.recipes.attachments import attach, bonds
from compressor.recipes.pruning import NATURAL_PRICE, prunings
from corpora.kernels import Flags, Ints, Singles
from corpora.parallel import map_processes
from corpora.tokens import Tokens
from lmkit.scorers import path_steps

RELATIONS = 128
_CHUNK = 1000
# A word is in as many thirds of these choices as its chance is nearest to.
_THRESHOLDS = np.log([[0.2], [1.0], [5.0]])


class Lesson(NamedTuple):
    """A sentence, with compressions for when the length is free and for when it is given."""

    attributes: Ints  # word x input
    free: Sequence[Flags] | Flags
    sized: Sequence[Flags] | Flags
    like_pairs: Singles | None = None  # each word's chance of being kept in the style of the real pairs
    taught: Singles | None = None  # for each word: its `attachments.bonds`, its relation, and its chance with an editor
    is_lead: bool | None = None

    def targets(self, random: np.random.Generator) -> list[tuple[float, Flags]]:
        """Some compressions, each with the rate that asks for it. Rates are blurred, as limits are only ceilings."""
        sized = [self.sized[index] for index in random.permutation(len(self.sized))[:3]]
        rated = [(float(np.clip(kept.mean() + random.normal(0, 0.04), 0.05, 1)), kept) for kept in sized]
        return [(OWN_LENGTH, kept) for kept in self.free] + rated


def _inputs(tokens: Tokens) -> Iterator[Ints]:
    attributes = own_attributes(tokens.words)[:, INPUTS][tokens.ids]
    return (attributes[first:stop] for first, stop in tokens.text_spans)


def _with_commas(words: Sequence[str], kept: Flags) -> Flags:
    """Google's references drop every comma. One that stands between two kept words is put back."""
    for index in range(1, len(words) - 1):
        kept[index] |= words[index] in (",", "--", ":", ";", "-") and kept[index - 1] and kept[index + 1]
    return kept


def from_google(sentences: Sequence[sources.Tagged]) -> list[Lesson]:
    """The pairs teach headlines, and how to meet a given length."""
    analysed = _inputs(sources.analyse("en", [" ".join(sentence.words) for sentence in sentences]))
    return [
        Lesson(attributes, [], [_with_commas(words, np.array(keep))], np.array(keep, np.float32))
        for (words, _, keep), attributes in zip(sentences, analysed, strict=True)
        if len(words) <= 70
    ]


def from_examples(examples: Examples, free: bool = True) -> list[Lesson]:
    """Without `free`, the pairs teach only how to meet a given length."""
    lessons = []
    for attributes, alignments in zip(_inputs(examples.tokens), examples.alignments, strict=True):
        kept = [np.isin(np.arange(len(attributes)), alignment.kept) for alignment in alignments]
        lessons.append(Lesson(attributes, kept if free else [], kept))
    return lessons


def from_labels(language: str, path: Path, leads: Container[str] | None = None) -> list[Lesson]:
    """Pruned trees that pass the guards. With `leads`, they also teach which sentences lead an article."""
    lines = path.read_bytes().splitlines()
    chunks = (lines[start : start + _CHUNK] for start in range(0, len(lines), _CHUNK))
    return [lesson for own in map_processes(partial(_from_lines, language, leads), chunks) for lesson in own]


def _from_lines(language: str, leads: Container[str] | None, lines: Sequence[bytes]) -> list[Lesson]:
    labels = [orjson.loads(line) for line in lines]
    batch = Batch(sources.analyse(language, [label["text"] for label in labels]), language)
    all_barriers, tokens, lessons = guards_for(batch, (), True).barriers(), batch.tokens, []
    for sentence, (label, attributes) in enumerate(zip(labels, _inputs(tokens), strict=True)):
        words = [tokens.words[index] for index in tokens.ids[slice(*tokens.text_spans[sentence])].tolist()]
        barriers = all_barriers[batch.pair_bounds[sentence] :]
        attached = attach(language, words, label)
        if attached is None or (options := prunings(language, words, label, attached, barriers)) is None:
            continue
        pruned = list(options) if label["sureness"] > 0.4 else []
        if language == "ja":
            free = np.array(label["like_pairs"]) > _THRESHOLDS
            sized = _passing([*pruned, *free], barriers)
        else:  # Google's pairs are too terse to set the style
            free, sized = _passing(pruned[NATURAL_PRICE:][:1], barriers), _passing(pruned, barriers)
        relations = [crc32(name.encode()) % RELATIONS for name in label["relations"]]
        taught = np.column_stack([bonds(language, words, label, attached), relations, expit(label["keep"])])
        like_pairs = expit(np.array(label["like_pairs"], np.float32))
        is_lead = None if leads is None else label["text"] in leads
        lessons.append(Lesson(attributes, free, sized, like_pairs, taught.astype(np.float32), is_lead))
    return lessons


def _passing(options: Sequence[Flags], barriers: Singles) -> Flags:
    """The distinct ones that the guards allow."""
    distinct = {kept.tobytes(): np.flatnonzero(kept) for kept in options}.items()
    allowed = [key for key, own in distinct if len(own) > 3 and not barriers[path_steps(own, len(key))].any()]
    return np.array([np.frombuffer(key, np.bool_) for key in allowed])
