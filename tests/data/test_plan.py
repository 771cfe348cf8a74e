import os

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coopjax.data.feature_cache import FeatureCache
from coopjax.data.plan import Epochs, Plan

COUNTS = np.minimum(np.random.default_rng(0).geometric(1 / 6, 800) - 1, 60)
COUNTS[0] = 60


def plan(shards=1, seed=0):
    return Plan([Epochs(np.arange(800), COUNTS, 8, [seed])], COUNTS, shards, 3)


def test_an_epoch_has_every_scene_once_and_little_padding():
    steps = plan()
    assert sorted(np.concatenate([steps.scenes(step).ravel() for step in range(100, 200)])) == list(range(800))
    capacities = [steps.capacity(step) for step in range(100, 200)]
    assert len(set(capacities)) <= 3
    assert COUNTS.sum() / sum(capacities) > 0.9


@given(st.integers(0, 10**6), st.sampled_from([2, 4, 8]))
def test_a_batch_does_not_depend_on_the_devices_and_always_fits(step, shards):
    one, many = PLANS[1], PLANS[shards]
    assert set(many.scenes(step).ravel()) == set(one.scenes(step).ravel())
    assert COUNTS[many.scenes(step)].sum(1).max() <= many.capacity(step)


PLANS = {shards: plan(shards) for shards in (1, 2, 4, 8)}


def test_the_feature_cache_keeps_to_its_cap_and_mends_itself(tmp_path):
    computed = []

    def get(cache, key):
        return cache.get(bytes([key]), lambda: computed.append(key) or np.full(1000, key, np.uint8))[0]

    cache = FeatureCache(tmp_path, 2500)
    assert [get(cache, key) for key in (1, 2, 3, 1, 2, 3)] == [1, 2, 3] * 2
    assert computed == [1, 2, 3, 3]
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:-500])
        os.utime(path, (0, 0))
    later = FeatureCache(tmp_path, 2500)
    assert [get(later, key) for key in (1, 3, 1, 3)] == [1, 3] * 2
    assert computed[4:] == [1, 3]
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 2500
