"""Write any source as a scene file with its images, and draw its labels to check them."""

import argparse
from pathlib import Path

from coopjax.cli.options import add_data_dir
from coopjax.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="a scene file, DATASET:SPLIT or synthetic:SPLIT")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")
    parser.add_argument(
        "--pictures", type=int, default=0, metavar="N", help="draw the labels of N scenes, spread over the source"
    )
    add_data_dir(parser)


def run(args: argparse.Namespace) -> None:
    from coopjax.data.sources import open_source
    from coopjax.viz.export_source import export_source

    if args.pictures < 0:
        raise InputError(f"--pictures takes a count, not {args.pictures}")
    source = open_source(args.source, args.data_dir)
    export_source(source, args.out, pictures=args.pictures, overwrite=args.overwrite)
