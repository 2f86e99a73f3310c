import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from samples import zipf_lines

import lmkit
from lmkit import columns, memory

LMKIT = Path(sys.executable).with_name("lmkit")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "text"
    path.write_text("\n".join(zipf_lines(100_000, 0, 20_000)))
    return path


@pytest.fixture
def no_room(monkeypatch):
    """Every large array goes to a file, and is filled in several windows."""
    monkeypatch.setattr(memory, "_WINDOW_BYTES", 1 << 20)
    monkeypatch.setattr(memory.Budget, "_fits", lambda budget, size: False)


@pytest.mark.parametrize("options", [{}, {"smoothing": "katz", "prune": [0, 1], "top": 5000}])
def test_bytes_do_not_depend_on_memory_or_threads(corpus, tmp_path, request, options):
    def files(threads):
        with lmkit.resources(threads=threads, temp=tmp_path):
            model = lmkit.build(corpus, 4, **options)
            for name in ("lm.arpa", "lm.binary", "lm.trie"):
                model.save(tmp_path / name)
                lmkit.load(tmp_path / name.replace("binary", "arpa")).save(tmp_path / f"{name}.binary")
        return {file.name: file.read_bytes() for file in tmp_path.iterdir()}

    plenty = files(1)
    request.getfixturevalue("no_room")
    assert len(plenty) == 6 and files(3) == plenty


def peak_bytes(*arguments, cwd):
    process, peak = psutil.Popen([LMKIT, *arguments], cwd=cwd), 0
    while process.poll() is None:
        usage = process.memory_info()
        peak = max(peak, usage.rss - usage.shared)
        time.sleep(0.005)
    assert process.returncode == 0
    return peak


@pytest.mark.skipif(sys.platform != "linux", reason="tells private memory from the page cache as Linux does")
def test_the_budget_is_kept(tmp_path):
    words = np.char.mod("%x", np.arange(50_000)).astype(object)[
        np.random.default_rng(0).integers(0, 50_000, (200_000, 20))
    ]
    (tmp_path / "text").write_text("\n".join(map(" ".join, words)))
    build, limit = ["build", "text", "--order", "4", "-o", "lm.binary"], 300 << 20
    assert peak_bytes(*build, cwd=tmp_path) > 2 * limit
    assert peak_bytes(*build, "--memory", "300M", cwd=tmp_path) < 1.1 * limit


def test_a_full_temporary_folder(corpus, tmp_path, monkeypatch, no_room):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(memory.tempfile, "TemporaryFile", full)
    with pytest.raises(lmkit.InputError, match=r"No space left on device; give --temp"):
        lmkit.build(corpus, temp=tmp_path)


def test_a_failed_write_keeps_the_old_model(corpus, tmp_path):
    (tmp_path / "lm.arpa").write_text("old")
    command = ["sh", "-c", 'ulimit -f 4000; exec "$@"', "sh", LMKIT, "build", corpus, "-o", "lm.arpa"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and "lm.arpa: File too large" in done.stderr and "Traceback" not in done.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_an_interruption_keeps_the_old_model(corpus, tmp_path):
    (tmp_path / "lm.arpa.xz").write_text("old")
    command = [LMKIT, "build", corpus, "--order", "5", "-o", "lm.arpa.xz", "--temp", "."]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while not list(tmp_path.glob(".lmkit-*/*")) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().endswith("lmkit: interrupted\n")
    assert process.returncode == 130 and [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("text", "size"), [("300M", 300 << 20), ("1.5g", 3 << 29), ("2GiB", 2 << 30), (77, 77)])
def test_sizes(text, size):
    assert memory.parse_size(text) == size


@pytest.mark.parametrize("options", [{"memory": "lots"}, {"memory": "10M"}, {"temp": "missing"}, {"threads": 0}])
def test_refusals(options):
    with pytest.raises(lmkit.InputError):
        lmkit.build(["a b"], **options)


def test_marks_reach_every_window(tmp_path, no_room):
    indices = np.arange(0, 3_000_000, 7, dtype=np.uint32)
    with lmkit.resources(temp=tmp_path):
        marks = columns.mark(indices, memory.new_array(3_000_000, np.bool_), indices % 2 == 0)
    assert len(memory.windows(marks)) == 3 and np.array_equal(np.flatnonzero(marks), indices[::2])


def test_only_mapped_arrays_are_written_in_windows(tmp_path, no_room):
    size = 600_000
    with lmkit.resources(temp=tmp_path):
        mapped = memory.new_array(size, np.uint32)[:-1]
    assert memory.windows(mapped) == [(0, 1 << 18), (1 << 18, 1 << 19), (1 << 19, size - 1)]
    assert memory.windows(np.zeros(size, np.uint32)) == [(0, size)]
