"""Runs side by side, as the paper's tables. Runs that differ only in their seed share a row."""

from __future__ import annotations

import collections
import dataclasses
import json
import re
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from coopjax.errors import InputError, reading
from coopjax.evaluation import published
from coopjax.evaluation.run_files import RECORD, read_record
from coopjax.evaluation.table_formats import FORMATS
from coopjax.evaluation.tables import HEADLINE, SCORES, Table, caption, headline, look_up

_ALIKE = ("data", "labels", "scene_types", "protocol", "iou_threshold")
_GROUPS = {
    "Layout and holistic understanding": ["layout.iou", "holistic.pg", "holistic.rg", "holistic.rr", "holistic.iou"],
    "Objects and camera": [
        "detection.mean_ap",
        "boxes.mean_iou3d",
        "boxes.mean_iou2d",
        "camera.pitch_mae_deg",
        "camera.roll_mae_deg",
    ],
}
_BY_CLASS = {"3D AP by class": "detection.ap", "3D box IoU by class": "boxes.iou3d"}


@dataclasses.dataclass(frozen=True)
class Run:
    folder: Path
    scores: dict[str, Any]
    config: dict[str, Any]

    @property
    def figures(self) -> dict[str, float]:
        """In per cent and degrees."""
        by_class = {
            f"{name}.{k}": v for name in _BY_CLASS.values() for k, v in (look_up(self.scores, name) or {}).items()
        }
        return {
            name: value * (1 if name.startswith("camera.") else 100)
            for name, value in (headline(self.scores) | by_class).items()
        }

    @property
    def experiment(self) -> str:
        config = {key: value for key, value in self.config.items() if key != "seed"}
        return json.dumps(
            [config or str(self.folder), self.scores["boxes_from"], self.scores["classes"]], sort_keys=True
        )


def _read_run(folder: Path) -> Run:
    with reading(folder / SCORES):
        scores = json.loads((folder / SCORES).read_text(encoding="utf-8-sig"))
        if not isinstance(scores, dict) or not scores.keys() >= {*_ALIKE, "boxes_from", "classes"}:
            raise ValueError("not the result of `coopjax eval`")
    return Run(folder, scores, read_record(folder)["config"] if (folder / RECORD).exists() else {})


def _find_runs(paths: Sequence[Path]) -> list[Run]:
    folders: dict[Path, Path] = {}
    for path in paths:
        found = [path / SCORES] if (path / SCORES).exists() else sorted(path.rglob(SCORES))
        if not (found := [file.parent for file in found if "earlier" not in file.relative_to(path).parts]):
            raise InputError(f"{path}: no {SCORES} in or under it; run `coopjax eval` first")
        folders |= {folder.resolve(): folder for folder in found}
    runs = list(map(_read_run, folders.values()))
    for run, key in ((run, key) for run in runs for key in _ALIKE):
        if run.scores[key] != runs[0].scores[key]:
            raise InputError(
                f"{run.folder} and {runs[0].folder} were scored differently ({key}: {run.scores[key]} against "
                f"{runs[0].scores[key]}); evaluate them alike"
            )
    return runs


def _rows(runs: list[Run]) -> dict[str, list[Run]]:
    """Named by their setting where that tells them apart, else by their folder."""
    groups = collections.defaultdict(list)
    for run in runs:
        groups[run.experiment].append(run)
    for name in (lambda run: run.config.get("setting"), lambda run: run.folder.resolve().name):
        if len(names := {name(group[0]) for group in groups.values()}) == len(groups) > 1 and None not in names:
            return {name(group[0]): group for group in groups.values()}
    return {str(group[0].folder): group for group in groups.values()}


def _cell(values: list[float], name: str) -> str:
    digits = 2 if name.startswith("camera.") else 1
    spread = f" ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else ""
    return f"{statistics.mean(values):.{digits}f}{spread}" if values else ""


def compare(paths: Sequence[Path], form: str) -> str:
    """`paths` are workdirs, or folders with workdirs under them."""
    runs = _find_runs(paths)
    named = _rows(runs)
    rows = {name: [run.figures for run in group] for name, group in named.items()}
    notes = [*caption(runs[0].scores), "Per cent and degrees; mean ± standard deviation over the runs of a row."]
    if len({(run.scores["boxes_from"], *run.scores["classes"]) for run in runs}) > 1:
        notes += [
            f"{name}: 2D boxes from {g[0].scores['boxes_from']}; classes {', '.join(g[0].scores['classes'])}"
            for name, g in named.items()
        ]
    references: dict[str, dict[str, float]] = {}
    if re.fullmatch(r"sunrgbd(/\w+)?:test", runs[0].scores["data"]) and not runs[0].scores["scene_types"]:
        references = published.ROWS
        notes.append(published.FOOTNOTE)

    measured = dict.fromkeys(name for group in rows.values() for figures in group for name in figures)
    groups = _GROUPS | {
        title: [name for name in measured if name.startswith(f"{prefix}.")] for title, prefix in _BY_CLASS.items()
    }
    tables: dict[str, Table] = {}
    for title, names in groups.items():
        if names := [name for name in names if name in measured]:
            table = [["", "runs", *(HEADLINE.get(name) or name.split(".", 2)[2] for name in names)]]
            for row, group in rows.items():
                table.append(
                    [row, str(len(group)), *(_cell([f[name] for f in group if name in f], name) for name in names)]
                )
            for row, figures in references.items():
                if figures.keys() & names:
                    table.append([f"{row} (as published)", "", *(str(figures.get(name, "")) for name in names)])
            tables[title] = table
    return FORMATS[form](tables, notes)
