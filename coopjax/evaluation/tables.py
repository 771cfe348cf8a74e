"""Scores as text: JSON, and tables for the terminal and the report alike."""

from __future__ import annotations

import json
from typing import Any

SCORES = "eval.json"
HEADLINE = {
    "detection.mean_ap": "3D mAP",
    "boxes.mean_iou3d": "3D box IoU",
    "boxes.mean_iou2d": "2D box IoU",
    "detection2d.mean_ap": "2D mAP at 0.5",
    "layout.iou": "Layout IoU",
    "holistic.pg": "Holistic Pg",
    "holistic.rg": "Holistic Rg",
    "holistic.rr": "Holistic Rr",
    "holistic.iou": "Holistic IoU",
    "camera.pitch_mae_deg": "Pitch error",
    "camera.roll_mae_deg": "Roll error",
}
BY_CLASS = {"detection.ap": "3D AP", "boxes.iou3d": "3D IoU", "boxes.iou2d": "2D IoU", "detection2d.ap": "2D AP"}
Table = list[list[str]]


def look_up(scores: dict[str, Any], name: str) -> Any:
    group, key = name.split(".")
    return scores.get(group, {}).get(key)


def headline(scores: dict[str, Any]) -> dict[str, float]:
    return {name: value for name in HEADLINE if (value := look_up(scores, name)) is not None}


def figure(name: str, value: float | None) -> str:
    """Degrees, or per cent."""
    return "" if value is None else f"{value:.2f}°" if name.endswith("_deg") else f"{100 * value:.2f}"


def caption(scores: dict[str, Any]) -> list[str]:
    """What the figures were measured on."""
    data = ", ".join([scores["data"], *scores["labels"], *scores.get("scene_types", [])])
    notes = {
        "without a prediction": scores["scenes_without_prediction"],
        "THAT THE MODEL WAS TRAINED ON": scores["scenes_trained_on"],
    }
    counts = ", ".join([f"{scores['scenes']:,} scenes", *(f"{n:,} {note}" for note, n in notes.items() if n)])
    return [
        f"Data: {data} ({counts})",
        f"Protocol: {scores['protocol']}, 3D IoU threshold {scores['iou_threshold']}. 2D boxes: {scores['boxes_from']}",
        f"Classes: {', '.join(scores['classes']) or 'none'}",
    ]


def tables(scores: dict[str, Any]) -> list[Table]:
    """The headline figures, then those of each class. The first row of each is its head."""
    guessed = scores.get("baseline", {})
    rows = [["", "% or °", "95 % interval", "blind guess" * bool(guessed)]]
    for name, value in headline(scores).items():
        interval = " to ".join(figure(name, end) for end in scores["intervals"].get(name, ()))
        rows.append([HEADLINE[name], figure(name, value), interval, figure(name, look_up(guessed, name))])
    columns = {title: values for name, title in BY_CLASS.items() if (values := look_up(scores, name))}
    labels = dict.fromkeys(label for values in columns.values() for label in values)
    by_class = [[label, *(figure("", values.get(label)) for values in columns.values())] for label in labels]
    return [rows, [["", *columns], *by_class]] if columns else [rows]


def aligned(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    cells = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in table)
    return "\n".join("   ".join(row).rstrip() for row in cells)


def as_text(scores: dict[str, Any]) -> str:
    return "\n\n".join(["\n".join(caption(scores)), *map(aligned, tables(scores))])


def as_json(scores: dict[str, Any]) -> str:
    return json.dumps({"version": 1, **scores}, indent=1, allow_nan=False) + "\n"
