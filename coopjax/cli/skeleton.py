"""Find furniture's 3D skeletons and viewpoints, in photos or from given 2D keypoints."""

import argparse
import dataclasses
import logging
from pathlib import Path

from coopjax.cli.options import fraction
from coopjax.errors import InputError

MAX_STEPS = 10_000
logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="*", metavar="PHOTO|FOLDER")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--category", metavar="NAME", help="each photo shows one chair, swivelchair, bed, sofa or table")
    what.add_argument("--keypoints", type=Path, metavar="COCO.json", help="in place of photos")
    what.add_argument(
        "--detections", default="shipped", metavar="D", help="a file of detections, or a model to detect with"
    )
    parser.add_argument("--min-score", type=fraction, metavar="S", help="default: 0.3 for a model's detections, else 0")
    parser.add_argument("--model", metavar="WORKDIR|FILE", help="default: the shipped skeleton model")
    parser.add_argument("--backbone", metavar="FILE", help="a local copy of the pretrained backbone")
    parser.add_argument(
        "--refine", type=int, metavar="STEPS", help="gradient steps on each fit (default: 100; 0 for none)"
    )
    parser.add_argument("--similar", choices=["structure", "viewpoint"], help="list each object's five nearest others")
    parser.add_argument("--map", action="store_true", help="lay each category's objects out by viewpoint")
    parser.add_argument("--no-pictures", action="store_true", help="draw no picture of each skeleton")


def run(args: argparse.Namespace) -> int:
    from coopjax.files import claim_output
    from coopjax.geometry.skeletons import CATEGORIES
    from coopjax.inference.boxes2d import BoxSource
    from coopjax.inference.photo_list import list_scenes
    from coopjax.inference.skeleton_fitting import STEPS
    from coopjax.inference.skeleton_inputs import from_keypoints, from_photos
    from coopjax.inference.skeleton_model import SkeletonModel
    from coopjax.scenes.keypoints import category_of
    from coopjax.viz import skeleton_export as export

    category, steps = category_of(args.category or ""), STEPS if args.refine is None else args.refine
    if bool(args.inputs) == bool(args.keypoints):
        raise InputError("give either photos or --keypoints COCO.json")
    if args.category is not None and not category:
        raise InputError(f"--category {args.category}: no such skeleton; there are {', '.join(CATEGORIES)}")
    if not 0 <= steps <= MAX_STEPS:
        raise InputError(f"--refine takes from 0 to {MAX_STEPS:,} steps, not {steps}")
    scenes = [scene for part in list_scenes(args.inputs, skip=args.out / export.PICTURES) for scene in part]
    claim_output(args.out, export.OUTPUTS, args.overwrite)
    model = SkeletonModel.load(args.model, backbone=args.backbone)
    if args.keypoints:
        gathered = from_keypoints(args.keypoints)
    elif category:
        gathered = from_photos(model, scenes, category)
    else:
        boxes = BoxSource(args.detections or "shipped", args.min_score, args.backbone)
        boxes.check(scenes)
        gathered = from_photos(model, scenes, boxes)

    subjects = gathered.subjects
    found = model.interpret([subject.sighting for subject in subjects], steps=steps)
    if not args.keypoints:  # Given keypoints keep their order.
        found = [dataclasses.replace(each.canonical(), score=s.score) for each, s in zip(found, subjects, strict=True)]
    photos = [subject.photo for subject in subjects]
    (args.out / export.SIMILAR).unlink(missing_ok=True)  # An earlier one's indices would be wrong now.
    export.write_skeletons(found, args.out)
    if args.similar:
        export.write_similar(found, args.similar, args.out)
    if args.map:
        export.write_maps(found, photos, args.out)
    if not args.no_pictures:
        export.write_pictures(found, photos, args.out)
    logger.info(f"Wrote {len(found)} skeleton{'s' * (len(found) != 1)} to {args.out / export.SKELETONS}")
    return 2 if gathered.failures else 0
