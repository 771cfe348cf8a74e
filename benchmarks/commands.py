"""Commands from the shell, start-up included, on small and large inputs; with peak memory.

python -m benchmarks.commands [--photos 1 2000] [--scenes 100 100000]
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from coopjax.data.sources import open_source
from coopjax.scenes import write_scenes
from coopjax.scenes.photos import load_photo


def time_python(title: str, *arguments: object) -> None:
    start = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        if status:
            sys.exit(f"{title} failed:\n{output.read()}")
    processor = usage.ru_utime + usage.ru_stime
    print(f"{title:52}{time.perf_counter() - start:8.2f} s {processor:8.2f} s of CPU {usage.ru_maxrss / 1e6:6.2f} GB")


def time_command(title: str, *arguments: object) -> None:
    time_python(title, "-m", "coopjax", *arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, nargs="*", default=[1, 2000])
    parser.add_argument("--scenes", type=int, nargs="*", default=[100, 100_000])
    args = parser.parse_args()
    time_command("--help", "--help")
    for module in ("jax", "coopjax.geometry"):
        time_python(f"import {module}", "-c", f"import {module}")
    room = next(room for room in open_source("synthetic:test[:32]") if room.things.has_2d.any())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def predict(title: str, *arguments: object) -> None:
            time_command(f"predict, {title}", "predict", *arguments, "--out", folder / "out", "--overwrite")

        for side in (640, 8160):
            load_photo(room.image).resize((side, side * 3 // 4)).save(folder / f"{side}.jpg", quality=90)
        predict("first start (compiles, unless cached)", folder / "640.jpg")
        predict("one photo of 50 megapixels", folder / "8160.jpg")
        for count in args.photos:
            (photos := folder / f"photos{count}").mkdir()
            for number in range(count):
                os.link(folder / "640.jpg", photos / f"{number}.jpg")
            predict(f"{count:,} photos", photos)
        objects = room.things[room.things.has_2d]
        for count in (1, 60, 1, 60):  # The second round finds the programs compiled.
            write_scenes(folder / "given.jsonl", [room.replace(objects=objects[np.arange(count) % len(objects)])])
            predict(f"{count} given objects", folder / "given.jsonl", "--detections", "given")
        for count in args.scenes:
            write_scenes(path := folder / "scenes.jsonl", (room.replace(id=str(i), image=None) for i in range(count)))
            time_command(
                f"export, {count:,} scenes without photos", "export", path, "--out", folder / "export", "--overwrite"
            )


if __name__ == "__main__":
    main()
