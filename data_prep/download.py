"""What a user downloaded, zipped or unpacked, as one read-only tree."""

from __future__ import annotations

import functools
import json
import re
import sys
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from coopjax.errors import InputError, reading

MAX_DEPTH = 3
"""How many folders deep the search for a data set's top names goes."""
MAX_FILE_BYTES = 500_000_000


class Download:
    """Finds the files and folders whose names match `top`, in `paths` and in the zips among them.

    They form the top level of the tree, whatever folders or archives hold them. Folders of one name are
    merged, so a set that comes in many archives reads as one. Nothing is extracted.
    """

    def __init__(self, paths: Iterable[Path], top: str) -> None:
        self._top = re.compile(top)
        self._unpacked: dict[str, list[Path]] = {}
        self._zipped: dict[str, Any] = {}  # Nested by folder, with (archive, member) as leaves.
        for path in paths:
            self._search(path, MAX_DEPTH)

    def _search(self, path: Path, depth: int) -> None:
        if self._top.fullmatch(path.name):
            self._unpacked.setdefault(path.name, []).append(path)
        elif path.is_dir():
            with reading(path):
                children = sorted(filter(_shown, (child.name for child in path.iterdir()))) if depth else []
            for name in children:
                self._search(path / name, depth - 1)
        elif path.suffix.lower() == ".zip":
            self._index(path)

    def _index(self, path: Path) -> None:
        try:
            archive = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError) as error:
            raise InputError(f"{path}: not a whole zip archive ({error}); download it again") from None
        for member in archive.infolist():
            parts = member.filename.split("/")
            start = next((i for i, part in enumerate(parts) if self._top.fullmatch(part)), None)
            if start is not None and not member.is_dir() and all(map(_shown, parts)):
                folder = self._zipped
                for part in parts[start:-1]:
                    folder = folder.setdefault(sys.intern(part), {})
                folder.setdefault(sys.intern(parts[-1]), (archive, member))

    def _on_disk(self, name: str) -> list[Path]:
        top, *rest = name.split("/")
        return [] if ".." in rest else [path.joinpath(*rest) for path in self._unpacked.get(top, [])]

    def _in_zip(self, name: str) -> Any:
        def child(node: Any, part: str) -> Any:
            return node.get(part) if isinstance(node, dict) else None

        return functools.reduce(child, name.split("/"), self._zipped)

    def __contains__(self, name: str) -> bool:
        return self._in_zip(name) is not None or any(path.exists() for path in self._on_disk(name))

    def names(self, folder: str = "") -> list[str]:
        """What a folder holds, sorted; nothing if there is no such folder."""
        if not folder:
            return sorted({*self._unpacked, *self._zipped})
        zipped = self._in_zip(folder)
        unpacked = (child.name for path in self._on_disk(folder) if path.is_dir() for child in path.iterdir())
        return sorted({*filter(_shown, unpacked), *(zipped if isinstance(zipped, dict) else ())})

    def read(self, name: str) -> bytes:
        """Raises `ValueError` if the file is missing, damaged or too large."""
        for path in self._on_disk(name):
            if path.is_file():
                _check_size(path.stat().st_size)
                return path.read_bytes()
        if not isinstance(leaf := self._in_zip(name), tuple):
            raise ValueError(f"{name.rpartition('/')[2]} is missing")
        archive, member = leaf
        _check_size(member.file_size)
        try:
            return archive.read(member)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
            raise ValueError(f"damaged in {archive.filename}") from None

    def text(self, name: str) -> str:
        return self.read(name).decode("utf-8-sig")

    def json(self, name: str) -> Any:
        return json.loads(self.text(name), strict=False)


def _shown(name: str) -> bool:
    """False for what archivers and file managers leave behind."""
    return not name.startswith((".", "__MACOSX"))


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise ValueError(f"larger than the limit of {MAX_FILE_BYTES:,} bytes")
