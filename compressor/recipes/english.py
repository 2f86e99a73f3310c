"""The recipe of the English model."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from compressor.learned.model import Learned
from compressor.preparing import prepare
from compressor.recipes import lessons, sources
from compressor.recipes.lessons import Lesson
from compressor.recipes.shipping import Recipe, drawn
from compressor.recipes.student import Student
from compressor.recipes.teacher import Teacher, keep_lessons, new_teacher, tree_lessons
from corpora.pairs import Pair
from corpora.treebanks import read_conllu

FIRST_NEWS = 80_000  # sentences that the first teacher labels
# Of Google's lower-cased pairs: the teacher learns from the first two parts, and labels the third anew.
FIRST_PAIRS, FURTHER_PAIRS, RELABELLED_PAIRS = slice(14_000), slice(150_000, None), slice(14_000, 114_000)


class EnglishRecipe(Recipe):
    language, folded_pairs, paper_methods, edits_like_pairs = "en", "en/broadcast.jsonl", ("plm", "bigram"), False
    copying_passes = 3

    def prepare(self, path: Path) -> None:
        sentences = [tree.units for tree in read_conllu(self.data / "en/ewt-train.conllu.gz")]
        sentences += [tagged.words for tagged in self._google]
        (self.work / "en.txt").write_text("".join(" ".join(words) + "\n" for words in sentences), encoding="utf-8")
        prepare(self.work / "en.txt", path, "en", exclude=self.data / "en/google-dev.jsonl", prune=[3, 4])

    @cached_property
    def _google(self) -> list[sources.Tagged]:
        return sources.google_cased(self.data)[sources.TUNING_PAIRS["en"] :] + sources.google_recased(self.data)

    def _recased(self, part: slice) -> list[Pair]:
        return sources.as_pairs(self._google[len(self.main_pairs) :][part])

    def first_teacher(self) -> Teacher:
        course = 3 * tree_lessons("en", sources.trees(self.data, "en"))
        course += keep_lessons("en", self.main_pairs + self._recased(FIRST_PAIRS))
        return new_teacher(self.data, "en").study(course, 1.0, self.work / "en-teacher")

    def _headline_teacher(self) -> Teacher:
        """The first teacher after more of Google's pairs."""
        course = keep_lessons("en", self.main_pairs + self._recased(FURTHER_PAIRS))
        course += tree_lessons("en", sources.trees(self.data, "en")[::2])
        return self.first_teacher().study(course, 0.8, self.work / "en-teacher-headlines")

    @cached_property
    def _first_lessons(self) -> list[Lesson]:
        return self.labelled("labels", self.first_teacher, list(self.news)[:FIRST_NEWS], False)

    @cached_property
    def _relabelled_lessons(self) -> list[Lesson]:
        """Google sentences that the teacher has not seen. Its choices are less noisy than their references."""
        texts = [pair.text for pair in self._recased(RELABELLED_PAIRS) if 5 <= pair.text.count(" ") < 55]
        return self.labelled("headlines", self._headline_teacher, texts, True)

    @cached_property
    def _real_lessons(self) -> list[Lesson]:
        return lessons.from_google(self._google)

    def _two_styles(self, chooser: random.Random, counts: Sequence[int]) -> list[Lesson]:
        """Lessons in which only edited sentences teach the free length, and Google's style teaches headlines."""
        real = self._real_lessons[: len(self.main_pairs)], self._real_lessons[len(self.main_pairs) :]
        pools = *real, self._relabelled_lessons, self._first_lessons, self.made_lessons, self.written_lessons
        cased, recased, relabelled, news, made, written = map(chooser.sample, pools, counts, strict=True)
        # Recased sentences are no examples of leads: their made-up names and numbers would give them away.
        headlines = [x._replace(is_lead=True) for x in cased] + [x._replace(sized=[]) for x in recased] + relabelled
        headlines += [x._replace(is_lead=self.news.get(x.label["text"])) for x in news if x.label]
        return [*map(Lesson.as_headline, headlines), *made, *written]

    def pretrain(self) -> Student:
        course = self._first_lessons + self._real_lessons
        student = self.new_student(course, [" ".join(tagged.words) for tagged in self._google[:60_000]])
        student.study([course] * 6, 4e-3, 2000, self.work / "en-student")
        chooser, always = random.Random(0), self._real_lessons[: len(self.main_pairs)] + self.written_lessons
        pools = (self._relabelled_lessons, 70_000), (self.made_lessons, 30_000), (self._real_lessons, 15_000)
        student.study([always + drawn(chooser, *pools) for _ in range(6)], 1.8e-3, 2000, self.work / "en-student-2")
        passes = [self._two_styles(chooser, (4000, 60_000, 50_000, 25_000, 25_000, 3000)) for _ in range(14)]
        student.study(passes, 1.6e-3, 2000, self.work / "en-student-3")
        return student

    def last_course(self, folded: Sequence[Pair]) -> tuple[list[list[Lesson]], Learned]:
        real, chooser = lessons.from_examples(self.examples(folded).pure(), free=False), random.Random(0)
        passes = [3 * real + self._two_styles(chooser, (3000, 1500, 3000, 1500, 1000, 2000)) for _ in range(2)]
        return passes, replace(Learned.blank(), scales=np.array([0.1, 0.0, 1.0]), agreement=3.0, threshold=0.4)
