"""Starting from pretrained weights, or from another run's."""

from __future__ import annotations

import logging
from collections.abc import Sequence

import numpy as np
from flax import traverse_util

from coopjax.errors import InputError
from coopjax.models.architectures import Params

logger = logging.getLogger(__name__)


def inherit(params: Params, source: Params, classes: Sequence[str] = (), source_classes: Sequence[str] = ()) -> Params:
    """`params` with whatever `source` also has. Weights named `class_*` have a row a class, matched by name."""
    flat, given = (traverse_util.flatten_dict(tree, sep="/") for tree in (params, source))
    shared = [name for name in classes if name in source_classes]
    for path in flat.keys() & given.keys():
        by_class = path.rpartition("/")[2].startswith("class_")
        if flat[path].shape[by_class:] != given[path].shape[by_class:]:
            raise InputError(
                f"the weights to start from do not fit: {path} is {given[path].shape}, not {flat[path].shape}"
            )
        if by_class:
            flat[path] = np.array(flat[path])
            flat[path][[*map(classes.index, shared)]] = given[path][[*map(source_classes.index, shared)]]
        else:
            flat[path] = given[path]
    if source and not flat.keys() & given.keys():
        raise InputError("the weights to start from are for another kind of model")
    return traverse_util.unflatten_dict(flat, sep="/")
