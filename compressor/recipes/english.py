"""The recipe of the English model."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from compressor.learned.model import Learned
from compressor.preparing import prepare
from compressor.recipes import exercises, lessons, sources
from compressor.recipes.exercises import Exercise
from compressor.recipes.lessons import Lesson
from compressor.recipes.shipping import Recipe, drawn
from compressor.recipes.student import Student
from compressor.recipes.students import new_student
from compressor.recipes.teacher import Teacher
from corpora.pairs import Pair
from corpora.treebanks import read_conllu

PASSES = 24


class EnglishRecipe(Recipe):
    language, folded_pairs, paper_methods = "en", "en/broadcast.jsonl", ("plm", "bigram")

    def prepare(self, path: Path) -> None:
        sentences = [tree.units for tree in read_conllu(self.data / "en/ewt-train.conllu.gz")]
        sentences += [tagged.words for tagged in self._cased + self._recased]
        (self.work / "en.txt").write_text("".join(" ".join(words) + "\n" for words in sentences), encoding="utf-8")
        prepare(self.work / "en.txt", path, "en", exclude=self.data / "en/google-dev.jsonl", prune=[3, 4])

    @cached_property
    def _cased(self) -> list[sources.Tagged]:
        return sources.google_cased(self.data)[sources.TUNING_PAIRS["en"] :]

    @cached_property
    def _recased(self) -> list[sources.Tagged]:
        return sources.google_recased(self.data)

    def teach(self, teacher: Teacher, trees: list[Exercise]) -> None:
        cased, recased = exercises.from_google(self._cased), exercises.from_google(self._recased)
        teacher.study(3 * trees + 2 * cased + recased, 4e-5, 4000, self.work / "en-teacher")
        course = 3 * self.edits(teacher) + trees + cased + recased[:8000]
        teacher.study(course, 2e-5, 1500, self.work / "en-teacher-editing")

    @cached_property
    def _lead_lessons(self) -> list[Lesson]:
        return [lesson for lesson in self.news_lessons if lesson.is_lead]

    @cached_property
    def _relabelled_lessons(self) -> list[Lesson]:
        """They teach nothing of what a lead is: their made-up names and numbers would give them away."""
        return self.labelled("google", lambda: [" ".join(x.words) for x in self._recased if 5 < len(x.words) <= 60])

    @cached_property
    def _cased_lessons(self) -> list[Lesson]:
        return [x._replace(is_lead=True) for x in lessons.from_google(self._cased)]

    def _mixed(self, chooser: random.Random, counts: Sequence[int]) -> list[Lesson]:
        pools = self._cased_lessons, self._relabelled_lessons, self._lead_lessons, self.news_lessons
        return drawn(chooser, *zip((*pools, self.written_lessons), counts, strict=True))

    def pretrain(self) -> Student:
        chooser = random.Random(0)
        passes = [self._mixed(chooser, (2000, 100_000, 10_000, 140_000, 1000)) for _ in range(PASSES)]
        texts = [*list(self.news)[:60_000], *(" ".join(tagged.words) for tagged in self._recased[:40_000])]
        student = new_student("en", chooser.sample(passes[0], 150_000), sources.analyse("en", texts).words)
        student.study(passes, student.optimisers(6e-3), 14_000, self.work / "en-student")
        return student

    def last_course(self, folded: Sequence[Pair]) -> tuple[list[list[Lesson]], Learned]:
        real, chooser = lessons.from_examples(self.examples(folded).pure(), free=False), random.Random(0)
        passes = [3 * real + self._mixed(chooser, (3000, 3000, 500, 2000, 2000)) for _ in range(2)]
        return passes, replace(Learned.blank(), scales=np.array([0.1, 0.0, 1.0]), agreement=3.0, threshold=0.53)
