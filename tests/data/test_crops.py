import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from coopjax.data.inputs import cut_out

WAVES = np.sin(np.indices((90, 120))[..., None] / [3, 4, 5]).sum(0)
PICTURE = Image.fromarray((128 + 60 * WAVES).astype(np.uint8))
spans = st.tuples(st.floats(0, 0.9), st.floats(0.01, 1)).map(lambda s: (s[0], min(s[0] + s[1], 1)))


@given(spans, spans)
def test_a_crop_is_what_pillow_would_cut(across, down):
    box = np.array([across, down]).T.ravel()
    expected = PICTURE.resize((48, 48), Image.Resampling.BILINEAR, tuple(box * (2 * PICTURE.size)))
    assert np.abs(cut_out(PICTURE, box[None], 48)[0] - np.asarray(expected, float)).mean() < 1.5


def test_fine_stripes_shrink_to_grey():
    stripes = Image.fromarray(np.tile(np.array([0, 255], np.uint8)[:, None], (90, 75, 3)))
    assert np.abs(cut_out(stripes, np.array([[0, 0, 1, 1]]), 50) - 127.5).max() < 10
