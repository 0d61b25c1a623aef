"""Opening plain, gzipped and Excel files, and reading them as lines of UTF-8."""

import os
import zlib
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import BufferedReader, BytesIO
from itertools import islice
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
import webencodings
from isal import igzip, isal_zlib

from chromview_core import limits
from chromview_core.errors import InputError
from chromview_core.runtime import Runtime, ahead

_GZIP_MAGIC = b"\x1f\x8b"
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_BGZF_START = b"\x1f\x8b\x08\x04"
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_OTHER_COMPRESSION = {b"BZh9": "bzip2", b"\xfd7zX": "xz", b"\x28\xb5\x2f\xfd": "zstd"}
# isal's stub has its exception class as an instance.
INFLATION_ERRORS = (EOFError, igzip.BadGzipFile, zlib.error, cast(type[Exception], isal_zlib.error))
_HEAD_BYTES = 1 << 16
_HEAD_CHUNKS = 256


@dataclass(frozen=True)
class Chunk:
    """Whole lines of UTF-8, each ending in a bare line feed."""

    data: bytes
    line: int  # The number of the first, from 1.
    fraction: float  # How much of the file has been read, these lines included.

    @property
    def lines(self) -> list[str]:
        return self.data.decode().split("\n")[:-1]


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """The file's bytes, inflated if its content is gzip. Damage raises `InputError`."""
    with _open_file(path) as file, _inflating(file, path) as stream:
        yield stream


def read_chunks(path: Path, size: int) -> Generator[Chunk, None, None]:
    """The file in pieces of about `size` bytes, whatever its line ends and byte-order mark."""
    with _open_file(path) as file, _inflating(file, path) as inflated:
        length, line, rest = os.fstat(file.fileno()).st_size, 1, b""
        for block in _utf8_blocks(inflated, path, size):
            # A final carriage return may be half of a Windows line end.
            cut = (block.rfind(b"\n") + 1) or (block.rfind(b"\r", 0, -1) + 1)
            data = _with_line_feeds(b"".join((rest, memoryview(block)[:cut]))) if cut else b""
            rest = block[cut:] if cut else rest + block
            count = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
            if len(rest) > limits.LINE_BYTES or data.find(b"\n") > limits.LINE_BYTES:
                cause = f"the line is longer than the limit of {limits.LINE_BYTES:,} bytes"
                raise InputError(cause, path, line + count * (len(rest) > limits.LINE_BYTES))
            if data:
                yield Chunk(data, line, min(1.0, file.tell() / length))
                line += count
        if rest := rest.rstrip(b"\r\x1a"):
            yield Chunk(_with_line_feeds(rest) + b"\n", line, 1.0)
        elif line == 1:
            raise InputError("the file is empty", path)


def stream_chunks(path: Path, size: int, runtime: Runtime) -> Iterator[Chunk]:
    """With progress, for a reader that has none of its own."""
    for chunk in ahead(read_chunks(path, size), runtime.threads):
        runtime.report(f"Reading {path.name}", chunk.fraction)
        yield chunk


def read_lines(path: Path) -> Iterator[str]:
    """Every line, without its end. A byte that is not UTF-8 becomes U+FFFD."""
    for chunk in read_chunks(path, _HEAD_BYTES):
        yield from chunk.lines


def read_head(path: Path, count: int) -> list[str]:
    """The first lines: all those of a header of comments, and at least about `count` more."""
    lines: list[str] = []
    for chunk in islice(read_chunks(path, _HEAD_BYTES), _HEAD_CHUNKS):
        lines += chunk.lines
        count -= chunk.data.count(b"\n") - chunk.data.count(b"\n#") - 1
        if count <= 0:
            break
    return lines


def _with_line_feeds(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _open_file(path: Path) -> BufferedReader:
    try:
        return path.open("rb")
    except FileNotFoundError:
        raise InputError("there is no such file", path) from None
    except (IsADirectoryError, PermissionError):  # Windows raises the second for a folder.
        if not path.is_dir():
            raise
        raise InputError("this is a folder, not a file", path) from None


@contextmanager
def _inflating(file: BufferedReader, path: Path) -> Iterator[BinaryIO]:
    start = file.peek(16)[:16]
    if not file.seekable():
        raise InputError("this is a pipe, which cannot be read twice; save it as a file", path)
    if packing := _OTHER_COMPRESSION.get(start[:4]):
        raise InputError(f"the file is packed with {packing}; unpack it, or use gzip", path)
    if not start.startswith(_GZIP_MAGIC):
        yield file
        return
    try:
        with igzip.IGzipFile(fileobj=file) as stream:  # type: ignore[no-untyped-call]
            yield cast(BinaryIO, stream)
    except INFLATION_ERRORS as error:
        raise InputError(f"the gzip file is truncated or damaged ({error})", path) from error
    if start.startswith(_BGZF_START) and start[12:14] == b"BC":
        # Cut between two blocks, a bgzip file is still valid gzip.
        file.seek(-len(_BGZF_END), os.SEEK_END)
        if file.read() != _BGZF_END:
            raise InputError("the file is truncated: bgzip's end-of-file marker is missing", path)


def _utf8_blocks(stream: BinaryIO, path: Path, size: int) -> Iterator[bytes]:
    start = stream.read(5)
    stream.seek(0)
    if start == b"{\\rtf":
        raise InputError("this is rich text (RTF); save it as plain text", path)
    if start.startswith(_WORKBOOK_MAGIC):
        stream = BytesIO(_workbook_as_text(stream.read(), path))
    texts, _ = webencodings.iter_decode(iter(partial(stream.read, size), b""), "utf-8")
    return map(str.encode, texts)


def _workbook_as_text(workbook: bytes, path: Path) -> bytes:
    """The first worksheet with a table, as tab-separated lines numbered like its rows."""
    import fastexcel
    import polars as pl

    try:
        reader = fastexcel.read_excel(workbook)
        sheets = [
            reader.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in reader.sheet_names
        ]
        visible = [sheet for sheet in sheets if sheet.visible == "visible" and sheet.width > 1]
        cells = (visible or sheets)[0].to_polars()
    except fastexcel.FastExcelError as error:
        cause = "this is an archive or a damaged workbook; unpack it, or save it as XLSX or CSV"
        raise InputError(cause, path) from error
    cells = cells.select(pl.all().str.replace_all(r"[\t\r\n]+", " "))
    return cells.write_csv(separator="\t", include_header=False, quote_style="never").encode()
