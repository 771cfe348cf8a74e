"""Writes an evaluation's `eval.json` and `report.html`."""

from __future__ import annotations

import itertools
import logging
from pathlib import Path
from typing import Any

import numpy as np

from coopjax.evaluation.evaluate import Evaluation
from coopjax.evaluation.run_files import read_history
from coopjax.evaluation.tables import SCORES, as_json, as_text, caption, tables
from coopjax.files import write_text
from coopjax.viz.report import report_html

REPORT = "report.html"
_EXAMPLES = 4
logger = logging.getLogger(__name__)


def _set_aside(folder: Path, scores: dict[str, Any]) -> None:
    """Other results that are already there move to `earlier/N`."""
    old = {name: folder / name for name in (SCORES, REPORT) if (folder / name).exists()}
    if not old or (SCORES in old and old[SCORES].read_text(encoding="utf-8") == as_json(scores)):
        return
    aside = next(path for n in itertools.count(1) if not (path := folder / "earlier" / str(n)).exists())
    aside.mkdir(parents=True)
    for name, path in old.items():
        path.rename(aside / name)
    logger.info(f"The earlier results are now in {aside}")


def write_results(evaluation: Evaluation, folder: Path, workdir: Path | None) -> None:
    """Prints the tables too. The loss curves come from `workdir`."""
    scores, quality = evaluation.scores, evaluation.scorer.scene_quality()
    print(as_text(scores))
    ranked = [int(i) for i in np.argsort(-quality, kind="stable") if not np.isnan(quality[i])]
    best = ranked[:_EXAMPLES]
    worst = [i for i in ranked[::-1][:_EXAMPLES] if i not in best]
    galleries = {
        title: list(map(evaluation.example, chosen))
        for title, chosen in [("Best scenes", best), ("Worst scenes", worst)]
    }
    history = read_history(workdir) if workdir else []
    page = report_html(caption(scores), tables(scores), history, evaluation.scorer.curves(), galleries)
    _set_aside(folder, scores)
    write_text(folder / SCORES, as_json(scores))
    write_text(folder / REPORT, page)
    logger.info(f"Wrote {folder / SCORES} and {folder / REPORT}")
