"""Turn a data set's official download into a prepared one, to use as DATASET:SPLIT."""

import argparse
from pathlib import Path

from coopjax.cli.options import add_data_dir


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET", help="sunrgbd, sunrgbd/v2, suncg, structured3d or keypoint5")
    parser.add_argument("path", type=Path, metavar="PATH", help="the folder of downloads, zipped or unpacked")
    add_data_dir(parser)
    parser.add_argument("--overwrite", action="store_true", help="replace the data set if it is prepared already")


def run(args: argparse.Namespace) -> None:
    from coopjax.data_prep import prepare  # type: ignore[import-not-found, unused-ignore]

    prepare(args.dataset, args.path, args.data_dir, overwrite=args.overwrite)
