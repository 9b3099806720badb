"""Where bytes enter and leave: compression, encodings, pipes and safe replacement of outputs."""

from __future__ import annotations

import codecs
import io
import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from typing import IO, NamedTuple, cast

from .._kernels.parsing import MAX_LINE
from .._support.parallel import prefetched
from ..errors import InputError, at

Path = str | os.PathLike[str]
Follower = Callable[[int, int], object]  # gets a growing file, and the end of its whole lines

LINE_TOO_LONG = f"the line is longer than the limit of {MAX_LINE >> 20} MiB"
NOT_UTF8 = "the text is not UTF-8; name its encoding with --encoding, such as latin-1 or utf-16"
PARQUET = b"PAR1"  # how such a file starts
LONE_CR = "the lines end in carriage returns alone; save the file with line feeds"

_COMPRESSED = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ)|(?P<zst>\x28\xb5\x2f\xfd)"
)
_JSON_ARRAY = re.compile(rb"(\xef\xbb\xbf)?\s*\[\s*[\[{]")  # json.dump puts it on one line
_CHUNK = 1 << 20

# Once glibc has seen a block this large freed, it keeps smaller ones for the next chunk or batch
# and does not hand them back to the system, to be faulted in again page by page.
bytes(16 << 20)


class Scan(NamedTuple):
    """What `parsing.scan` found in the lines that start before byte `last`, since the last scan."""

    style: str
    last: int
    ids: bytes
    id_offsets: bytes
    runs: bytes
    lines: int


class InputFile(NamedTuple):
    """UTF-8 that can be read at any position: the user's file, or an unnamed unpacked copy."""

    name: str
    handle: IO[bytes]
    size: int
    scans: Sequence[Scan] = ()  # of its start, if that was indexed while it was being opened

    def line_at(self, offset: int) -> bytes:
        """The line that starts here, with a line feed even if the file ends without one."""
        size = 1024
        while True:
            data = os.pread(self.handle.fileno(), size, offset)
            if b"\n" in data or len(data) < size:
                return data.partition(b"\n")[0] + b"\n"
            size *= 8


def name_of(path: Path) -> str:
    return "standard input" if path == "-" else os.fspath(path)


def ends_lines_with_cr(data: bytes) -> bool:
    """Whether a file's start has no line feed, but a carriage return with more after it."""
    return b"\n" not in data and b"\r" in data.rstrip()


def _codec(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(f'--encoding is "{encoding}", which is no known text encoding') from None
    return codecs.lookup(encoding).name


def _open(path: Path) -> io.BufferedReader:
    return open(os.dup(0) if path == "-" else path, "rb")


def _compression(file: io.BufferedReader) -> str | None:
    """The kind that its first bytes show. xopen would go by its name."""
    found = _COMPRESSED.match(file.peek(10))
    return found.lastgroup if found else None


def are_regular(paths: Iterable[Path]) -> bool:
    """A pipe can be read only once, and a thread that waits for one cannot be interrupted."""
    return all(path != "-" and os.path.isfile(path) for path in paths)


def is_compressed(path: Path) -> bool:
    """For a regular file. One that cannot be read is not, and gets its error when it is opened."""
    with suppress(OSError), _open(path) as file:
        return _compression(file) is not None
    return False


def _unpacked(file: io.BufferedReader, name: str) -> Iterator[bytes]:
    if (compression := _compression(file)) is None:
        yield from iter(lambda: file.read(_CHUNK), b"")
        return
    from xopen import xopen

    try:
        with xopen(file, "rb", threads=0, format=compression) as plain:
            yield from iter(lambda: plain.read(_CHUNK), b"")
    except Exception as error:  # every compression library has error types of its own
        raise InputError(
            f"{name}: the compressed file is truncated or damaged ({error})"
        ) from error


def _chunks(file: io.BufferedReader, name: str, encoding: str) -> Iterator[bytes]:
    """The file unpacked and, if it is in another encoding, as UTF-8. Endless lines are refused,
    but for those of a table that is not read by lines."""
    chunks = _unpacked(file, name)
    first = next(chunks, b"")
    chunks = chain([first], chunks)
    if _codec(encoding) != "utf-8" and not first.startswith(PARQUET):
        chunks = map(str.encode, codecs.iterdecode(chunks, encoding))
    unbroken, has_lines = 0, None
    try:
        for chunk in chunks:
            if has_lines is None:
                has_lines = not (chunk.startswith(PARQUET) or _JSON_ARRAY.match(chunk))
            last = chunk.rfind(b"\n")
            unbroken = unbroken + len(chunk) if last < 0 else len(chunk) - last - 1
            if has_lines and unbroken > MAX_LINE:
                raise InputError(f"{name}: a line is longer than the limit of {MAX_LINE >> 20} MiB")
            yield chunk
    except UnicodeError as error:
        raise InputError(
            f"{name}: the text is not {encoding} ({error}); check --encoding"
        ) from error


def read_chunks(path: Path, encoding: str = "utf-8") -> Iterator[bytes]:
    """A file's bytes piece by piece, unpacked and recoded but not checked as UTF-8."""
    with _open(path) as file:
        yield from _chunks(file, name_of(path), encoding)


def read_utf8(path: Path, encoding: str = "utf-8") -> bytes:
    """A whole file as valid UTF-8, without a byte-order mark."""
    data = b"".join(read_chunks(path, encoding)).removeprefix(codecs.BOM_UTF8)
    try:
        data.decode()
    except UnicodeDecodeError as error:
        raise at(name_of(path), data.count(b"\n", 0, error.start) + 1, NOT_UTF8) from None
    return data


def spool(
    name: str, chunks: Iterable[bytes], closing: ExitStack, follow: Follower | None = None
) -> InputFile:
    """Writes chunks to a temporary file that has no name, so that nothing can leave it behind."""
    import tempfile

    copy = closing.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    try:
        for chunk in chunks:
            copy.write(chunk)
            if follow and (whole := chunk.rfind(b"\n") + 1):
                copy.flush()
                follow(copy.fileno(), copy.tell() - len(chunk) + whole)
        copy.flush()
    except OSError as error:
        raise InputError(
            f"{name}: cannot unpack into {tempfile.gettempdir()} ({error.strerror}); "
            "set TMPDIR to a folder with room"
        ) from error
    return InputFile(name, copy, copy.tell())


def open_input(
    path: Path, encoding: str, closing: ExitStack, follow: Follower | None = None
) -> InputFile:
    """Opens a file for reading at any position, until `closing` is closed.

    With `follow`, a second thread unpacks while this one writes the copy and follows it.
    """
    file, name = closing.enter_context(_open(path)), name_of(path)
    status = os.fstat(file.fileno())
    in_place = stat.S_ISREG(status.st_mode) and file.tell() == 0 and _codec(encoding) == "utf-8"
    if in_place and not _compression(file):
        return InputFile(name, file, status.st_size)
    chunks = _chunks(file, name, encoding)
    if follow is None:
        return spool(name, chunks, closing)
    ahead = prefetched(chunks)
    try:
        return spool(name, ahead, closing, follow)
    finally:
        ahead.close()


@contextmanager
def replacing(path: Path, draft_name: str = ".listnet-fast") -> Iterator[IO[bytes]]:
    """Writes beside `path` and renames into place at the end, so a failure leaves it as it was."""
    if path == "-":
        if sys.stdout is None:
            raise InputError("standard output is closed; give --out")
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device cannot be replaced
        with open(path, "wb") as device:
            yield device
        return
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f"{draft_name}-{os.urandom(6).hex()}.part")
    try:
        with open(draft, "xb+") as file:
            with suppress(FileNotFoundError):
                os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode))
            with _packed(file, os.path.splitext(path)[1]) as output:
                yield output
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        if error.filename in (None, draft):
            error.filename = os.fspath(path)
        raise
    finally:
        with suppress(OSError):
            os.unlink(draft)


def print_result(text: str) -> None:
    """Writes lines to standard output, as UTF-8 whatever the locale."""
    with replacing("-") as output:
        output.write(f"{text}\n".encode())


@contextmanager
def _packed(file: IO[bytes], suffix: str) -> Iterator[IO[bytes]]:
    if suffix not in (".gz", ".bz2", ".xz", ".zst"):
        yield file
        return
    from xopen import xopen

    with (
        open(file.fileno(), "wb", closefd=False) as raw,
        xopen(raw, "wb", threads=0, format=suffix[1:]) as packed,
    ):
        yield cast(IO[bytes], packed)
