"""Run the paper's eight settings over a config, with several seeds, and compare them."""

import argparse

from coopjax.cli.options import add_config_options, names, parse_overrides


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_options(parser)
    parser.add_argument(
        "--settings", type=names, default=(), metavar="a,b", help="of full, individual, s1 to s6 (default: all)"
    )
    parser.add_argument("--seeds", type=int, default=3, metavar="N")
    parser.add_argument(
        "--pretrain-data", default="synthetic:train", metavar="SOURCE", help="default: the built-in rooms"
    )
    parser.add_argument(
        "--pretrain-steps", type=int, default=0, metavar="N", help="default: as long as the config trains"
    )


def run(args: argparse.Namespace) -> None:
    from coopjax.evaluation.comparison import compare
    from coopjax.training.ablation import run_ablation

    overrides = list(parse_overrides(args.overrides))
    runs = run_ablation(
        args.config, overrides, args.workdir, args.settings, args.seeds, args.pretrain_data, args.pretrain_steps
    )
    print(compare(runs, "text"))
