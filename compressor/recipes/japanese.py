"""The recipe of the Japanese model."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from compressor.learned.model import Learned
from compressor.paper import PAPER_METHODS
from compressor.preparing import prepare
from compressor.recipes import exercises, lessons, sources
from compressor.recipes.exercises import Exercise
from compressor.recipes.lessons import Lesson
from compressor.recipes.shipping import Recipe, drawn
from compressor.recipes.student import Student
from compressor.recipes.students import new_student
from compressor.recipes.teacher import Teacher
from compressor.recipes.variations import varied
from corpora.pairs import Pair

PASSES = 40
VARIED_SENTENCES = 200_000


def _far_from(rate: float, course: Sequence[Lesson]) -> list[Lesson]:
    """With only their compressions of other lengths."""
    narrowed = [x._replace(free=[], sized=[kept for kept in x.sized if abs(kept.mean() - rate) > 0.15]) for x in course]
    return [lesson for lesson in narrowed if lesson.sized]


class JapaneseRecipe(Recipe):
    language, folded_pairs, paper_methods = "ja", "ja/leads.jsonl", PAPER_METHODS

    def prepare(self, path: Path) -> None:
        corpus = [self.data / "ja/wikinews.jsonl.gz", self.data / "ja/kyoto-articles.jsonl.gz"]
        prepare(corpus, path, "ja", exclude=self.data / self.folded_pairs, prune=[2, 3], dictionary="unidic-lite")

    def teach(self, teacher: Teacher, trees: list[Exercise]) -> None:
        real = [x._replace(like_pairs=x.keep) for x in exercises.from_edits("ja", self.main_pairs)]
        written = [x._replace(like_pairs=x.keep) for x in exercises.from_edits("ja", self.written_pairs)]
        teacher.study(2 * trees + 2 * real + written, 3e-5, 1500, self.work / "ja-teacher")
        course = 2 * self.edits(teacher) + 3 * real + trees[::2]
        teacher.study(course, 2e-5, 1200, self.work / "ja-teacher-editing")

    def pretrain(self) -> Student:
        news = self.news_lessons
        further = self.labelled("further", lambda: sources.encyclopedia_sentences(self.data))
        made_up = self.labelled("varied", lambda: varied(sources.japanese_news_sentences(self.data), VARIED_SENTENCES))
        real, chooser = lessons.from_examples(self.examples(self.main_pairs).pure()), random.Random(0)
        pools = (news, 18_000), (further, 40_000), (made_up, 70_000), (self.written_lessons, 1500), (real, 500)
        passes = [drawn(chooser, *pools) for _ in range(PASSES)]
        common = news + real + self.written_lessons + chooser.sample(further, 30_000)
        student = new_student("ja", common, sources.analyse("ja", list(self.news)).words)
        student.study(passes, student.optimisers(8e-3), 16_000, self.work / "ja-student")
        return student

    def last_course(self, folded: Sequence[Pair]) -> tuple[list[list[Lesson]], Learned]:
        real, chooser = lessons.from_examples(self.examples([*self.main_pairs, *folded]).pure()), random.Random(0)
        # Those all keep about 60%, so written and made ones go on teaching the other lengths.
        extremes = (_far_from(0.6, self.written_lessons), 1200), (_far_from(0.6, self.news_lessons), 2500)
        weights = replace(Learned.blank(), scales=np.array([0.1, 0.0, 1.0]), threshold=0.47)
        return [real + drawn(chooser, *extremes) for _ in range(4)], weights
