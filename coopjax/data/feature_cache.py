"""A frozen backbone's features, kept on disk under a size cap."""

import contextlib
import hashlib
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from coopjax.files import replacing

VERSION = 1
"""Part of every key: raise it when the same inputs would give other features."""


class FeatureCache:
    """Entries are named by a hash of all that they depend on.

    At the cap, entries that this run has not used make room, oldest first. Once there are none, further
    features are computed each time: evicting in an epoch's order would leave nothing to hit.
    """

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self.folder, self.max_bytes = folder, max_bytes
        self._opened, self._lock = time.time(), threading.Lock()
        self._old: list[tuple[float, int, Path]] | None = None
        self._bytes = 0

    def get(self, key: bytes, compute: Callable[[], np.ndarray]) -> np.ndarray:
        path = self.folder / f"{hashlib.sha256(bytes([VERSION]) + key).hexdigest()[:32]}.npy"
        with contextlib.suppress(OSError, ValueError, EOFError):  # Absent or damaged: make it again.
            features = np.load(path, allow_pickle=False)
            os.utime(path)
            return features
        features = compute()
        with contextlib.suppress(OSError):  # A cache that cannot be written costs only time.
            path.unlink(missing_ok=True)
            if self._make_room(features.nbytes + 128):
                with replacing(path) as scratch, scratch.open("wb") as file:
                    np.save(file, features)
        return features

    def _make_room(self, needed: int) -> bool:
        with self._lock:
            if self._old is None:
                entries = [(path.stat(), path) for path in self.folder.glob("*.npy")]
                self._old = sorted(((stat.st_mtime, stat.st_size, path) for stat, path in entries), reverse=True)
                self._bytes = sum(size for _, size, _ in self._old)
            while self._old and self._bytes + needed > self.max_bytes:
                _, size, path = self._old.pop()
                if path.stat().st_mtime < self._opened - 0.01:
                    path.unlink()
                    self._bytes -= size
            fits = self._bytes + needed <= self.max_bytes
            self._bytes += needed * fits
            return fits
