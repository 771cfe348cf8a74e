"""Run on four devices: the same batch must give the same gradients however it is split."""

import sys
from functools import partial

import jax
import numpy as np

from coopjax.cli.process import tune_process
from coopjax.training.scene_task import SceneTask
from coopjax.training.step import AXIS, gradients, split_params
from coopjax.training.task import loss_terms, loss_weights
from tests.tiny import get_config


def gradient(config, devices, accumulate):
    task = SceneTask(config, shards := devices * accumulate)
    batch = task.batches(range(shards))(0)
    assert shards == 1 or len(set(batch.objects.mask.sum(1))) > 1, "the shards should differ in their object counts"
    compute = partial(gradients, loss_terms(config, task), loss_weights(config))
    batch = jax.tree.map(lambda x: x.reshape(devices, accumulate, *x.shape[1:]), batch)
    return jax.pmap(compute, AXIS, in_axes=(None, None, 0), out_axes=None)(
        *split_params(task.initial_params(), config.frozen), batch
    )


if __name__ == "__main__":
    tune_process()
    config = get_config(sys.argv[1])
    if sys.argv[1] == "onepass":
        config.losses = {name: config.losses[name] for name in ("size", "detector_class")}
    one, terms = gradient(config, 1, 1)
    assert sum(bool(np.any(x)) for x in one.values()) > len(one) / 3
    for split in [(4, 1), (2, 2)][: 1 + (sys.argv[1] == "light")]:
        many, other_terms = gradient(config, *split)
        np.testing.assert_allclose(other_terms["loss"], terms["loss"], rtol=1e-5)
        for name, expected in one.items():
            np.testing.assert_allclose(many[name], expected, atol=1e-3 * np.abs(expected).max() + 1e-7, err_msg=name)
    print("same gradients")
