"""Options that several commands share."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from coopjax.errors import InputError


def fraction(text: str) -> float:
    if not 0 <= (value := float(text)) <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and 1")
    return value


def names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(",") if name.strip())


def add_data_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data-dir", type=Path, metavar="DIR", help="where prepared data sets are (default: TFDS's)")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="WORKDIR|FILE", help="default: the shipped model")
    parser.add_argument("--backbone", metavar="FILE", help="a local copy of the pretrained backbone")
    parser.add_argument(
        "--detections",
        metavar="D",
        help="2D boxes: `given` (the source's own), a file of detections, or a model (or `shipped`) to detect with",
    )
    add_data_dir(parser)


def add_scoring_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--protocol", choices=["strict", "paper"], help="default: strict")
    parser.add_argument("--iou", type=fraction, default=0.15, help="the 3D IoU that counts as found (default: 0.15)")
    parser.add_argument("--classes", default="", metavar="SET|a,b", help="paper10, paper30, votenet10, nyu37 or names")
    parser.add_argument(
        "--scene-types", type=names, default=(), metavar="a,b", help="score only these, as in bedroom,living_room"
    )
    parser.add_argument("--allow-trained", action="store_true", help="also score scenes that the model was trained on")


def add_config_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", required=True, metavar="NAME|FILE", help="demo, paper, onepass, ... or your own")
    parser.add_argument("--workdir", required=True, type=Path, metavar="DIR")
    parser.epilog = "Any config key can be set with --config.KEY=VALUE, as in --config.data.train=scenes.jsonl."
    parser.set_defaults(overrides=[])


def parse_overrides(words: list[str]) -> Iterator[tuple[str, str]]:
    rest = iter(words)
    for word in rest:
        key, equals, value = word.removeprefix("--config.").partition("=")
        text = value if equals else next(rest, None)
        if not word.startswith("--config.") or text is None:
            raise InputError(f"cannot read {word!r}; config keys are set with --config.KEY=VALUE")
        yield key, text
