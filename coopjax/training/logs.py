"""`metrics.jsonl` and TensorBoard's event files."""

from __future__ import annotations

import json
import os
from pathlib import Path

from tensorboardX import SummaryWriter

from coopjax.evaluation.run_files import HISTORY, read_history
from coopjax.files import write_text


class Logs:
    """Opening drops whatever was logged after `step`, since those steps are about to be run again."""

    def __init__(self, workdir: Path, step: int) -> None:
        self._path = workdir / HISTORY
        write_text(self._path, "".join(json.dumps(row) + "\n" for row in read_history(workdir) if row["step"] <= step))
        self._board = SummaryWriter(str(workdir / "tensorboard"), purge_step=step + 1)

    def write(self, step: int, values: dict[str, float]) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"step": step, **values}) + "\n")
            file.flush()
            os.fsync(file.fileno())
        for name, value in values.items():
            self._board.add_scalar(name, value, step)

    def close(self) -> None:
        self._board.close()
