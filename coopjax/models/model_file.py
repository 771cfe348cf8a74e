"""The model file: one safetensors file that holds the weights and all that is needed to use them."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np
import safetensors
import safetensors.numpy
from flax import traverse_util

from coopjax.errors import InputError, reading
from coopjax.files import replacing
from coopjax.models.priors import Priors
from coopjax.scenes.identity import TrainedOn

VERSION = 1
NAME = "model.safetensors"
"""In a workdir."""
SHIPPED = Path(__file__).parent.parent / "weights"
Record = TypeVar("Record")


@dataclasses.dataclass(frozen=True)
class ModelRecord:
    config: dict[str, Any]
    priors: Priors
    trained_on: TrainedOn
    backbone_fingerprint: str
    step: int = 0


def save_model(path: Path, params: dict[str, Any], record: Any) -> None:
    tensors = {name: np.ascontiguousarray(x) for name, x in traverse_util.flatten_dict(params, sep="/").items()}
    content = {"version": VERSION, "kind": type(record).__name__, "record": record}
    metadata = {"coopjax": msgspec.json.encode(content, order="deterministic").decode()}
    with replacing(path) as scratch:
        scratch.write_bytes(safetensors.numpy.save(tensors, metadata))


def model_path(path: str | Path) -> Path:
    """A model file, the one in a workdir, or for "shipped" the package's own."""
    path = SHIPPED / "onepass.safetensors" if path == "shipped" else Path(path)
    if not (found := path / NAME if path.is_dir() else path).is_file():
        raise InputError(f"{found}: no such model file; give a workdir that has a checkpoint, or a .safetensors file")
    return found


def load_model(path: str | Path, kind: type[Record]) -> tuple[dict[str, Any], Record]:
    """The weights, in float32, and the record of this kind."""
    path = model_path(path)
    with reading(path):
        try:
            with safetensors.safe_open(path, "numpy") as file:
                content = msgspec.json.decode((file.metadata() or {}).get("coopjax", "{}"), type=dict)
                if content.get("version", VERSION) > VERSION:
                    raise ValueError(f"format version {content['version']} needs a newer coopjax")
                if content.get("kind") != kind.__name__:
                    raise ValueError("not a coopjax model file of the kind that this command takes")
                tensors = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
        except safetensors.SafetensorError as error:
            raise ValueError(f"not a model file, or damaged ({error})") from None
        return traverse_util.unflatten_dict(tensors, sep="/"), msgspec.convert(content["record"], kind)
