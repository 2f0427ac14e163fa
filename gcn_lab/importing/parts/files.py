"""Paths, folders and archives become a flat list of sources, read only on demand. Nothing is written to disk."""

from __future__ import annotations

import codecs
import gzip
import io
import os
import re
import tarfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import webencodings

from gcn_core.errors import InputError

from . import limits
from .damage import reading


@dataclass(frozen=True)
class File:
    """A file in memory, such as an upload. The name tells its format and is never used as a path."""

    name: str
    data: bytes = field(repr=False)


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    size: int
    open: Callable[[], Any]  # gives a binary stream, in a `with`

    @classmethod
    def of(cls, file: File | Path) -> Source:
        if isinstance(file, File):
            return cls(file.name, len(file.data), partial(io.BytesIO, file.data))
        return cls(file.name, file.stat().st_size, partial(file.open, "rb"))

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name.replace("\\", "/"))

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read(self.size + 1)  # with no size, a zip would unpack all that a false header hides

    def pieces(self) -> Iterator[bytes]:
        with self.open() as stream:
            yield from iter(partial(stream.read, limits.MEGABYTE), b"")

    def count(self, pattern: bytes | re.Pattern[bytes], limit: int, things: str) -> int:
        """A pass that parses nothing, so that a file past a limit is refused at once."""
        found = 0
        for piece in self.pieces():
            found += piece.count(pattern) if isinstance(pattern, bytes) else len(pattern.findall(piece))
            limits.check_count(self.name, found, limit, f"or more {things}")
        return found

    @contextmanager
    def text(self, encoding: str | None = None, errors: str = "strict") -> Iterator[io.TextIOWrapper]:
        """A byte-order mark decides the encoding. Without one it is the one given, or UTF-8."""
        with self.open() as stream:
            start = stream.read(3)
        codec = webencodings.decode(start, _encoding(encoding or "utf-8"))[1].codec_info.name
        try:
            with self.open() as stream:
                if start.startswith(mark := "\ufeff".encode(codec, "ignore")):
                    stream.read(len(mark))
                yield io.TextIOWrapper(stream, codec, errors)
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not {codec.upper()} text. Choose its encoding, and check that its letters come out "
                "right: cp1252 is Western, gbk is Chinese, shift_jis is Japanese. Or save it as CSV UTF-8."
            ) from error


def _encoding(name: str) -> webencodings.Encoding:
    try:
        " ".encode(name)  # refuses the codecs that are not for text
        return webencodings.lookup(name) or webencodings.Encoding(name, codecs.lookup(name))
    except (LookupError, ValueError) as error:
        raise InputError(f"The encoding {name:.40} is unknown. Try utf-8, cp1252, gbk or utf-16-le.") from error


def gather(given: Iterable[File | str | os.PathLike[str]]) -> list[Source]:
    """Every file in what was given, sorted by name so that the order they came in cannot matter."""
    allowance = limits.Allowance()
    sources: list[Source] = []
    for item in given:
        if isinstance(item, File) and len(item.data) > limits.MAX_UPLOAD_BYTES:
            megabytes = limits.MAX_UPLOAD_BYTES // limits.MEGABYTE
            raise InputError(f"{item.name} is past the limit of {megabytes} MB an upload. Zip it.")
        for source in [Source.of(item)] if isinstance(item, File) else _in_path(Path(item), allowance):
            with reading(source.name, "an archive"):
                sources += _unpack(source, allowance)
    seen: Counter[str] = Counter()
    for index, source in enumerate(sources):  # options are given by name, so each needs its own
        seen[source.name] += 1
        if seen[source.name] > 1:
            sources[index] = replace(source, name=f"{seen[source.name]}/{source.name}")
    return sorted(sources, key=lambda source: source.name)


def zip_members(source: Source, allowance: limits.Allowance) -> list[Source]:
    """The files in a zip, once the sizes that it declares have been accepted."""
    archive = zipfile.ZipFile(io.BytesIO(source.read()))
    for member in archive.infolist():
        allowance.take(source.name, member.file_size)
        # Only these two methods let zipfile stop unpacking at the declared size.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
            raise InputError(f"{source.name} has a password or an unusual compression. Save it as an ordinary zip.")
    files = (member for member in archive.infolist() if not member.is_dir())
    return [Source(member.filename, member.file_size, partial(archive.open, member)) for member in files]


def _is_litter(name: str) -> bool:
    """Hidden files, thumbnails, macOS resource forks and the lock files of an open spreadsheet."""
    parts = [part.lower() for part in re.split(r"[/\\]", name) if part not in (".", "..")]
    return any(part.startswith((".", "~$")) or part in ("__macosx", "thumbs.db", "desktop.ini") for part in parts)


def _in_path(path: Path, allowance: limits.Allowance) -> list[Source]:
    with reading(str(path), "a file or folder"):
        path = path.expanduser()
        if not (path.is_file() or path.is_dir()):
            raise InputError(f"There is no file or folder {path}, and no built-in graph of that name.")
        sources = []
        for entry in path.rglob("*") if path.is_dir() else [path]:
            name = entry.relative_to(path).as_posix() if entry != path else path.name
            if entry.is_file() and (entry == path or not _is_litter(name)):
                sources.append(replace(Source.of(entry), name=name))
                allowance.take(str(path), sources[-1].size)
        return sources


def _unpack(source: Source, allowance: limits.Allowance) -> list[Source]:
    source = _gunzipped(source, allowance)
    if source.suffix not in (".zip", ".tar"):
        return [source]
    members = zip_members(source, allowance) if source.suffix == ".zip" else _tar_members(source, allowance)
    return [_gunzipped(member, allowance) for member in members if not _is_litter(member.name)]


def _gunzipped(source: Source, allowance: limits.Allowance) -> Source:
    if source.suffix not in (".gz", ".tgz"):
        return source

    @contextmanager
    def unpacking() -> Iterator[gzip.GzipFile]:
        with source.open() as packed, gzip.open(packed) as stream:
            yield stream

    inner = Source(source.name[: -len(source.suffix)] + (".tar" if source.suffix == ".tgz" else ""), 0, unpacking)
    before = allowance.size
    for piece in inner.pieces():  # gzip declares no size that can be trusted
        allowance.grow(source.name, len(piece))
    return replace(inner, size=allowance.size - before)


def _tar_members(source: Source, allowance: limits.Allowance) -> Iterator[Source]:
    """A packed tar can only be read from its start, so each member is packed again on its own, with a fast codec."""
    import pyarrow as pa

    def unpacking(packed: pa.Buffer) -> IO[bytes]:
        return io.BufferedReader(pa.CompressedInputStream(pa.BufferReader(packed), "zstd"))

    with source.open() as whole, tarfile.open(fileobj=whole, mode="r:") as archive:
        for member in archive:
            allowance.take(source.name, 0)  # the tar's own bytes are counted already
            if member.isfile() and not member.issparse():
                packed = pa.BufferOutputStream()
                with pa.CompressedOutputStream(packed, "zstd") as stream:
                    for piece in Source("", 0, partial(archive.extractfile, member)).pieces():
                        stream.write(piece)
                yield Source(member.name.removeprefix("./"), member.size, partial(unpacking, packed.getvalue()))
