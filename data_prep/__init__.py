"""TFDS builders, from official downloads to prepared data sets. Importing this package registers them."""

import importlib.util

from coopjax.errors import InputError

if importlib.util.find_spec("tensorflow_datasets") is None:
    raise InputError("prepared data sets need tensorflow-datasets, which runs on Linux and Apple silicon")

from . import keypoint5, structured3d, suncg, sunrgbd
from .prepared import Records, open_prepared, prepare

__all__ = ["Records", "keypoint5", "open_prepared", "prepare", "structured3d", "suncg", "sunrgbd"]
