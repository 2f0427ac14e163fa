"""Paths, folders and archives become a flat list of files in memory. Nothing is written to disk."""

from __future__ import annotations

import gzip
import io
import os
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from ..errors import InputError
from . import limits
from .messages import reading


@dataclass(frozen=True)
class File:
    """A file in memory, such as an upload. The name tells its format and is never used as a path."""

    name: str
    data: bytes = field(repr=False)

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name.replace("\\", "/"))

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def text(self, encoding: str | None = None) -> str:
        try:
            text = self.data.decode(encoding or "utf-8")
        except LookupError as error:
            raise InputError(f"The encoding {encoding} is unknown. Try utf-8, cp1252 or utf-16.") from error
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not {encoding or 'UTF-8'} text. Save it as UTF-8, or set encoding to the "
                "one it has: Excel on Windows writes cp1252, and utf-16 for Unicode Text."
            ) from error
        return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def gather(sources: Iterable[File | str | os.PathLike[str]]) -> list[File]:
    """Every file in the sources, sorted by name so that the order they came in cannot matter."""
    allowance = limits.Allowance()
    files: list[File] = []
    for source in sources:
        if isinstance(source, File):
            if len(source.data) > limits.MAX_UPLOAD_BYTES:
                megabytes = limits.MAX_UPLOAD_BYTES // limits.MEGABYTE
                raise InputError(f"{source.name} is past the limit of {megabytes} MB an upload. Zip it.")
            found: Iterable[File] = [source]
        else:
            found = _read_path(Path(source), allowance)
        for file in found:
            with reading(file.name, "an archive"):
                files += _unpack(file, allowance)
    return sorted((file for file in files if not _is_litter(file.name)), key=lambda file: file.name)


def read_members(archive: zipfile.ZipFile, name: str, allowance: limits.Allowance) -> Iterator[File]:
    """The files in a zip, once the sizes that it declares have been accepted."""
    members = archive.infolist()
    for member in members:
        allowance.take(name, member.file_size)
        # Only these two methods let zipfile stop unpacking at the declared size.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or member.flag_bits & 1:
            raise InputError(f"{name} has a password or an unusual compression. Save it as an ordinary zip.")
    for member in members:
        if not member.is_dir():
            with archive.open(member) as stream:
                yield File(member.filename, stream.read(member.file_size + 1))


def _is_litter(name: str) -> bool:
    """Hidden files, macOS resource forks and the lock files of an open spreadsheet."""
    parts = File(name, b"").path.parts
    return any(part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in parts)


def _read_path(path: Path, allowance: limits.Allowance) -> list[File]:
    with reading(str(path), "a file or folder"):
        path = path.expanduser()
        if not (path.is_file() or path.is_dir()):
            raise InputError(f"There is no file or folder {path}, and no built-in graph of that name.")
        accepted = {}
        for entry in path.rglob("*") if path.is_dir() else [path]:
            name = entry.relative_to(path).as_posix() if entry != path else path.name
            if entry.is_file() and not _is_litter(name):
                allowance.take(str(path), entry.stat().st_size)
                accepted[name] = entry
        return [File(name, entry.read_bytes()) for name, entry in accepted.items()]


def _unpack(file: File, allowance: limits.Allowance) -> list[File]:
    if file.suffix == ".zip":
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            return list(read_members(archive, file.name, allowance))
    if file.suffix in (".gz", ".tgz"):
        inner = file.name[: -len(file.suffix)] + (".tar" if file.suffix == ".tgz" else "")
        file = File(inner, _gunzip(file, allowance))
    if file.suffix == ".tar":
        return list(_untar(file, allowance))
    return [file]


def _gunzip(file: File, allowance: limits.Allowance) -> bytes:
    # gzip declares no size that can be trusted, so it is measured first, a piece at a time.
    allowance.take(file.name, 0)
    with gzip.open(io.BytesIO(file.data)) as stream:
        while piece := stream.read(limits.MEGABYTE):
            allowance.grow(file.name, len(piece))
        stream.seek(0)
        return stream.read()


def _untar(file: File, allowance: limits.Allowance) -> Iterator[File]:
    with tarfile.open(fileobj=io.BytesIO(file.data), mode="r:") as archive:
        for member in archive:
            allowance.take(file.name, 0)  # the tar's own bytes are counted already
            if member.isfile() and not member.issparse() and (stream := archive.extractfile(member)):
                yield File(member.name, stream.read())
