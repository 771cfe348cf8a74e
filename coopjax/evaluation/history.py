"""Reads a run's `metrics.jsonl`."""

import contextlib
import json
from pathlib import Path

NAME = "metrics.jsonl"


def read_history(workdir: Path) -> list[dict[str, float]]:
    """Without the torn last line that a killed run may leave."""
    rows = []
    with contextlib.suppress(FileNotFoundError, json.JSONDecodeError):
        for line in (workdir / NAME).read_text(encoding="utf-8").splitlines():
            rows.append(json.loads(line))
    return rows
