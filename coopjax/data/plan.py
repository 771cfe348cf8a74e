"""Which scenes each device gets at each step. It follows from the seed, the step and the object counts alone."""

from __future__ import annotations

import functools

import numpy as np
from jaxtyping import Int


def deal(counts: Int[np.ndarray, " n"], groups: int) -> Int[np.ndarray, "groups each"]:
    """Splits items into groups of equal length and nearly equal total count: largest to the lightest."""
    rounds = np.argsort(-counts, kind="stable").reshape(-1, groups)
    loads = np.zeros(groups, int)
    for items in rounds:
        items[np.argsort(loads, kind="stable")] = items.copy()
        loads += counts[items]
    return rounds.T


class Epochs:
    """Shuffles a pool of scenes into batches that hold about equally many objects."""

    def __init__(self, pool: Int[np.ndarray, " n"], counts: np.ndarray, batch_size: int, seed: list[int]) -> None:
        self.pool, self.counts, self.batch_size, self.seed = pool, counts, batch_size, seed
        self.steps = max(len(pool) // batch_size, 1)
        self._latest = (-1, pool)

    def __getitem__(self, step: int) -> Int[np.ndarray, " batch"]:
        number, batches = self._latest
        if number != step // self.steps:
            rng = np.random.default_rng([*self.seed, step // self.steps])
            scenes = np.resize(rng.permutation(self.pool), self.steps * self.batch_size)
            batches = rng.permutation(scenes[deal(self.counts[scenes], self.steps)])
            self._latest = (step // self.steps, batches)
        return batches[step % self.steps]


class Plan:
    """A step takes a batch from each pool (scenes with a photo, then those without) and deals it to the shards."""

    def __init__(self, pools: list[Epochs], counts: np.ndarray, shards: int, capacities: int) -> None:
        self.pools, self.counts, self.shards, self._capacities = pools, counts, shards, capacities

    def scenes(self, step: int) -> Int[np.ndarray, "shards scenes"]:
        batches = [pool[step] for pool in self.pools]
        return np.hstack([batch[deal(self.counts[batch], self.shards)] for batch in batches])

    def _needed(self, step: int) -> int:
        return max(int(self.counts[self.scenes(step)].sum(1).max()), 1)

    @functools.cached_property
    def ladder(self) -> list[int]:
        """The few capacities that serve the first steps with the least padding. Each costs one compilation."""
        needs = np.array([self._needed(step) for step in range(max(self.pools[0].steps, 200))][:2000])
        grain = 2 ** max(int(needs.max()).bit_length() - 4, 0)  # So that other seeds can reuse compiled programs.
        ladder = [int(-(-needs.max() // grain) * grain)]
        for _ in range(self._capacities - 1):
            slots = {int(size): _fit(needs, [*ladder, size]).sum() for size in np.unique(needs)}
            best = min(slots, key=slots.__getitem__)
            ladder += [best] if slots[best] < 0.95 * _fit(needs, ladder).sum() else []
        return sorted(ladder)

    def capacity(self, step: int) -> int:
        """Object slots a shard. A step that outgrows the ladder gets a larger size: no object is dropped."""
        needed = self._needed(step)
        top = self.ladder[-1]
        while top < needed:
            top += top // 2 + 1
        return int(_fit(np.array(needed), [*self.ladder, top]))


def _fit(needs: np.ndarray, ladder: list[int]) -> np.ndarray:
    sizes = np.sort(ladder)
    return sizes[np.searchsorted(sizes, needs)]
