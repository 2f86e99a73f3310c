"""Making a shipped model folder, and measuring its recipe on pairs that it has not seen."""

import copy
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar

from compressor.baselines import Baseline
from compressor.compressing import settings_from
from compressor.evaluation import fold_indices, judge
from compressor.examples import Examples
from compressor.folder import Folder
from compressor.learned.model import Learned
from compressor.metrics import Judged, summarise
from compressor.provenance import CORPUS, record_training
from compressor.recipes import lessons, sources
from compressor.recipes.encoders import word_states
from compressor.recipes.exporting import export
from compressor.recipes.lessons import Lesson
from compressor.recipes.revising import revised, trained_mentor
from compressor.recipes.student import Student
from compressor.recipes.students import new_student
from compressor.recipes.teacher import Exercise, Teacher, keep_lessons, report, tree_lessons, write_labels
from compressor.search import Method
from compressor.training import fit, untrained
from corpora.pairs import Pair, read_pairs
from corpora.reporting import notes

EDITED_NEWS = 45_000  # sentences that the editing teacher labels
COPIED_NEWS = 53_000  # the most sentences, besides the written ones, on which the network copies its mentor


def drawn(chooser: random.Random, *pools: tuple[Sequence[Lesson], int]) -> list[Lesson]:
    """So many lessons from each pool."""
    return [lesson for pool in pools for lesson in chooser.sample(*pool)]


class Recipe(ABC):
    """What the languages' recipes share. Long steps leave their results in `work`, and are not repeated."""

    language: ClassVar[str]
    folded_pairs: ClassVar[str]  # these are measured in folds; the shipped model then learns from all of them
    paper_methods: ClassVar[Sequence[str]]
    edits_like_pairs: ClassVar[bool]  # whether the real pairs and the model-labelled ones are of one style
    copying_passes: ClassVar[int]  # over the sentences on which the network copies its mentor

    def __init__(self, data: Path, work: Path) -> None:
        self.data, self.work = data, work

    @abstractmethod
    def prepare(self, path: Path) -> None:
        """Bigrams and IDF, pruned to fit the package."""

    @abstractmethod
    def first_teacher(self) -> Teacher: ...

    @abstractmethod
    def pretrain(self) -> Student:
        """The network after its long training, which sees none of the folded pairs."""

    @abstractmethod
    def last_course(self, folded: Sequence[Pair]) -> tuple[list[list[Lesson]], Learned]:
        """The passes of the network's short last training, and the weights that go beside it."""

    @cached_property
    def folder(self) -> Folder:
        self.prepare(self.work / self.language)
        return Folder(self.work / self.language)

    def examples(self, pairs: Sequence[Pair]) -> Examples:
        return Examples.of(pairs, self.folder.tokenisation, tokenized=self.language == "en")

    @cached_property
    def main_pairs(self) -> list[Pair]:
        return sources.main_pairs(self.data, self.language)[sources.TUNING_PAIRS[self.language] :]

    def editing_course(self, teacher: Teacher) -> list[Exercise]:
        return keep_lessons(self.language, self.written_pairs)

    def editing_teacher(self) -> Teacher:
        """The teacher after the compressions that a language model wrote."""
        language, teacher = self.language, self.first_teacher()
        course = 3 * self.editing_course(teacher) + tree_lessons(language, sources.trees(self.data, language)[1::2])
        return teacher.study(course, 0.9, self.work / f"{language}-teacher-editing")

    @cached_property
    def news(self) -> dict[str, bool]:
        return sources.unlabelled(self.data, self.language)

    @cached_property
    def written_pairs(self) -> list[Pair]:
        return sources.written_pairs(self.language, list(self.news))

    def labelled(self, name: str, teacher: Callable[[], Teacher], texts: list[str], like_pairs: bool) -> list[Lesson]:
        labels = self.work / f"{self.language}-{name}.jsonl"
        if not labels.exists():
            report(trained := teacher(), self.data)
            write_labels(trained, texts, labels)
        return lessons.from_labels(self.language, labels, like_pairs)

    @cached_property
    def made_lessons(self) -> list[Lesson]:
        return self.labelled("edited", self.editing_teacher, list(self.news)[-EDITED_NEWS:], self.edits_like_pairs)

    @cached_property
    def written_lessons(self) -> list[Lesson]:
        written = lessons.from_written(self.language, sources.written_spans(self.language, self.news))
        return [lesson._replace(shortest=None) for lesson in written]

    def new_student(self, course: list[Lesson], more_texts: Sequence[str] = ()) -> Student:
        texts = [lesson.label["text"] for lesson in course if lesson.label]
        return new_student(self.language, course, sources.analyse(self.language, [*texts, *more_texts]).words)

    @cached_property
    def pretrained(self) -> Student:
        return self.pretrain()

    def quickened(self, student: Student, name: str) -> Student:
        return student

    @cached_property
    def _written_for_mentor(self) -> dict[str, list[list[slice]]]:
        earlier, later = (sources.written_spans(self.language + part, self.news) for part in ("", "-revision"))
        return earlier | later

    @cached_property
    def _encoded(self) -> dict[str, Any]:
        further = islice((text for text in self.news if text not in self._written_for_mentor), COPIED_NEWS)
        pairs = [*self.main_pairs, *read_pairs([self.data / self.folded_pairs])]
        texts = [*self._written_for_mentor, *further, *(pair.text for pair in pairs)]
        return word_states(self.language, texts, self.work / f"{self.language}-encoded.npy")

    def _with_states(self, texts: Iterable[str], course: Sequence[Lesson]) -> list[Lesson]:
        return [lesson._replace(encoded=self._encoded[text]) for text, lesson in zip(texts, course, strict=True)]

    def _to_copy(self, texts: Sequence[str]) -> list[Lesson]:
        return self._with_states(texts, lessons.from_texts(self.language, texts))

    @cached_property
    def _mentor_lessons(self) -> list[Lesson]:
        written = self._written_for_mentor
        return self._with_states(written, lessons.from_written(self.language, written))

    @cached_property
    def _news_to_copy(self) -> list[Lesson]:
        return self._to_copy([text for text in self.news if text in self._encoded])

    def _revised(self, student: Student, folded: Sequence[Pair], name: str) -> Student:
        language, pairs, course = self.language, [*self.main_pairs, *folded], list(self._mentor_lessons)
        if self.edits_like_pairs:
            real = self.examples(pairs).pure()
            course += self._with_states([pair.text for pair in real.pairs], lessons.from_examples(real))
        mentor = trained_mentor(student, [course] * 5, self.work / f"{language}-mentor-{name}")
        passes = [self._news_to_copy + self._to_copy([pair.text for pair in pairs])] * self.copying_passes
        return revised(student, mentor, passes, self.work / f"{language}-revised-{name}")

    def finished(self, folded: Sequence[Pair], name: str) -> Method:
        """The `learned` method after a short last training on real pairs, among them `folded`."""
        student, (passes, weights) = copy.deepcopy(self.pretrained), self.last_course(folded)
        student.study(passes, 8e-4, 1000, self.work / f"{self.language}-student-{name}")
        network = export(self._revised(self.quickened(student, name), folded, name))
        return replace(untrained(self.folder, "learned"), weights=replace(weights, network=network))

    def measure_folds(self) -> None:
        pairs = read_pairs([self.data / self.folded_pairs])
        trials = {"own length": (settings_from(), False), "exactly 60%": (settings_from(0.6, exact=True), False)}
        trials["the reference's length"] = settings_from(), True
        judged: dict[str, list[Judged]] = {name: [] for name in trials}
        for number, (training, test) in enumerate(fold_indices(pairs, 5)):
            method = self.finished([pairs[index] for index in training], f"fold-{number}")
            for name, trial in trials.items():
                judged[name] += judge(method, self.examples([pairs[index] for index in test]), *trial)
        for name, results in judged.items():
            notes.info("%s, five folds, %s: %s", self.folded_pairs, name, summarise("learned", results))

    def complete(self) -> Path:
        """Train every method into the folder, and give its path."""
        folded = read_pairs([self.data / self.folded_pairs])
        methods = [self.finished(folded, "final")]
        examples = self.examples([*self.main_pairs[:2000], *folded])
        for method in methods + [fit(untrained(self.folder, name), examples) for name in self.paper_methods]:
            assert not isinstance(method.weights, Baseline)
            method.weights.save(self.folder.weights_path(method.weights.method))
        (self.folder.path / CORPUS).unlink()  # too large to ship
        record_training(self.folder, [pair.text for pair in [*self.main_pairs, *folded]], None, self.folder.path)
        return self.folder.path
