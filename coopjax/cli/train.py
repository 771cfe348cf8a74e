"""Train a model, or resume the run in a workdir."""

import argparse

from coopjax.cli.options import add_config_options, parse_overrides
from coopjax.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_options(parser)
    parser.add_argument(
        "--distributed", action="store_true", help="one of several hosts under Slurm, MPI or on a TPU pod"
    )
    parser.add_argument("--coordinator", metavar="HOST:PORT", help="host 0, if the hosts are started by hand")
    parser.add_argument("--hosts", type=int, metavar="N", help="with --coordinator: how many there are")
    parser.add_argument("--host-index", type=int, metavar="I", help="with --coordinator: which one this is, from 0")


def run(args: argparse.Namespace) -> None:
    import jax

    from coopjax.training.config import load_config

    config = load_config(args.config, parse_overrides(args.overrides))
    if len({value is None for value in (args.coordinator, args.hosts, args.host_index)}) > 1:
        raise InputError("--coordinator, --hosts and --host-index go together")
    if args.distributed or args.coordinator:
        jax.distributed.initialize(
            args.coordinator, args.hosts, args.host_index, coordinator_bind_address=args.coordinator
        )
    try:
        from coopjax.training.loop import train
    except ModuleNotFoundError as error:
        raise InputError(f"training needs {error.name}, which has wheels only for Linux and Apple silicon") from None
    train(config, args.workdir)
