"""Reads what a run records in its workdir. Training writes it."""

import contextlib
import json
from pathlib import Path
from typing import Any

from coopjax.errors import reading

HISTORY, RECORD = "metrics.jsonl", "run.json"
VERSION = 1


def read_history(workdir: Path) -> list[dict[str, float]]:
    """Without the torn last line that a killed run may leave."""
    rows = []
    with contextlib.suppress(FileNotFoundError, json.JSONDecodeError):
        for line in (workdir / HISTORY).read_text(encoding="utf-8").splitlines():
            rows.append(json.loads(line))
    return rows


def read_record(workdir: Path) -> dict[str, Any]:
    """What the run was started with."""
    with reading(workdir / RECORD):
        record = json.loads((workdir / RECORD).read_text(encoding="utf-8"))
        if record["version"] > VERSION:
            raise ValueError(f"format version {record['version']} needs a newer coopjax")
    return record
