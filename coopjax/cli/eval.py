"""Score a model on labelled scenes, and write eval.json and report.html."""

import argparse
from pathlib import Path

from coopjax.cli.options import add_model_options, add_scoring_options
from coopjax.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--workdir", type=Path, metavar="DIR", help="the run to score; results go there")
    parser.add_argument("--data", metavar="SOURCE", help="default: the run's data.val")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: the workdir, or else the current directory")
    add_model_options(parser)
    add_scoring_options(parser)


def run(args: argparse.Namespace) -> None:
    from coopjax.data.sources import open_source
    from coopjax.evaluation.evaluate import evaluate, scoring_options
    from coopjax.evaluation.results import write_results
    from coopjax.inference.model import Model

    workdir = args.workdir or (Path(args.model) if args.model and Path(args.model).is_dir() else None)
    model = Model.load(args.model or workdir, backbone=args.backbone)
    data = model.record.config["data"]
    if not (spec := args.data or data["val"]):
        raise InputError("the model names no validation data; give --data SOURCE")
    chosen = {name: getattr(args, name) or default for name, default in model.record.config["eval"].items()}
    evaluation = evaluate(
        model,
        open_source(spec, args.data_dir or data["dir"] or None),
        iou=args.iou,
        scene_types=args.scene_types,
        allow_trained=args.allow_trained,
        backbone=args.backbone,
        **scoring_options(chosen),
    )
    write_results(evaluation, args.out or workdir or Path(), workdir)
