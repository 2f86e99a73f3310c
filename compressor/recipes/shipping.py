"""Making a shipped model folder, and measuring its recipe on pairs that it has not seen."""

import copy
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from compressor.compressing import settings_from
from compressor.evaluation import fold_indices, judge
from compressor.examples import Examples
from compressor.folder import Folder
from compressor.learned.model import Learned
from compressor.metrics import Judged, summarise
from compressor.preparing import prepare
from compressor.recipes import lessons, sources
from compressor.recipes.lessons import Lesson
from compressor.recipes.student import Student, new_student
from compressor.recipes.teacher import RECASED_PAIRS, Teacher, train_teacher, write_labels
from compressor.search import Method
from compressor.training import fit, untrained
from corpora.pairs import Pair, read_pairs
from corpora.reporting import notes
from corpora.treebanks import read_conllu

# These pairs are measured in folds; the shipped model then learns from all of them.
FOLDED_PAIRS = {"ja": "ja/leads.jsonl", "en": "en/broadcast.jsonl"}
LABELLED_NEWS = {"en": 80_000, "ja": 30_000}
RELABELLED_PAIRS = 60_000


@dataclass(frozen=True)
class Recipe:
    """Long steps leave their results in `work`, and are not repeated."""

    data: Path
    work: Path
    language: str

    @cached_property
    def folder(self) -> Folder:
        """Bigrams and IDF, pruned to fit the package."""
        path = self.work / self.language
        if self.language == "ja":
            corpus = [self.data / "ja/wikinews.jsonl.gz", self.data / "ja/kyoto-articles.jsonl.gz"]
            prepare(corpus, path, "ja", exclude=self.data / "ja/leads.jsonl", prune=[2, 3], dictionary="unidic-lite")
        else:
            sentences = [tree.units for tree in read_conllu(self.data / "en/ewt-train.conllu.gz")]
            sentences += [tagged.words for tagged in self._google]
            (self.work / "en.txt").write_text("".join(" ".join(words) + "\n" for words in sentences), encoding="utf-8")
            prepare(self.work / "en.txt", path, "en", exclude=self.data / "en/google-dev.jsonl", prune=[3, 4])
        return Folder(path)

    def examples(self, pairs: Sequence[Pair]) -> Examples:
        return Examples.of(pairs, self.folder.tokenisation, tokenized=self.language == "en")

    @cached_property
    def _google(self) -> list[sources.Tagged]:
        return sources.google_cased(self.data)[sources.TUNING_PAIRS["en"] :] + sources.google_recased(self.data)

    @cached_property
    def _main_pairs(self) -> list[Pair]:
        return sources.main_pairs(self.data, self.language)[sources.TUNING_PAIRS[self.language] :]

    @cached_property
    def _teacher(self) -> Teacher:
        return train_teacher(self.data, self.language, self.work / f"{self.language}-teacher")

    def _labelled(self, name: str, texts: Callable[[], list[str]], like_pairs: bool) -> list[Lesson]:
        labels = self.work / f"{self.language}-{name}.jsonl"
        if not labels.exists():
            write_labels(self._teacher, texts(), labels)
        return lessons.from_labels(self.language, labels, like_pairs)

    @cached_property
    def _made_lessons(self) -> list[Lesson]:
        count = LABELLED_NEWS[self.language]
        return self._labelled(
            "labels", lambda: sources.unlabelled(self.data, self.language)[:count], self.language == "ja"
        )

    @cached_property
    def _relabelled_lessons(self) -> list[Lesson]:
        """Google sentences that the teacher has not seen. Its choices are less noisy than their references."""
        unseen = self._google[len(self._main_pairs) :][RECASED_PAIRS : RECASED_PAIRS + RELABELLED_PAIRS]
        return self._labelled("leads", lambda: [" ".join(s.words) for s in unseen if 5 < len(s.words) <= 55], True)

    @cached_property
    def _real_lessons(self) -> list[Lesson]:
        if self.language == "en":
            return lessons.from_google(self._google)
        return lessons.from_examples(self.examples(self._main_pairs).pure())

    @cached_property
    def pretrained(self) -> Student:
        """The network after its long training, which sees none of the folded pairs."""
        everything = self._made_lessons + self._real_lessons
        texts = [lesson.label["text"] for lesson in self._made_lessons if lesson.label]
        if self.language == "en":
            texts += [" ".join(tagged.words) for tagged in self._google[:60_000]]
        student = new_student(self.language, everything, sources.analyse(self.language, texts).words)
        passes, words = (6, 2000) if self.language == "en" else (14, 1200)
        student.study([everything] * passes, 4e-3, words, self.work / f"{self.language}-student")
        if self.language == "en":
            chooser, cased = random.Random(0), self._real_lessons[: len(self._main_pairs)]
            others = [
                chooser.sample(self._made_lessons, 35_000) + chooser.sample(self._real_lessons, 20_000) for _ in "ab"
            ]
            student.study(
                [self._relabelled_lessons + cased + own for own in others], 1e-3, words, self.work / "en-student-2"
            )
        return student

    def finished(self, folded: Sequence[Pair], name: str) -> Method:
        """The `learned` method after a short last training on real pairs, among them `folded`."""
        student, chooser = copy.deepcopy(self.pretrained), random.Random(0)
        blank = untrained(self.folder, "learned")
        if self.language == "ja":
            examples = self.examples([*self._main_pairs, *folded]).pure()
            real = lessons.from_examples(examples)
            # Real pairs all keep about 60%, so made ones go on teaching the other lengths.
            extremes = [
                x._replace(free=[], sized=[k for k in x.sized if abs(k.mean() - 0.6) > 0.15])
                for x in self._made_lessons
            ]
            passes = [real + chooser.sample([x for x in extremes if x.sized], 1500) for _ in range(4)]
            features = fit(blank, examples).weights
            assert isinstance(features, Learned)
            mixed = replace(
                features, features=0.3 * features.features, scales=np.append(0.3 * features.scales[:2], 0.6)
            )
        else:
            real = lessons.from_examples(self.examples(folded).pure(), free=False) if folded else []
            cased = self._real_lessons[: len(self._main_pairs)]
            pools = cased, self._made_lessons, self._relabelled_lessons
            passes = [3 * real + [x for pool in pools for x in chooser.sample(pool, 2500)] for _ in range(2)]
            mixed = replace(Learned.blank(), scales=np.array([0.1, 0.0, 1.0]), agreement=3.0, threshold=0.53)
        student.study(passes, 8e-4, 1000, self.work / f"{self.language}-student-{name}")
        return replace(blank, weights=replace(mixed, network=student.export()))

    def measure_folds(self) -> None:
        pairs = read_pairs([self.data / FOLDED_PAIRS[self.language]])
        trials = {"own length": (settings_from(), False), "exactly 60%": (settings_from(0.6, exact=True), False)}
        trials["the reference's length"] = settings_from(), True
        judged: dict[str, list[Judged]] = {name: [] for name in trials}
        for number, (training, test) in enumerate(fold_indices(len(pairs), 5)):
            method = self.finished([pairs[index] for index in training], f"fold-{number}")
            for name, trial in trials.items():
                judged[name] += judge(method, self.examples([pairs[index] for index in test]), *trial)
        for name, results in judged.items():
            notes.info("%s, five folds, %s: %s", FOLDED_PAIRS[self.language], name, summarise("learned", results))

    def complete(self) -> Path:
        """Train every method into the folder, and give its path."""
        folded = read_pairs([self.data / FOLDED_PAIRS[self.language]])
        self.finished(folded, "final").weights.save(self.folder.weights_path("learned"))
        examples = self.examples([*self._main_pairs[:2000], *folded])
        for method in ("plm", "bigram"):
            fit(untrained(self.folder, method), examples).weights.save(self.folder.weights_path(method))
        return self.folder.path
