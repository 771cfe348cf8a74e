import numpy as np
import pytest

from coopjax.geometry import project_points
from coopjax.synthetic.arrangement import surface
from coopjax.synthetic.materials import Material
from coopjax.synthetic.parts import BALL, Piece, block
from coopjax.synthetic.renderer import MAX_PARTS, Light, look_at, render
from coopjax.synthetic.rooms import SIZE

GREY = Material(np.full(3, 0.6), np.full(3, 0.6))
ORIGIN, AHEAD = np.zeros(3), np.array([0, 1.0, 0])
EYE = look_at(ORIGIN, AHEAD, np.pi / 2, SIZE)
LIGHT = Light(look_at(np.array([0, 3.0, 2]), np.array([0, 3.01, 0]), 2.0, (128, 128)), 0.9, ORIGIN, np.ones(3))


@pytest.mark.parametrize("size", [SIZE, SIZE[::-1]])
def test_a_block_covers_the_pixels_that_its_corners_project_to(size):
    eye = look_at(ORIGIN, AHEAD, np.pi / 2, size)
    picture = render([surface("box", block(GREY, (-1, 0.5), (2, 2.01), (-0.25, 0.75)))], eye, LIGHT)
    rows, columns = np.nonzero(picture.piece == 0)
    corners = project_points(np.array([(-1, 2, 0.75), (0.5, 2, -0.25)]), **eye.pose)
    assert picture.pixels.shape == (*size[::-1], 3)
    assert [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] == corners.round().ravel().tolist()
    np.testing.assert_allclose(picture.depth[rows, columns], 2, atol=1e-3)


def test_a_ball_is_round_and_hides_what_is_behind_it():
    ball, wall = surface("ball", block(GREY, 1, (2, 4), 1, BALL)), surface("wall", block(GREY, 9, (5, 6), 9))
    picture = render([ball, wall], EYE, LIGHT)
    radius = 160 / np.sqrt(3**2 - 1)
    assert (picture.piece == 0).sum() == pytest.approx(np.pi * radius**2, rel=0.01)
    assert picture.depth[120, 160] == pytest.approx(2, abs=1e-3)
    assert picture.piece.min() == 0


def test_a_shelf_shades_the_floor_under_it():
    floor, shelf = (surface("floor", block(GREY, 9, 9, (-2, -1))), surface("shelf", block(GREY, 0.4, (2.6, 3.4), 0.02)))
    u, v = project_points(np.array([0, 3, -1.0]), **EYE.pose).astype(int)
    open_floor, shaded = (render(pieces, EYE, LIGHT).pixels[v, u, 0] for pieces in ([floor], [floor, shelf]))
    assert shaded < 0.8 * open_floor


def test_too_many_parts_are_refused():
    with pytest.raises(ValueError, match="limit"):
        render([Piece.of("heap", [block(GREY, 1, 1, 1)] * (MAX_PARTS + 1))], EYE, LIGHT)
