"""Boxes and cameras for property tests. A good share of them is nearly singular on purpose."""

import numpy as np
from hypothesis import strategies as st

from coopjax.geometry import Box, intrinsics

K = intrinsics(520.0, 500.0, 330.0, 230.0)
SIZE = np.array([640.0, 480.0])


def numbers(low, high, *special):
    plain = st.floats(low, high, width=32, allow_subnormal=False)
    return st.one_of(plain, plain, st.sampled_from(special)) if special else plain


def vectors(part):
    return st.tuples(part, part, part).map(np.array)


angles = numbers(-4, 4, 0.0, 1e-6, np.pi / 2, np.pi, -np.pi / 2 + 1e-5)
boxes = st.builds(
    Box, vectors(numbers(-1, 1, 0.0, 0.5, 1.0)), vectors(numbers(0.125, 3, 1.0, 2.0, 0.01)), angles.map(np.array)
)
cameras = st.fixed_dictionaries({"pitch": numbers(-0.75, 0.75, 0.0), "roll": numbers(-0.5, 0.5, 0.0), "K": st.just(K)})


def box(center=(0, 3, 0), size=(2, 1, 1), heading=0.0):
    return Box(np.array(center, float), np.array(size, float), np.array(heading, float))


def from_json(records):
    shaped = {"center": (-1, 3), "size": (-1, 3), "heading": (-1,)}
    return Box(*(np.reshape([record[key] for record in records], shape) for key, shape in shaped.items()))
