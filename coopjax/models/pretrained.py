"""Finds pretrained weights: in a local file, in the Hugging Face cache, or on the hub."""

import hashlib
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from coopjax.errors import InputError
from coopjax.geometry.arrays import Array

FILE = "model.safetensors"
MEAN, STD = np.array([0.485, 0.456, 0.406], np.float32), np.array([0.229, 0.224, 0.225], np.float32)
"""ImageNet's colour statistics, which both backbones expect."""


def find_weights(name: str) -> Path:
    """`name` is a safetensors file, a folder that holds one, or a hub repository."""
    local = Path(name).expanduser()
    if local.exists():
        return local / FILE if local.is_dir() else local
    if local.suffix == ".safetensors" or name.count("/") != 1 or local.is_absolute():
        raise InputError(f"{name}: no such backbone file")
    import huggingface_hub

    try:
        cached = huggingface_hub.try_to_load_from_cache(name, FILE)
        return Path(cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(name, FILE))
    except Exception as error:  # The hub's client raises its HTTP library's errors as well as its own.
        raise InputError(
            f"{name}: cannot download {FILE} from the Hugging Face hub ({type(error).__name__}). Give a "
            "local copy with --backbone FILE, or in training with --config.model.backbone=FILE"
        ) from error


def load_weights(name: str) -> dict[str, np.ndarray]:
    path = find_weights(name)
    try:
        return safetensors.numpy.load_file(path)
    except (safetensors.SafetensorError, OSError) as error:
        raise InputError(f"{path}: not a safetensors file ({error})") from error


def fingerprint(weights: dict[str, np.ndarray]) -> str:
    """Tells one set of weights from another by a sample of every tensor, in a millisecond."""
    digest = hashlib.sha256()
    for name in sorted(weights):
        digest.update(name.encode() + weights[name].ravel()[::97].tobytes())
    return digest.hexdigest()[:16]


def check_fingerprint(name: str, found: str, expected: str) -> None:
    if found != expected:
        raise InputError(f"{name}: not the backbone that the model was trained on")


def normalize_pixels(pixels: Array) -> Array:
    """RGB from 0 to 255, to what the backbones were trained on."""
    return (pixels.astype(np.float32) / 255 - MEAN) / STD
