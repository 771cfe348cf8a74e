"""The evaluation as one HTML page that needs no other file."""

from __future__ import annotations

import base64
import html
import io
from collections.abc import Mapping, Sequence

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from coopjax.scenes import Scene
from coopjax.viz.overlay import draw_overlay
from coopjax.viz.plan import draw_plan

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; max-width: 1200px; margin: 2em auto; padding: 0 1em }
p, figcaption { overflow-wrap: anywhere }
.row { display: flex; flex-wrap: wrap; gap: 1em 4em; align-items: flex-start }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15em .7em; text-align: right; border-bottom: 1px solid #e4e4e4 }
th:first-child, td:first-child { text-align: left }
img { max-width: 100% }
figure { margin: 1em 0 } figure img { width: 32%; vertical-align: middle; margin-right: 1% }
"""
Curves = Mapping[str, tuple[Sequence[float] | np.ndarray, Sequence[float] | np.ndarray]]


def _image(content: bytes, kind: str, description: str) -> str:
    return f'<img alt="{html.escape(description)}" src="data:image/{kind};base64,{base64.b64encode(content).decode()}">'


def _picture(picture: Image.Image, description: str) -> str:
    picture.save(buffer := io.BytesIO(), "jpeg", quality=88)
    return _image(buffer.getvalue(), "jpeg", description)


def _charts(title: str, curves: Curves, *, unit_square: bool = False) -> str:
    """A small chart a curve."""
    if not curves:
        return ""
    rows = -(-len(curves) // 5)
    with matplotlib.rc_context({"text.parse_math": False, "svg.fonttype": "none", "font.size": 8}):
        figure = Figure((12, 1.9 * rows))
        figure.subplots_adjust(0.04, 0.15 / rows, 0.99, 1 - 0.15 / rows, 0.3, 0.45)
        for i, (name, (x, y)) in enumerate(curves.items()):
            axes = figure.add_subplot(rows, 5, i + 1, title=name[:40])
            axes.plot(x, y, drawstyle="steps-pre" if unit_square else "default", marker="." if len(x) < 2 else "")
            axes.locator_params(nbins=3)
            if unit_square:
                axes.set(xlim=(0, 1), ylim=(0, 1.05))
        figure.savefig(buffer := io.BytesIO(), format="svg")
    return f"<h2>{title}</h2>" + _image(buffer.getvalue(), "svg+xml", title)


def _table(rows: list[list[str]]) -> str:
    cells = (
        "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row)
        for i, row in enumerate(rows)
        for tag in ["td" if i else "th"]
    )
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in cells) + "</table>"


def _example(truth: Scene, prediction: Scene) -> str:
    pictures = {
        "prediction": draw_overlay(prediction, side=560),
        "truth": draw_overlay(truth, side=560),
        "floor plan, with the truth in grey": draw_plan(prediction, truth, side=520),
    }
    caption = f"<figcaption><b>{html.escape(truth.id)}</b>: {'; '.join(pictures)}</figcaption>"
    return f"<figure>{caption}{''.join(_picture(picture, name) for name, picture in pictures.items())}</figure>"


def report_html(
    caption: list[str],
    tables: list[list[list[str]]],
    history: list[dict[str, float]],
    precision_recall: Mapping[str, tuple[np.ndarray, np.ndarray]],
    galleries: Mapping[str, list[tuple[Scene, Scene]]],
) -> str:
    names = dict.fromkeys(name for row in history for name in row if name != "step")
    logged = {
        name: ([row["step"] for row in history if name in row], [row[name] for row in history if name in row])
        for name in names
    }
    ranked = {
        name: (np.r_[0, recall, recall[-1:]], np.r_[precision[:1], precision, 0])
        for name, (recall, precision) in precision_recall.items()
    }
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        f"<title>coopjax report</title><style>{_STYLE}</style><h1>coopjax report</h1>",
        f"<p>{'<br>'.join(map(html.escape, caption))}</p>",
        f'<div class="row">{"".join(map(_table, tables))}</div>',
        _charts("3D detection: precision over recall", ranked, unit_square=True),
        _charts("Loss terms and validation, by step", logged),
        *(
            f"<h2>{title}</h2>" + "".join(_example(*pair) for pair in pairs)
            for title, pairs in galleries.items()
            if pairs
        ),
        "</html>",
    ]
    return "\n".join(parts)
