from itertools import combinations, product

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the train extra")

from compressor.batch import Batch  # noqa: E402
from compressor.learned.attributes import own_attributes  # noqa: E402
from compressor.learned.network import INPUTS, framed, rows_of  # noqa: E402
from compressor.recipes import sources  # noqa: E402
from compressor.recipes.encoders import ENCODER_WIDTH  # noqa: E402
from compressor.recipes.exporting import export  # noqa: E402
from compressor.recipes.imitation import _divergence  # noqa: E402
from compressor.recipes.lessons import Lesson, from_texts, from_written  # noqa: E402
from compressor.recipes.narrowing import narrowed, with_fewer_units  # noqa: E402
from compressor.recipes.revising import revised, trained_mentor  # noqa: E402
from compressor.recipes.student import _cut_arcs, _surprise, step_scores  # noqa: E402
from compressor.recipes.students import STUDENTS  # noqa: E402
from compressor.recipes.teacher import _outcomes  # noqa: E402
from corpora.tokens import Word  # noqa: E402


def test_a_phrase_stays_if_a_word_of_it_does_but_not_by_its_comma():
    words = [Word(text, "NN") for text in ["Today", ",", "Mayor", "Li", "won"]]
    found = _outcomes(words, [4, 0, 4, 2, 4], [0, 1, 0, 1, 1])
    assert found == [(0, 1, 0), (1, 0, 0), (0, 1, 1), (1, 0, 1), (1, 1, 1)]


def test_a_gap_pays_for_the_arcs_with_one_end_in_it():
    torch.manual_seed(0)
    arcs, prices = torch.rand(1, 7, 7) * (1 - torch.eye(7)), torch.rand(1, 7, 2)
    found = _cut_arcs(arcs, prices)[0]
    for left, right in combinations(range(7), 2):
        gap = range(left + 1, right)
        cut = [(head, word) for head, word in product(range(7), repeat=2) if (head in gap) != (word in gap)]
        wanted = sum(float(arcs[0, head, word] * prices[0, word, int(word in gap)]) for head, word in cut)
        assert float(found[right, left]) == pytest.approx(wanted, abs=1e-5)


def test_the_chances_of_all_compressions_sum_to_one():
    torch.manual_seed(0)
    kept = torch.tensor(list(product([False, True], repeat=4)))
    words, pairs = torch.randn(1, 6).expand(16, -1), torch.randn(1, 6, 6).expand(16, -1, -1)
    assert float((-_surprise(words, pairs, kept)).exp().sum()) == pytest.approx(1, abs=1e-5)


def test_the_divergence_is_that_of_all_compressions():
    torch.manual_seed(0)
    kept = torch.tensor(list(product([False, True], repeat=4)))
    scores = [(torch.randn(1, 6), torch.randn(1, 6, 6)) for _ in range(2)]
    wanted, found = (_surprise(words.expand(16, -1), pairs.expand(16, -1, -1), kept) for words, pairs in scores)
    divergence = _divergence(step_scores(*scores[0]), step_scores(*scores[1]))
    assert float(divergence) == pytest.approx(float(((-wanted).exp() * (found - wanted)).sum()), abs=1e-5)


def test_a_unit_that_repeats_another_is_dropped_at_no_cost():
    torch.manual_seed(0)
    wide = STUDENTS["ja"](np.arange(5)).eval()
    inputs = [torch.randn(30, 40, wide.shape.embedding)]
    with torch.no_grad():
        for weights in wide.reader.parameters():
            gates = weights.unflatten(0, (4, -1))
            gates[:, 7] = gates[:, 3] * 1.0001
        narrow = with_fewer_units(wide, wide.shape.hidden - 1, inputs)
        wanted, found = (own.inner(own.read(inputs[0])) for own in (wide, narrow))
    assert narrow.reader.hidden_size == wide.shape.hidden - 1
    assert found.numpy() == pytest.approx(wanted.numpy(), abs=1e-4)


def test_a_narrowed_network_is_exported_and_scores_like_the_wide_one(tmp_path):
    torch.manual_seed(0)
    texts = ["県は工事を始めた。", "町は秋の祭りを終えた。", "雨で川の水が増えた。"]
    batch, course = Batch(sources.analyse("ja", texts), "ja"), from_texts("ja", texts)
    wide = STUDENTS["ja"](np.unique(np.concatenate([lesson.attributes for lesson in course]))).eval()
    narrow = narrowed(wide, 62, [20 * course] * 20, tmp_path / "checkpoint")
    wanted, found = (export(own).scores(batch, np.zeros(3), np.zeros(3, bool))[1] for own in (wide, narrow))
    assert found == pytest.approx(wanted, abs=0.05 * float(np.abs(wanted).max()))


def test_a_written_compression_keeps_the_very_words_of_its_stretches():
    text = "He won , she lost , they said ."
    (lesson,) = from_written("en", {text: [[slice(0, 6), slice(18, 31)], [slice(0, 6), slice(30, 31)]]})
    assert [np.flatnonzero(kept).tolist() for kept in lesson.sized] == [[0, 1, 5, 6, 7, 8], [0, 1, 8]]
    random = np.random.default_rng(0)
    rates = [rate for _ in range(50) for rate, kept in lesson.targets(random) if kept is lesson.shortest]
    assert min(rates) < 0.2 < 1 / 3 < max(rates) < 0.5


def test_a_revised_network_keeps_what_its_mentor_was_taught(tmp_path):
    torch.manual_seed(0)
    text = "県は昨日工事を始めた。"
    (lesson,) = from_written("ja", {text: [[slice(0, 2), slice(4, 11)]]})
    states = np.random.default_rng(0).normal(size=(len(lesson.attributes), ENCODER_WIDTH)).astype(np.float16)
    passes = [4 * [lesson._replace(encoded=states)]] * 60
    student = STUDENTS["ja"](np.unique(lesson.attributes)).eval()
    pupil = revised(student, trained_mentor(student, passes, tmp_path / "mentor"), passes, tmp_path / "pupil")
    rows = framed(rows_of(lesson.attributes, student.vocabulary), np.zeros(1, np.int64), len(states))
    with torch.no_grad():
        scores = [own(own.vectors(torch.from_numpy(rows)), torch.zeros(1), 0) for own in (student, pupil)]
        before, after = (float((-_surprise(*own, torch.from_numpy(lesson.free[0])[None])).exp()) for own in scores)
    assert before < 0.05 < 0.5 < after


@pytest.mark.parametrize(("language", "text"), [("en", "The old dog slept ."), ("ja", "県は工事を始めた。")])
def test_an_exported_network_scores_as_the_trained_one(language, text):
    torch.manual_seed(0)
    batch = Batch(sources.analyse(language, [text]), language)
    attributes = own_attributes(batch.tokens.words)[:, INPUTS][batch.tokens.ids]
    student, kept = STUDENTS[language](np.unique(attributes)), np.arange(len(attributes)) != 1
    optimiser = torch.optim.Adam(student.parameters(), 3e-3)
    for _ in range(8):
        optimiser.zero_grad()
        student.loss([Lesson(attributes, [kept], [kept], is_lead=True)]).backward()
        optimiser.step()
    rows = framed(rows_of(attributes, student.vocabulary), np.zeros(1, np.int64), len(attributes))
    vectors = student.vectors(torch.from_numpy(rows))
    with torch.no_grad():
        words, pairs = student.eval()(vectors, torch.tensor([0.8]), torch.ones(1))
    found_words, found_pairs = export(student).scores(batch, np.array([0.8]), np.array([True]))
    # Export rounds the weights.
    for found, wanted in (found_words, words[0, 1:-1]), (found_pairs, pairs[0][np.tril_indices(rows.shape[1], -1)]):
        assert found == pytest.approx(wanted.numpy(), abs=0.03 * float(wanted.abs().max()))
