"""The recipe of the Japanese model."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from compressor.learned.model import Learned
from compressor.paper import PAPER_METHODS
from compressor.preparing import prepare
from compressor.recipes import lessons, sources
from compressor.recipes.lessons import Lesson
from compressor.recipes.narrowing import narrowed
from compressor.recipes.shipping import Recipe, drawn
from compressor.recipes.student import Student
from compressor.recipes.teacher import Exercise, Teacher, keep_lessons, new_teacher, tree_lessons
from corpora.pairs import Pair

FURTHER_SENTENCES = 60_000
SHIPPED_UNITS = 78  # with the two that export adds, a multiple of 16


def _far_from(rate: float, course: Sequence[Lesson]) -> list[Lesson]:
    """With only their compressions of other lengths."""
    far = [x._replace(free=[], sized=[kept for kept in x.sized if abs(kept.mean() - rate) > 0.15]) for x in course]
    return [lesson for lesson in far if lesson.sized]


class JapaneseRecipe(Recipe):
    language, folded_pairs, paper_methods, edits_like_pairs = "ja", "ja/leads.jsonl", PAPER_METHODS, True
    copying_passes = 11

    def prepare(self, path: Path) -> None:
        corpus = [self.data / "ja/wikinews.jsonl.gz", self.data / "ja/kyoto-articles.jsonl.gz"]
        prepare(corpus, path, "ja", exclude=self.data / self.folded_pairs, prune=[2, 3], dictionary="unidic-lite")

    def first_teacher(self) -> Teacher:
        course = 2 * tree_lessons("ja", sources.trees(self.data, "ja")) + 5 * keep_lessons("ja", self.main_pairs)
        return new_teacher(self.data, "ja").study(course, 1.0, self.work / "ja-teacher")

    def editing_course(self, teacher: Teacher) -> list[Exercise]:
        return teacher.with_outcomes(keep_lessons("ja", self.written_pairs + self.main_pairs))

    def pretrain(self) -> Student:
        texts = sources.further_japanese(self.data, self.news)[:FURTHER_SENTENCES]
        further = self.labelled("further", self.editing_teacher, texts, True)
        real = lessons.from_examples(self.examples(self.main_pairs).pure())
        student = self.new_student(self.made_lessons + real + self.written_lessons + further[:15_000])
        pools = (self.made_lessons, 20_000), (further, 24_000), (self.written_lessons, 3000), (real, 800)
        chooser = random.Random(0)
        student.study([drawn(chooser, *pools) for _ in range(23)], 4e-3, 1500, self.work / "ja-student")
        return student

    @cached_property
    def _narrowing_passes(self) -> list[list[Lesson]]:
        news = lessons.from_texts("ja", list(self.news))
        further, chooser = lessons.from_texts("ja", sources.further_japanese(self.data, self.news)), random.Random(0)
        return [news + chooser.sample(further, 20_000) for _ in range(16)]

    def quickened(self, student: Student, name: str) -> Student:
        return narrowed(student, SHIPPED_UNITS, self._narrowing_passes, self.work / f"ja-narrowed-{name}")

    def last_course(self, folded: Sequence[Pair]) -> tuple[list[list[Lesson]], Learned]:
        real, chooser = lessons.from_examples(self.examples([*self.main_pairs, *folded]).pure()), random.Random(0)
        # Those all keep about 60%, so written and made ones go on teaching the other lengths.
        extremes = (_far_from(0.6, self.written_lessons), 1200), (_far_from(0.6, self.made_lessons), 2500)
        weights = replace(Learned.blank(), scales=np.array([0.1, 0.0, 1.0]), threshold=0.47)
        return [real + drawn(chooser, *extremes) for _ in range(4)], weights
