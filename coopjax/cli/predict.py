"""Turn photos into 3D scenes: scenes.jsonl, overlays, floor plans and glTF files."""

import argparse
import math
from pathlib import Path

from coopjax.cli.options import add_model_options, fraction, names
from coopjax.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="PHOTO|FOLDER|SOURCE")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")
    add_model_options(parser)
    lens = parser.add_mutually_exclusive_group()
    lens.add_argument("--intrinsics", type=Path, metavar="FILE", help="K as nine numbers, as in cam_K.txt")
    lens.add_argument("--fov", type=float, metavar="DEGREES", help="across the photo's longer side")
    parser.add_argument("--pitch", type=float, metavar="DEGREES", help="if known; positive looks up")
    parser.add_argument("--roll", type=float, metavar="DEGREES", help="if known; positive lowers the right side")
    parser.add_argument("--height", type=float, metavar="METRES", help="the camera's above the floor; sets the scale")
    parser.add_argument(
        "--known", type=names, default=(), metavar="pitch,roll,height", help="take these from each scene's camera"
    )
    parser.add_argument("--min-score", type=fraction, metavar="S", help="default: 0.3 for a model's detections, else 0")
    parser.add_argument("--no-pictures", action="store_true", help="write only scenes.jsonl")


def run(args: argparse.Namespace) -> int:
    from coopjax.files import claim_output
    from coopjax.inference.boxes2d import BoxSource
    from coopjax.inference.model import Model
    from coopjax.inference.photo_list import list_scenes
    from coopjax.inference.predictor import Predictor
    from coopjax.scenes.intrinsics import read_intrinsics
    from coopjax.viz.export import PICTURES, SCENES, write_predictions

    if not set(args.known) <= {"pitch", "roll", "height"}:
        raise InputError("--known takes any of pitch, roll and height, with commas")
    camera: dict[str, object] = {
        name: math.radians(value) for name in ("pitch", "roll") if (value := getattr(args, name)) is not None
    }
    camera |= {} if args.height is None else {"height": args.height}
    camera |= {"K": read_intrinsics(args.intrinsics), "K_source": "file"} if args.intrinsics else {}
    claim_output(args.out, [SCENES] if args.no_pictures else [SCENES, PICTURES], args.overwrite)
    parts = list_scenes(args.inputs, skip=args.out / PICTURES, data_dir=args.data_dir)
    boxes = BoxSource(args.detections, args.min_score, args.backbone)
    predictor = Predictor(Model.load(args.model, backbone=args.backbone), boxes, camera, args.fov, args.known)
    write_predictions(predictor(parts), args.out, pictures=not args.no_pictures)
    return 2 if predictor.attempts.failures else 0
