"""Put evaluated runs side by side, with mean and spread over seeds."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("workdirs", nargs="+", type=Path, metavar="WORKDIR", help="or a folder with workdirs under it")
    parser.add_argument("--format", choices=["text", "markdown", "latex", "csv"], default="text")


def run(args: argparse.Namespace) -> None:
    from coopjax.evaluation.comparison import compare

    print(compare(args.workdirs, args.format))
