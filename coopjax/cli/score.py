"""Score any method's predictions, given as a scene file."""

import argparse
from pathlib import Path

from coopjax.cli.options import add_data_dir, add_scoring_options
from coopjax.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("truth", metavar="TRUTH", help="a scene file, or DATASET:SPLIT")
    parser.add_argument("predictions", type=Path, metavar="PREDICTIONS.jsonl")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    add_scoring_options(parser)
    add_data_dir(parser)


def run(args: argparse.Namespace) -> None:
    from coopjax.data.sources import open_source
    from coopjax.evaluation.score_file import score_file
    from coopjax.evaluation.tables import as_json, as_text
    from coopjax.files import write_text
    from coopjax.metrics.protocol import PROTOCOLS
    from coopjax.metrics.scorer import Scorer
    from coopjax.scenes import SceneFile
    from coopjax.scenes.classes import parse_classes

    if args.json and args.json.resolve() in (Path(args.truth).resolve(), args.predictions.resolve()):
        raise InputError(f"--json {args.json} would overwrite an input")
    scorer = Scorer(PROTOCOLS[args.protocol or "strict"], args.iou, parse_classes(args.classes))
    truths, predictions = open_source(args.truth, args.data_dir), SceneFile(args.predictions)
    scores = score_file(truths, predictions, scorer, scene_types=args.scene_types, allow_trained=args.allow_trained)
    print(as_text(scores))
    if args.json:
        write_text(args.json, as_json(scores))
