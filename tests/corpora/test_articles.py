import bz2
import gzip
import lzma
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.articles import read_articles
from corpora.exclusion import Exclusion
from corpora.files import read_blocks, whole_output
from corpora.pairs import align, read_pairs
from corpora.reporting import InputError

BLOCKS = "一つ目。\n続き。\n\n二つ目。\n"


@pytest.mark.parametrize(
    ("content", "mode", "expected"),
    [
        (BLOCKS, None, ["一つ目。\n続き。", "二つ目。"]),
        (BLOCKS, "line", ["一つ目。", "続き。", "二つ目。"]),
        (BLOCKS, "file", [BLOCKS[:-1]]),
        ("\na\nb\n\n\n", None, ["a", "b"]),
        ("a\nb", "blank", ["a\nb"]),
        ('{"text": "a\\nb"}\n\n{"text": "c"}', None, ["a\nb", "c"]),
        ("{ a }\n{ }\n", None, ["{ a }", "{ }"]),
        ("", None, []),
    ],
)
def test_what_an_article_is(tmp_path, content, mode, expected):
    (tmp_path / "corpus").write_bytes(content.encode())
    assert list(read_articles([tmp_path / "corpus"], mode)) == expected


@pytest.mark.parametrize(
    "save",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: data.replace(b"\n\n", b"\n \t\n"),
    ],
)
def test_files_as_people_save_them(tmp_path, save):
    (tmp_path / "corpus").write_bytes(save(BLOCKS.encode()))
    assert list(read_articles([tmp_path / "corpus"])) == ["一つ目。\n続き。", "二つ目。"]


def test_a_folder_gives_one_article_a_file_and_skips_hidden_ones(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "a.txt").write_text("a\n\nb\n")
    (tmp_path / "inner" / "c.jsonl").write_text('{"text": "c"}\n{"text": "d"}\n')
    (tmp_path / ".DS_Store").write_bytes(b"\0\xff")
    assert list(read_articles([tmp_path])) == ["a\n\nb", "c", "d"]


@given(
    lines=st.lists(st.text("aあ ", max_size=5), max_size=8),
    ending=st.sampled_from(["\n", "\r\n"]),
    size=st.integers(1, 9),
)
def test_blocks_hold_whole_lines_at_any_size(tmp_path, lines, ending, size):
    (tmp_path / "text").write_bytes("".join(line + ending for line in lines).encode())
    blocks = list(read_blocks(tmp_path / "text", size))
    assert [line for block in blocks for line in block.lines()] == lines
    assert all(block.lines()[0] == lines[block.first_line - 1] for block in blocks)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", b"fine\nbad \xff\n", "line 2: not UTF-8"),
        ("a.txt", "text".encode("utf-16-le"), "line 1: not UTF-8"),
        ("a.gz", gzip.compress(b"text\n" * 99)[:-9], "damaged"),
        ("a.jsonl", b'{"text": "a"}\n{"text": \n', "line 2: not JSON"),
        ("a.jsonl", b'{"body": "a"}\n', 'line 1: no "text"'),
    ],
)
def test_bad_files_are_named_with_their_line(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        list(read_articles([tmp_path / name]))


def test_a_failed_output_leaves_the_old_one(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyError), whole_output(tmp_path / "out") as draft:
        draft.write_text("half")
        raise KeyError
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out", "old")]


@pytest.mark.parametrize(
    ("article", "found"),
    [
        ("前文。台風１２号は９日、半島に上陸した。後文。", {0}),
        ("台風 12 号は9日、\n半島に上陸した", {0}),
        ("It rained. “The dam didn’t hold on Friday,” they said.", {1}),
        ("台風12号は9日、半島を通過した。", set()),
        ("Yes. はい。", set()),
    ],
)
def test_exclusion_ignores_spacing_and_width_but_not_words(article, found):
    exclusion = Exclusion(
        ["台風12号は9日、半島に上陸した。", "`` The dam did n't hold on Friday , '' they said .", "Yes.", "はい。"]
    )
    assert (exclusion.searched, exclusion.too_short) == (2, 2)
    assert exclusion.found_in(article) == pickle.loads(pickle.dumps(exclusion)).found_in(article) == found


@given(st.lists(st.tuples(st.sampled_from(["a", "b", "ab", "の"]), st.booleans()), min_size=1, max_size=9))
def test_alignment_spells_any_deletion(marked):
    words, reference = [word for word, _ in marked], " ".join(word for word, kept in marked if kept)
    kept, pure = align(words, reference)
    assert pure and "".join(words[index] for index in kept) == reference.replace(" ", "")


def test_alignment_prefers_few_gaps_and_notices_rewriting():
    assert align(["the", "cat", "saw", "the", "dog", "."], "The dog.") == ([3, 4, 5], True)
    assert align(["the", "cat", "saw", "the", "dog"], "cat chased the dog") == ([1, 3, 4], False)


@pytest.mark.parametrize(
    "line", ['{"text": "a"}', '{"text": "a", "references": "a"}', '{"text": "a", "references": [""]}']
)
def test_bad_pairs(tmp_path, line):
    (tmp_path / "pairs").write_text(line)
    with pytest.raises(InputError, match="line 1"):
        read_pairs([tmp_path / "pairs"])
