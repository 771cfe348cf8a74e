import contextlib
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from coopjax.errors import InputError
from coopjax.scenes import Camera, Scene, photos
from coopjax.scenes.identity import TrainedOn, photo_hash
from coopjax.scenes.intrinsics import calibrated, read_intrinsics
from coopjax.scenes.photos import as_photo, load_photo, read_header
from tests.strategies import K

GREY = np.add.outer(np.arange(48) * 3, np.arange(64)).astype(np.uint8)
PICTURE = Image.fromarray(GREY).convert("RGB")


def stored(picture, kind, orientation=1, focal=None, **options):
    exif = Image.Exif()
    exif[0x0112] = orientation
    if focal is not None:
        exif.get_ifd(0x8769)[0xA405] = focal
    picture.save(file := io.BytesIO(), kind, exif=exif.tobytes(), **options)
    return file.getvalue()


SIDEWAYS = PICTURE.transpose(Image.Transpose.ROTATE_90)
FORMS = {
    **{f"sideways {kind}": stored(SIDEWAYS, kind, 6) for kind in ("JPEG", "PNG", "TIFF", "HEIF", "WEBP")},
    **{mode: stored(PICTURE.convert(mode), "PNG") for mode in ("L", "LA", "RGBA")},
    "palette": stored(PICTURE.quantize(method=Image.Quantize.MEDIANCUT), "PNG"),
    "CMYK": stored(PICTURE.convert("CMYK"), "JPEG"),
    "16-bit": stored(Image.fromarray(GREY.astype(np.uint16) * 257), "PNG"),
    "floats to 1": GREY / 255,
    "floats to 255": np.float32(PICTURE),
    "Pillow": Image.open(io.BytesIO(stored(SIDEWAYS, "PNG", 6))),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_picture(form):
    photo = as_photo(FORMS[form])
    assert read_header(photo).size == (64, 48)
    assert np.abs(np.float32(load_photo(photo)) - np.float32(PICTURE)).mean() < 2


def test_transparency_is_white_and_large_photos_are_reduced():
    assert np.min(load_photo(stored(Image.new("RGBA", (20, 20)), "PNG"))) == 255
    assert 1024 <= load_photo(stored(PICTURE.resize((4400, 3300)), "JPEG")).width < 2048


def test_too_many_pixels_are_refused_from_the_header(monkeypatch):
    monkeypatch.setattr(photos, "MAX_PIXELS", 1000)
    with pytest.raises(InputError, match="limit"):
        read_header(FORMS["L"])


@given(
    st.sampled_from([form for form in FORMS.values() if isinstance(form, bytes)]),
    st.integers(0, 700),
    st.binary(max_size=3),
    st.booleans(),
)
@pytest.mark.filterwarnings("ignore")
def test_a_damaged_photo_loads_or_is_an_input_error(content, place, junk, cut):
    with contextlib.suppress(InputError):
        assert load_photo(content[:place] + junk + (b"" if cut else content[place + len(junk) :])).mode == "RGB"


def test_exif_focal_length_refers_to_the_diagonal_and_zero_is_unknown():
    camera = calibrated(Scene("a", stored(SIDEWAYS, "JPEG", 6, focal=26))).camera
    assert (camera.K_source, *camera.K[0]) == ("exif", pytest.approx(26 / 43.267 * 80, rel=1e-4), 0, 32)
    assert calibrated(Scene("a", stored(PICTURE, "JPEG", focal=0))).camera.K_source == "default"
    assert calibrated(Scene("a", np.asarray(SIDEWAYS)), fov=90).camera.K[0, 0] == pytest.approx(32)


@pytest.mark.parametrize("shape", [(640, 480), (960, 1280), (240, 320)])
def test_a_k_for_another_size_or_orientation_is_refused(shape):
    with pytest.raises(InputError, match="does not fit"):
        calibrated(Scene("a", np.zeros(shape, np.uint8), camera=Camera(K)))


@pytest.mark.parametrize(
    "text",
    [
        "520 0 330\n0 500. 230 \n0 0 1\n",
        "\ufeff# K\r\n520,0,330\r\n\r\n0,500,230\r\n0,0,1",
        str(K),
        f'{{"K": {K.tolist()}}}',
    ],
)
def test_intrinsics_files(tmp_path, text):
    (tmp_path / "K").write_bytes(text.encode())
    np.testing.assert_array_equal(read_intrinsics(tmp_path / "K"), K)


@given(st.text(' \n0159.,-e{}[]"K:naif', max_size=40))
def test_any_other_intrinsics_file_is_an_input_error(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "K.txt").write_text(text)
    with pytest.raises(InputError, match=r"K\.txt"):
        read_intrinsics(path)


def test_a_trained_photo_is_known_by_content_or_sunrgbd_id_and_not_by_a_bare_id(rooms):
    trained = TrainedOn(frozenset({"sun00012", rooms[0].id}), frozenset({photo_hash(rooms[0].image)}))
    assert Scene("renamed", stored(load_photo(rooms[0].image).resize((801, 600)), "JPEG", quality=60)) in trained
    assert Scene("sun00012") in trained
    assert not any(Scene(rooms[0].id, room.image) in trained for room in rooms[1:])
