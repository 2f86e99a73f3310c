import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

import lmkit


def test_the_main_job(run, examples, tmp_path):
    pairs = examples / "pairs-ja.jsonl"
    report = run(
        "prepare", examples / "news-ja.txt", "--language", "ja", "--exclude", pairs, "--arpa", "-o", "news"
    ).stderr
    assert "read 12 articles" in report and "excluded 3 articles; 7 of 10 test sentences were never found" in report
    assert lmkit.load(tmp_path / "news/words.arpa").counts == lmkit.load(tmp_path / "news/words.binary").counts
    run("train", "news", pairs, "--method", "plm")
    text = (examples / "sentences-ja.txt").read_text("utf-8") + "\n"
    lines = run("compress", "--model", "news", "--rate", "0.6", stdin=text).stdout.splitlines()
    records = list(map(json.loads, run("compress", "--model", "news", "--json", stdin=text).stdout.splitlines()))
    assert len(lines) == 4 and lines == ["".join(r["words"][i] for i in r["kept"]) for r in records]
    assert all(len(r["kept"]) <= 0.6 * len(r["words"]) and r["fits"] for r in records)
    scores = json.loads(run("evaluate", pairs, "--model", "news", "--json").stdout)
    assert scores["sentences"] == 10 and 0.6 < scores["word_f1"] < 1 and set(scores["rouge"]) == {"1", "2", "3"}
    assert json.loads(run("info", "news", "--json").stdout)["trained"] == ["plm"]


def test_build_and_query(run, tmp_path):
    run("build", "-o", "lm.arpa.gz", "--order", "2", stdin=gzip.compress(b"a b\nb c\n"))
    run("convert", "lm.arpa.gz", "lm.binary")
    model = lmkit.build(["a b", "b c"], 2)
    assert run("score", "lm.binary", stdin="a b\n\nz").stdout == "".join(
        f"{model.score(s):.6f}\n" for s in ("a b", "", "z")
    )
    rows = [line.split("\t") for line in run("score", "lm.binary", "--per-word", stdin="a z\n").stdout.splitlines()]
    assert [row[:1] + row[2:] for row in rows] == [["a", "2", "0"], ["z", "1", "1"], ["</s>", "1", "0"], [""]]
    result = json.loads(run("perplexity", "lm.binary", "--json", stdin="a z\n").stdout)
    first, unknown, end = (float(row[1]) for row in rows[:3])
    assert (result["tokens"], result["oov"]) == (3, 1)
    assert result["perplexity"] == pytest.approx(10 ** (-(first + unknown + end) / 3), rel=1e-5)
    assert result["perplexity_without_oov"] == pytest.approx(10 ** (-(first + end) / 2), rel=1e-5)
    assert json.loads(run("info", "lm.binary", "--json").stdout)["counts"] == [6, 6]
    assert "unknown" in run("score", "lm.binary", stdin="猫が走る。\n").stderr


def test_a_model_with_a_language_takes_raw_text(run, examples):
    run("build", examples / "news-en.txt", "--language", "en", "--unit", "pos", "-o", "pos.binary")
    tags = run("tokenize", "--language", "en", "--unit", "pos", stdin="The zoo opened.").stdout
    assert tags == "DT NN VBD .\n"
    assert (
        run("score", "pos.binary", stdin="The zoo opened.").stdout
        == run("score", "pos.binary", "--tokenized", stdin=tags).stdout
    )


def test_compress_with_no_options(run):
    text = "県は17日、大雨で壊れた橋の復旧工事を始めたと発表した。\r\n"
    text += "Это русский текст.\r\nThe zoo opened on Monday, officials said."
    done = run("compress", "--nbest", "2", stdin=b"\xef\xbb\xbf" + text.encode())
    lines = [line.split("\t") for line in done.stdout.splitlines()]
    assert list(map(len, lines)) == [2, 1, 2] and lines[1] == ["Это русский текст."] and "zoo opened" in lines[2][0]
    assert "standard input, line 2: unchanged" in done.stderr


def test_compress_answers_each_line_of_a_pipe_at_once():
    command = [Path(sys.executable).with_name("lmkit"), "compress", "--rate", "1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as process:
        for line in ("It rained.\n", "It stopped.\n", "We left.\n"):
            process.stdin.write(line)
            assert process.stdout.readline() == line


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("build missing.txt -o out.arpa", "missing.txt: No such file"),
        ("build empty.txt -o out.arpa", "empty.txt: no sentences"),
        ("build latin.txt -o out.binary", "latin.txt, line 2: not UTF-8"),
        ("build good.txt -o out.txt", "does not say the format"),
        ("build good.txt -o no/out.arpa", "cannot write"),
        ("prepare empty.txt --language ja -o out", "no sentences"),
        ("prepare latin.txt --language ja -o out", "line 2: not UTF-8"),
        ("prepare good.txt --language en -o .", "not a model folder"),
        ("convert cut.binary out.binary", "cut.binary: the binary is damaged"),
        ("score good.txt", "neither an ARPA file"),
        ("score missing.binary", "No such file"),
        ("compress --model missing", "no model folder"),
        ("compress latin.txt", "line 2: not UTF-8"),
        ("train out good.txt", "line 1: not JSON"),
    ],
)
def test_faults_give_one_line_and_leave_nothing(run, tmp_path, arguments, message):
    files = {"empty.txt": b"\n", "latin.txt": b"a\ncaf\xe9\n", "good.txt": b"a b\n"}
    files["cut.binary"] = bytes(lmkit.build(["a b"]).image.content)[:200]
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    done = run(*arguments.split(), succeeds=False)
    (line,) = [line for line in done.stderr.splitlines() if "compiling" not in line]
    assert message in line and not done.stdout
    assert {file.name for file in tmp_path.iterdir()} == set(files)
