"""Times `coopjax prepare sunrgbd` on a stand-in of the full download, and measures its peak memory.

    python -m benchmarks.prepare DATA SCRATCH [--config v2]

The stand-in has the real split, and the names and cameras of all 10,335 frames, from DATA/sunrgbd_raw.
Its photos and 2D annotations are the real ones of that folder, repeated, and its 3D labels are those of
built-in rooms. It is written once, into SCRATCH.
"""

import argparse
import csv
import json
import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from coopjax.geometry import camera_angles, intrinsics
from coopjax.scenes import Camera, Scene
from tests.data_prep.fake_files import encoded, room, write_files
from tests.data_prep.fake_sunrgbd import metadata, metadata_2d

ROOMS = 40
UNREAD_FILES = 20
"""About how many more files a real frame has. They are empty here, but the archive's index lists them."""


def _frames(raw: Path) -> dict[str, Scene]:
    photo, photos, frames = Image.open(next(raw.glob("SUNRGBD/kv2/*/*/image/*.jpg"))), {}, {}
    with (raw / "frames.csv").open() as file:
        for i, row in enumerate(csv.DictReader(file)):
            size = int(row["width"]), int(row["height"])
            if size not in photos:
                photos[size] = encoded(photo.resize(size), "JPEG")
            K = intrinsics(*(float(row[name]) for name in ("fx", "fy", "cx", "cy")))
            angles = camera_angles(np.array([[float(row[f"R{r}{c}"]) for c in range(3)] for r in range(3)]))
            frames[row["sequence"].removeprefix("SUNRGBD/")] = room(i % ROOMS).scene.replace(
                image=photos[size], scene_type=row["scene_type"], camera=Camera(K, *angles)
            )
    return frames


def _files(raw: Path, frames: dict[str, Scene]) -> Iterator[tuple[str, bytes]]:
    outlines = [path.read_bytes() for path in sorted(raw.glob("SUNRGBD/*/*/*/annotation2Dfinal/index.json"))]
    for i, (folder, scene) in enumerate(frames.items()):
        assert isinstance(scene.image, bytes)
        yield f"SUNRGBD/{folder}/image/0000001.jpg", scene.image
        yield f"SUNRGBD/{folder}/scene.txt", str(scene.scene_type).encode()
        yield f"SUNRGBD/{folder}/annotation2Dfinal/index.json", outlines[i % len(outlines)]
        yield from ((f"SUNRGBD/{folder}/unread{k // 2}/file{k}", b"") for k in range(UNREAD_FILES))


def write_stand_in(raw: Path, folder: Path, config: str) -> int:
    """Returns the number of 3D boxes."""
    frames = _frames(raw)
    if not (folder / "SUNRGBDtoolbox.zip").exists():
        write_files(folder / "SUNRGBD.zip", _files(raw, frames))
        toolbox = {"SUNRGBDMeta.mat": metadata(frames), "allsplit.mat": (raw / "allsplit.mat").read_bytes()}
        write_files(folder / "SUNRGBDtoolbox.zip", toolbox.items())
    if config == "v2" and not (folder / "SUNRGBDMeta2DBB_v2.mat").exists():
        (folder / "SUNRGBDMeta3DBB_v2.mat").write_bytes(metadata(frames, rooms=False))
        (folder / "SUNRGBDMeta2DBB_v2.mat").write_bytes(metadata_2d(frames))
    return sum(len(scene.labels) for scene in frames.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--config", choices=["v1", "v2"], default="v1")
    args = parser.parse_args()
    # In a process of its own, because the command would inherit this one's peak memory.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        boxes = pool.apply(write_stand_in, (args.data / "sunrgbd_raw", args.scratch / "download", args.config))

    command = [sys.executable, "-m", "coopjax", "prepare", f"sunrgbd/{args.config}", args.scratch / "download"]
    start = time.perf_counter()
    child = subprocess.Popen([*command, "--data-dir", args.scratch / "prepared", "--overwrite"])
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("preparing failed")
    figures = {
        "wall_s": time.perf_counter() - start,
        "cpu_s": usage.ru_utime + usage.ru_stime,
        "peak_mb": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6,
        "boxes_3d": boxes,
    }
    print(json.dumps({name: round(value) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
