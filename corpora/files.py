"""Reading text in blocks of whole lines, and writing outputs that appear whole or not at all."""

import codecs
import errno
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import orjson
from xopen import xopen

from corpora.parallel import setting
from corpora.reporting import InputError

type PathLike = str | os.PathLike[str]
BLOCK_BYTES = 1 << 21
MOST_LINE_BYTES = 1 << 28
_UNDECODED = "lmkit-undecoded"
# Marks the place with what cannot become UTF-8, so that its line can be named.
codecs.register_error(_UNDECODED, lambda error: ("\udcff", getattr(error, "end", 0)))


class TextFormat(NamedTuple):
    """How the user's text files are written. Models are always UTF-8."""

    encoding: str = "utf-8"
    field: str = "text"  # that holds the text, in JSON Lines and tables


UTF8 = TextFormat()
text_format: ContextVar[TextFormat] = ContextVar("text_format", default=UTF8)


@contextmanager
def reading_text(encoding: str | None = None, field: str | None = None) -> Iterator[None]:
    """Read text files in this way inside. What is not given stays as it is."""
    outer = text_format.get()
    try:
        b"a".decode(encoding or "utf-8", "ignore")
    except LookupError, UnicodeError:
        raise InputError(f"no encoding is called {encoding!r}; try cp932, euc-jp, utf-16 or latin-1") from None
    with setting(text_format, TextFormat(codecs.lookup(encoding or outer.encoding).name, field or outer.field)):
        yield


class Block(NamedTuple):
    """Whole lines of valid UTF-8, each ending in a line feed."""

    data: bytes
    source: str
    first_line: int

    @classmethod
    def of(cls, texts: list[str]) -> Block:
        return cls("\n".join([*texts, ""]).replace("\0", " ").encode(), "", 1)

    def is_trickle(self) -> bool:
        """Whether so little arrived that its sender may be waiting for the answer."""
        return len(self.data) < 1 << 13

    def lines(self) -> list[str]:
        return self.data.decode().split("\n")[:-1]

    def place(self, line_index: int) -> str:
        return f"{self.source}, line {self.first_line + line_index}"


def is_piped(path: PathLike) -> bool:
    return os.fspath(path) == "-"


def is_url(path: PathLike) -> bool:
    return isinstance(path, str) and bool(re.match(r"[\w+:]+://", path))


def _open_url(url: PathLike) -> Any:
    try:
        import fsspec

        return fsspec.open(url, "rb", expand=False).open()
    except (ImportError, ValueError) as error:
        raise InputError(f"{url}: {error}; URLs need fsspec, and its package for that kind") from None
    except OSError as error:
        raise InputError(f"{url}: cannot be opened ({type(error).__name__}); check the URL") from None


def source_name(path: PathLike) -> str:
    return "standard input" if is_piped(path) else os.fspath(path)


def read_blocks(
    path: PathLike, size: int = BLOCK_BYTES, eager: bool = False, is_model: bool = False
) -> Iterator[Block]:
    """Read a file, compressed or not. With `eager`, lines of standard input are passed on as they arrive.

    A model's bytes are passed on unchecked.
    """
    source, line, encoding = source_name(path), 1, "utf-8" if is_model else text_format.get().encoding
    try:
        chunks = _read_chunks(path, size, eager)
        for data in _whole_lines(chunks if encoding == "utf-8" else _as_utf8(chunks, encoding)):
            if len(data) > MOST_LINE_BYTES and data.find(b"\n", 0, MOST_LINE_BYTES + 1) < 0:
                raise InputError(f"{source}, line {line}: over {MOST_LINE_BYTES >> 20} MB long; split it into lines")
            if line == 1:
                data = data.removeprefix(codecs.BOM_UTF8)
            block = Block(data, source, line)
            yield block if is_model else checked_text(block, encoding)
            line += int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))  # far faster than bytes.count
    except InputError, MemoryError:
        raise
    except Exception as error:  # each decompressor has error classes of its own
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{source}: {error.strerror}; check the path") from None
        fault = f"the compressed data is damaged ({error})"
        raise InputError(f"{source}, line {line} or later: {fault}; copy it again") from None


def read_lines(path: PathLike) -> Iterator[tuple[str, str]]:
    """Each line that is not blank, after its place for messages."""
    for block in read_blocks(path):
        yield from ((block.place(index), line) for index, line in enumerate(block.lines()) if line.strip())


def _read_chunks(path: PathLike, size: int, eager: bool) -> Iterator[bytes]:
    piped = is_piped(path)
    with (
        _open_url(path) if is_url(path) else open(sys.stdin.fileno() if piped else path, "rb", closefd=not piped) as raw
    ):
        stream: Any = xopen(raw, "rb", threads=0)
        while chunk := stream.read1(size) if eager and piped else stream.read(size):
            yield chunk


def _as_utf8(chunks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    return (text.encode(errors="surrogatepass") for text in codecs.iterdecode(chunks, encoding, _UNDECODED))


def _whole_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    held: list[bytes] = []
    after_return, size = False, 0
    for chunk in chunks:
        if after_return:
            chunk = chunk.removeprefix(b"\n")
        after_return = chunk.endswith(b"\r")
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if end := chunk.rfind(b"\n") + 1:
            yield b"".join([*held, memoryview(chunk)[:end]])
            held, size = [], 0
        held.append(chunk[end:])
        if (size := size + len(held[-1])) > MOST_LINE_BYTES:
            break
    if any(held):
        yield b"".join([*held, b"\n"])


def checked_text(block: Block, encoding: str | None) -> Block:
    """A stray NUL becomes a space, as in KenLM. Many are valid UTF-8 too, but mean UTF-16 or a binary file."""
    fault = block.data.find(b"\0")
    if fault >= 0 and 4 * block.data.count(b"\0") < len(block.data):
        block, fault = block._replace(data=block.data.replace(b"\0", b" ")), -1
    try:
        block.data.decode()
    except UnicodeDecodeError as error:
        fault = error.start
    if fault >= 0:
        place, name = block.place(block.data.count(b"\n", 0, fault)), (encoding or "utf-8").upper()
        remedy = "name its encoding with --encoding, such as cp932 or euc-jp" if encoding else "convert it to UTF-8"
        raise InputError(f"{place}: not {name} text; {remedy}")
    return block


def parse_record(line: str, place: str, field: str = "text") -> dict[str, Any]:
    """One line of JSON Lines, which must have a string in this field."""
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError as error:
        raise InputError(f"{place}: not JSON ({error.msg}); write one JSON object a line") from None
    if not isinstance(record, dict) or not isinstance(record.get(field), str):
        raise InputError(f'{place}: no "{field}" string; write each line as {{"{field}": "..."}}, or give --field')
    return record


@contextmanager
def reading_stored(path: PathLike) -> Iterator[None]:
    """Turn whatever goes wrong in reading one of our own files into one clear error."""
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{path}: this part of the model is missing; restore it or build the model again") from None
    except Exception as error:  # archives, arrays and networks each have error classes of their own
        cause = type(error).__name__
        raise InputError(f"{path}: the file is damaged ({cause}); restore it or build the model again") from error


def check_version(path: PathLike, found: int, known: int) -> None:
    if found != known:
        raise InputError(f"{path}: format version {found}, but this lmkit reads version {known}; upgrade lmkit")


@contextmanager
def reading_versioned(path: Path, version: int) -> Iterator[dict[str, Any]]:
    """Read one of our JSON files."""
    with reading_stored(path):
        content = orjson.loads(path.read_bytes())
        check_version(path, content["version"], version)
        yield content


@contextmanager
def reading_arrays(path: Path, version: int) -> Iterator[Any]:
    """Read one of our archives of arrays. They hold no objects, so no code runs."""
    with reading_stored(path), path.open("rb") as stream, np.load(stream, allow_pickle=False) as arrays:
        check_version(path, int(arrays["version"]), version)
        yield arrays


def write_arrays(path: Path, version: int, **arrays: Any) -> None:
    with whole_output(path) as draft:
        np.savez_compressed(draft, version=version, **arrays)


def write_versioned(path: Path, version: int, content: dict[str, Any]) -> None:
    with whole_output(path) as draft:
        draft.write_bytes(orjson.dumps({**content, "version": version}, option=orjson.OPT_INDENT_2) + b"\n")


def _is_among(path: PathLike, inputs: Iterable[PathLike]) -> bool:
    """Whether a file is one of these. A dash is whatever standard input comes from."""
    for own in inputs:
        with suppress(OSError, ValueError):
            if os.path.samestat(os.stat(path), os.stat(sys.stdin.fileno() if is_piped(own) else own)):
                return True
    return False


def check_output(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse an output that cannot be written or would replace an input, before the work that makes it."""
    if not is_stream(path) and _is_among(path, inputs):
        raise InputError(f"{path}: this is also an input, and would be lost; give the output another name")
    folder = Path(path).resolve().parent
    if not is_stream(path) and not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{path}: cannot write in {folder}; create that folder or choose another")


def is_stream(path: PathLike) -> bool:
    """Whether an output is standard output, a device or a pipe, which cannot be replaced as a file is."""
    is_special = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    return is_piped(path) or is_special or os.fspath(path).startswith(("/dev/stdout", "/dev/fd/"))


@contextmanager
def open_output(path: PathLike, compress: bool = True) -> Iterator[IO[bytes]]:
    """Write a file whole, compressed as its name says, or write to a stream."""
    if is_stream(path):
        sys.stdout.flush()
        with open(sys.stdout.fileno(), "wb", closefd=False) if is_piped(path) else open(path, "ab") as stream:
            yield stream
    else:
        with whole_output(path) as draft, xopen(draft, "wb", threads=0) if compress else draft.open("wb") as packed:
            yield packed


@contextmanager
def whole_output(path: PathLike) -> Iterator[Path]:
    """Give a place to write a file or a folder, which takes the place of `path` if all goes well.

    A folder that exists receives the new files and keeps its others.
    """
    check_output(path)
    target = Path(path).resolve()
    scratch = Path(tempfile.mkdtemp(prefix=".lmkit-", dir=target.parent))
    try:
        draft = scratch / target.name
        yield draft
        if target.exists() and not (target.is_dir() if draft.is_dir() else target.is_file()):
            raise InputError(f"{path}: something of another kind has this name; choose another")
        if target.is_dir():
            for file in list(draft.iterdir()):
                file.replace(target / file.name)
        else:
            draft.replace(target)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise InputError(f"{path}: {error.strerror}, so it was left as it was; make room, or write elsewhere") from None
    finally:
        shutil.rmtree(scratch)
