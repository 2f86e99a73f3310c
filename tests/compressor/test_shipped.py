import math
import os
import subprocess
import sys

import pytest

import compressor
import lmkit
from compressor import Compressor
from compressor.folder import SHIPPED
from compressor.learned.network import Network
from corpora import parallel
from corpora.pairs import read_pairs


@pytest.fixture(scope="module")
def shipped():
    return Compressor.load()


@pytest.fixture(scope="module")
def sentences(examples):
    return [
        line for name in ("ja", "en") for line in (examples / f"sentences-{name}.txt").read_text("utf-8").splitlines()
    ]


def test_own_length_shortens_both_languages(shipped, sentences):
    for result in shipped.compress_batch(sentences):
        assert 0.2 < len(result.kept) / len(result.words) < 0.9 and result.text[-1] in "。." and result.fits


@pytest.mark.parametrize("rate", [0.4, 0.5, 0.6, 0.9])
def test_limits_are_ceilings_filled_to_four_fifths(shipped, sentences, monkeypatch, rate):
    if rate < 0.5:  # here the guard on unlikely gaps may rightly refuse the limit
        monkeypatch.setattr("compressor.learned.model.LEAST_GAP_CHANCE", 0.0)
    for text in sentences:
        result = shipped.compress(text, rate)
        ceiling = math.floor(rate * len(result.words))
        assert 0.8 * ceiling <= len(result.kept) <= ceiling
        assert len(shipped.compress(text, rate, exact=True).kept) == math.floor(rate * len(result.words) + 0.5)
        chars = int(rate * len(text))
        assert 0.8 * chars <= len(shipped.compress(text, chars=chars).text) <= chars


def test_an_impossible_limit_gives_the_shortest_safe_output(shipped, monkeypatch):
    result = shipped.compress("県は事実を認めていない。", chars=3)
    assert result.text.endswith("事実を認めていない。") and not result.fits
    monkeypatch.setattr("compressor.learned.model.LEAST_GAP_CHANCE", 0.0)
    result = shipped.compress("県は事実を認めていない。", chars=3)
    assert (result.text, result.fits) == ("事実を認めていない。", False) and "nearest" in result.note


@pytest.mark.parametrize(
    ("text", "words", "needed"),
    [
        (
            "The senators know they are going to be defeated on the nomination of the judge.",
            4,
            "are going to be defeated",
        ),
        ("調査の結果、原因は部品の劣化だった可能性が高いことが分かった。", 7, "劣化だった可能性が高い"),
    ],
)
def test_a_ceiling_forces_no_unlikely_gap(shipped, monkeypatch, text, words, needed):
    result = shipped.compress(text, words=words)
    assert needed in result.text and not result.fits
    monkeypatch.setattr("compressor.learned.model.LEAST_GAP_CHANCE", 0.0)
    assert shipped.compress(text, words=words).fits


@pytest.mark.parametrize(
    ("options", "is_dearer"),
    [({"rate": 0.8}, True), ({"rate": 0.8, "exact": True}, False), ({"rate": 0.4}, False), ({}, False)],
)
def test_cut_arcs_cost_more_under_a_light_ceiling(shipped, sentences, monkeypatch, options, is_dearer):
    score, scores = shipped.compress(sentences[-1], **options).score, Network.scores
    monkeypatch.setattr(Network, "scores", lambda self, batch, rates, cautious: scores(self, batch, rates, 0 * rates))
    assert (shipped.compress(sentences[-1], **options).score != score) == is_dearer


def test_sentences_share_one_limit(shipped, sentences):
    result = shipped.compress("  ".join(sentences[3:]), chars=160)
    assert 128 <= len(result.text) <= 160 and [part[0].isupper() for part in result.text.split(".  ")] == [True] * 3


def test_lines_that_are_left_alone(shipped):
    texts = ["", "Правительство объявило о реформе.", "猫が" * 400, "word " * 5000]
    results = shipped.compress_batch(texts, 0.5)
    assert [result.text for result in results] == texts
    assert [(result.fits, bool(result.note)) for result in results] == [(True, False)] + [(False, True)] * 3


def test_alternatives_terms_and_diff(shipped, sentences):
    result = shipped.compress(sentences[0], nbest=4, explain=True)
    ranked = [result, *result.alternatives]
    assert len({own.text for own in ranked}) == 4 and ranked == sorted(ranked, key=lambda own: -own.score)
    assert all(sum(own.terms.values()) == pytest.approx(own.score, abs=1e-2) for own in ranked)
    assert result.diff().replace("~~", "") == sentences[0] and "".join(result.diff().split("~~")[::2]) == result.text


@pytest.mark.parametrize("start_method", [parallel.START_METHOD, "spawn"])
def test_a_batch_on_all_cores_equals_single_calls(shipped, sentences, monkeypatch, start_method):
    monkeypatch.setattr(parallel, "START_METHOD", start_method)
    expected = [shipped.compress(text, 0.6).text for text in sentences]
    assert [result.text for result in shipped.compress_batch(sentences * 600, 0.6)] == expected * 600


def test_a_score_does_not_depend_on_the_batch(shipped):
    """Sentences of one length go through the network together, which turns their values into bytes."""
    texts = ["県は橋の工事を始めた。", "ΩがXYZの9999を捨てた。", "The old dog slept all day.", "Zzz 9999 % of !!! Qqq."]
    for text, result in zip(texts, shipped.compress_batch(texts), strict=True):
        assert result.score == pytest.approx(shipped.compress(text).score, abs=1e-4)


@pytest.mark.parametrize(
    "options", [{"rate": 0}, {"rate": 60}, {"words": 0}, {"rate": 0.5, "chars": 9}, {"exact": True}]
)
def test_bad_limits(shipped, options):
    with pytest.raises(lmkit.InputError):
        shipped.compress("県は橋の工事を始めた。", **options)


def test_models_are_small_and_have_cards():
    for language in ("ja", "en"):
        assert sum(file.stat().st_size for file in (SHIPPED / language).iterdir()) <= 15e6
        assert "Known failures" in (SHIPPED / language / "README.md").read_text("utf-8")


def test_compressing_never_asks_for_torch(tmp_path):
    (tmp_path / "torch.py").write_text("raise SystemExit('torch was imported')")
    program = "import compressor; print(compressor.Compressor.load().compress('The old dog slept all day.').fits)"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path).strip() == b"True"


def test_compressing_starts_no_telemetry(tmp_path):
    """Left to itself, onnxruntime stores a device id in the home folder, and uploads events from a thread."""
    program = "import compressor; compressor.Compressor.load().compress('The old dog slept all day.')"
    subprocess.run([sys.executable, "-c", program], env={"HOME": str(tmp_path), "PATH": os.environ["PATH"]}, check=True)
    assert not [path for path in tmp_path.rglob("*") if "onnxruntime" in path.name]


def test_english_quality(shipped, data):
    assert compressor.evaluate(shipped, read_pairs([data / "en/google-dev.jsonl"]), tokenized=True).word_f1 > 0.82
