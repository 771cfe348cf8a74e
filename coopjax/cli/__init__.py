"""The `coopjax` command. Each module here is one command, and imports what is heavy only when it runs."""

from __future__ import annotations

import argparse
import importlib
import logging
import sys
from collections.abc import Sequence
from typing import NoReturn

from coopjax.cli.process import tune_process
from coopjax.errors import InputError, RunStopped

COMMANDS = ("predict", "train", "eval", "score", "ablate", "compare", "prepare", "export", "skeleton")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="coopjax", description="3D object boxes, room layout and camera pose from one indoor photo.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = importlib.import_module(f"coopjax.cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Returns the exit status: 0 done, 2 bad usage or input, 1 otherwise."""
    logger, handler = logging.getLogger("coopjax"), logging.StreamHandler()
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)
    try:
        parser = _parser()
        args, rest = parser.parse_known_args(argv)
        if rest and "overrides" not in args:
            parser.error(f"unrecognized arguments: {' '.join(rest)}")
        args.overrides = rest
        tune_process()
        return args.run(args) or 0
    except (InputError, RunStopped, OSError) as error:
        print(f"coopjax: {' '.join(str(error).splitlines())}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 1
    finally:
        logger.handlers, logger.propagate = [], True
