"""Commands from the shell, start-up included, on small and large inputs; with peak memory.

python -m benchmarks.commands [start] [photos] [scenes] [--photos 1 2000] [--scenes 100 100000]
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from coopjax.data.sources import open_source
from coopjax.scenes import Scene, write_scenes
from coopjax.scenes.photos import load_photo

# A child starts with its parent's peak memory, so a small process stands between.
_WATCH = (
    "import os, sys; child = os.posix_spawn(sys.executable, [sys.executable, *sys.argv[1:]], os.environ); "
    "_, status, used = os.wait4(child, 0); print(used.ru_utime + used.ru_stime, used.ru_maxrss); sys.exit(status > 0)"
)


def time_python(title: str, *arguments: object) -> None:
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-Sc", _WATCH, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{title} failed:\n{done.stderr}")
    processor, peak = map(float, done.stdout.split()[-2:])
    print(f"{title:52}{time.perf_counter() - start:8.2f} s {processor:8.2f} s of CPU {peak / 1e6:6.2f} GB", flush=True)


def time_command(title: str, *arguments: object) -> None:
    time_python(title, "-m", "coopjax", *arguments)


def _time_writing(title: str, command: str, *arguments: object) -> None:
    with tempfile.TemporaryDirectory() as out:
        time_command(f"{command}, {title}", command, *arguments, "--workdir" if command == "train" else "--out", out)


def _photo(room: Scene, folder: Path, side: int) -> Path:
    load_photo(room.image).resize((side, side * 3 // 4)).save(path := folder / f"{side}.jpg", quality=90)
    return path


def _repeated(room: Scene, folder: Path, count: int) -> Path:
    write_scenes(path := folder / "scenes.jsonl", (room.replace(id=str(i)) for i in range(count)))
    return path


def start(room: Scene, folder: Path, _: argparse.Namespace) -> None:
    time_command("--help", "--help")
    for module in ("jax", "coopjax.geometry"):
        time_python(f"import {module}", "-c", f"import {module}")
    for title, side in [("first start (compiles, unless cached)", 640), ("one photo of 50 megapixels", 8160)]:
        _time_writing(title, "predict", _photo(room, folder, side))
    objects = room.things[room.things.has_2d]
    for count in (1, 60, 1, 60):  # The second round finds the programs compiled.
        given = _repeated(room.replace(objects=objects[np.arange(count) % len(objects)]), folder, 1)
        _time_writing(f"{count} given objects", "predict", given, "--detections", "given")


def photos(room: Scene, folder: Path, args: argparse.Namespace) -> None:
    photo = _photo(room, folder, 640)
    for count in args.photos:
        album = Path(tempfile.mkdtemp(dir=folder))
        for number in range(count):
            (album / f"{number}.jpg").hardlink_to(photo)
        _time_writing(f"{count:,} photos", "predict", album)
        _time_writing(f"{count:,} photos", "skeleton", album, "--category", "chair")
        _time_writing(f"{count:,} photos", "eval", "--data", _repeated(room, folder, count))


def scenes(room: Scene, folder: Path, args: argparse.Namespace) -> None:
    for count in args.scenes:
        data = _repeated(room, folder, count)
        _time_writing(f"{count:,} scenes", "export", data)
        settings = [f"--config.data.train={data}", "--config.data.val=", "--config.num_steps=10"]
        _time_writing(f"ten demo steps on {count:,} scenes", "train", "--config", "demo", *settings)


def main() -> None:
    parts = {part.__name__: part for part in (start, photos, scenes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--photos", type=int, nargs="+", default=[1, 2000])
    parser.add_argument("--scenes", type=int, nargs="+", default=[100, 100_000])
    args = parser.parse_args()
    room = next(room for room in open_source("synthetic:test[:32]") if room.things.has_2d.sum() >= 5)
    with tempfile.TemporaryDirectory() as folder:
        for part in args.parts:
            parts[part](room, Path(folder), args)


if __name__ == "__main__":
    main()
