"""Where caches live, and ways of writing that lose nothing."""

import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from coopjax.errors import InputError, reading


def cache_dir(name: str) -> Path:
    """A folder whose content can be made again; `COOPJAX_CACHE` moves it."""
    return Path(os.environ.get("COOPJAX_CACHE") or platformdirs.user_cache_dir("coopjax")) / name


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path beside `path`, which takes its place if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def claim_output(folder: Path, names: Iterable[str], overwrite: bool) -> None:
    """Makes `folder`, and refuses it if any of these files, or folders with content, are already there."""
    for path in (folder / name for name in names):
        if not overwrite and (any(path.iterdir()) if path.is_dir() else path.exists()):
            raise InputError(f"{path} already exists; choose another --out, or pass --overwrite")
    with reading(folder):
        folder.mkdir(parents=True, exist_ok=True)


class FileNames:
    """Gives each id a file stem that is harmless and, even where case is ignored, its own."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def __call__(self, name: str) -> str:
        base = re.sub(r"[^\w-]", "_", name).lstrip("-")[-60:] or "_"
        stem = base if base.casefold() not in self._taken else f"{base}-{len(self._taken)}"
        while stem.casefold() in self._taken:
            stem += "_"
        self._taken.add(stem.casefold())
        return stem
