import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.folding import fold
from corpora.languages import analyser_for, detect_language
from corpora.phrase_trees import read_trees
from corpora.treebanks import read_conllu


def sentences(language, text):
    return [text[own[0].start : own[-1].end] for own in analyser_for(language).analyse([text]).sentences()]


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("ja", ["雨だ。", "風も強い！", "本当か？"]),
        ("ja", ["彼は「行く。待て。」と言った。", "次だ。"]),
        ("ja", ["値(注。後述)は3．5だ。", "Yahoo!ニュースが伝えた。"]),
        ("ja", ["「閉じない引用だ。", "次の文だ。"]),
        ("ja", ["なぜだ？と聞いた。"]),
        ("en", ["Dr. Lee left at 3 p.m. on Friday.", "It rained!", "Did it?"]),
        ("en", ['He said, "Go home."', "They went."]),
        ("en", ["Cuba-U.S. ties thawed under then-Sen. Lee and Brig. Gen. Ho.", "U.S.-U.K. talks failed."]),
        ("en", ["Most were in the U.S.", "Some were not, as Prop. 8 shows."]),
        ("en", ["She moved to the U.S.", "The U.S. Senate met (see p. 4. It is short)."]),
        ("en", ["it rained.", "we walked 5 mi. in all."]),
        ("en", ['"Why?" he asked.']),
    ],
)
def test_sentence_splitting(language, expected):
    assert sentences(language, (" " if language == "en" else "").join(expected)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I can't, won't and cannot.", "I ca n't , wo n't and can not ."),
        ("“It’s the dogs’ food,” O'Neil said.", "`` It 's the dogs ' food , '' O'Neil said ."),
        ("It fell -3.5% to $1,200.50 at 9:30.", "It fell -3.5 % to $ 1,200.50 at 9:30 ."),
        ("A 24-year-old (from AT&T)—really…", "A 24-year-old ( from AT&T ) -- really ..."),
        ("See https://example.org/a.html, or Acme Inc.", "See https://example.org/a.html , or Acme Inc. ."),
        ("He did n't say `` no '' .", "He did n't say `` no '' ."),
    ],
)
def test_penn_tokens(text, expected):
    assert analyser_for("en").analyse([text]).by_text() == [expected.split()]


@pytest.mark.parametrize("language", ["ja", "en"])
@pytest.mark.parametrize("tokenized", [False, True])
@given(texts=st.lists(st.text("猫がはした。「」 \u3000\t\n\r１2aUS.'\"(😀é\u0301%!", max_size=30), max_size=4))
def test_words_cover_their_source_in_order(language, tokenized, texts):
    tokens = analyser_for(language).analyse(texts, tokenized=tokenized)
    assert (tokens.lengths > 0).all()
    for index, text in enumerate(texts):
        assert "".join(tokens.spelled(index)) == "".join(text.split())
        if tokenized:
            assert tokens.spelled(index) == text.split()
        if language == "ja":
            assert [word if tokenized else fold(word)[0] for word in tokens.spelled(index)] == tokens.by_text()[index]


def test_tags():
    assert analyser_for("ja").analyse(["猫が走る"]).by_text("pos") == [
        ["名詞-普通名詞-一般", "助詞-格助詞", "動詞-一般"]
    ]
    assert analyser_for("en").analyse(["The cats ran home."]).by_text("pos")[0][:3] == ["DT", "NNS", "VBD"]


def test_unidic_without_its_data_is_passed_over(tmp_path):
    (tmp_path / "unidic").mkdir()
    (tmp_path / "unidic" / "__init__.py").write_text("DICDIR = '/no/such/folder'")
    program = (
        "from corpora.languages import *; a = analyser_for('ja'); print(a.dictionary, len(a.analyse(['猫が走る']).ids))"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", program], env=environment).split() == [b"unidic-lite", b"3"]


def test_tagger_accuracy(data):
    trees = list(read_conllu(data / "en/ewt-dev.conllu.gz"))
    found = (
        analyser_for("en").analyse([" ".join(tree.units) for tree in trees], split=False, tokenized=True).by_text("pos")
    )
    right = [a == b for tags, tree in zip(found, trees, strict=True) for a, b in zip(tags, tree.tags, strict=True)]
    assert len(trees) == 2001 and sum(right) / len(right) >= 0.93


def test_knp_phrases(tmp_path):
    lines = [
        "# S-ID:1",
        "* 1D",
        "+ 1D",
        "猫 ねこ 猫 名詞",
        "が が が 助詞",
        "* -1D",
        "+ -1D",
        "走る はしる 走る 動詞",
        "EOS",
    ]
    (tmp_path / "a.knp").write_text("\n".join(lines), encoding="utf-8")
    assert [(tree.phrases, tree.heads) for tree in read_trees([tmp_path / "a.knp"])] == [(["猫が", "走る"], [1, -1])]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("AppleがiPhone 15 Pro Maxを発表した。", "ja"),
        ("Markets rally", "en"),
        ("The word カラオケ comes from Japan and is used in the West.", "en"),
        ("Rio de Janeiro police arrested a café owner.", "en"),
        ("Le gouvernement a annoncé une nouvelle réforme des retraites.", None),
        ("Die Regierung hat am Montag eine neue Reform angekündigt.", None),
        ("El gobierno anunció una reforma de las pensiones.", None),
        ("政府周一宣布了新的养老金改革。", None),
        ("Правительство объявило о реформе.", None),
        ("정부는 개혁을 발표했다.", None),
        ("12345", None),
    ],
)
def test_language_detection(text, language):
    assert detect_language(text) == language


def test_brief_analysis_gives_the_same_words_and_tags(examples):
    texts = [(examples / "news-ja.txt").read_text("utf-8"), "Xyzzy ヌポポリン 12345 ☃ 𠮷 αβγ 3-1 [注]"]
    brief, detailed = (analyser_for("ja").analyse(texts, brief=flag) for flag in (True, False))
    assert brief.by_text() == detailed.by_text() and brief.by_text("pos") == detailed.by_text("pos")
