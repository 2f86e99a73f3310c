import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import compressor

ROOT = Path(__file__).parents[1]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the shared data folder")
    return folder


@pytest.fixture(scope="session")
def kenlm():
    return pytest.importorskip("kenlm", reason="needs the kenlm module")


@pytest.fixture(scope="session")
def kenlm_programs():
    if not (shutil.which("lmplz") and shutil.which("build_binary")):
        pytest.skip("needs lmplz and build_binary on PATH")


@pytest.fixture(scope="session")
def prepared(examples, tmp_path_factory):
    """Untrained model folders by language. A test that changes one copies it first."""
    folders = {language: tmp_path_factory.mktemp(language) for language in ("ja", "en")}
    for language, folder in folders.items():
        compressor.prepare(examples / f"news-{language}.txt", folder, language)
    return folders


@pytest.fixture
def run(tmp_path):
    """Run the installed command in the test's own folder."""

    def run(*arguments, stdin="", succeeds=True):
        command = [Path(sys.executable).with_name("lmkit"), *map(str, arguments)]
        given = stdin if isinstance(stdin, bytes) else stdin.encode()
        done = subprocess.run(command, input=given, capture_output=True, cwd=tmp_path)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert (done.returncode == 0) == succeeds, done.stderr
        return done

    return run
