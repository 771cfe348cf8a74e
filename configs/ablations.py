"""The paper's comparisons. Each is a few lines over a base, which may be `paper` or `onepass` at any scale.

coopjax train --config onepass --config.setting=s2 --workdir runs/s2
"""

from collections.abc import Callable, Iterable

from ml_collections import ConfigDict

from coopjax.errors import InputError


def _switch_off(config: ConfigDict, names: Iterable[str]) -> None:
    for name in set(config.losses).intersection(names):
        config.losses[name].weight = 0.0


def full(config: ConfigDict) -> None:
    """The base: pre-trained on built-in rooms, then trained with every loss."""


def individual(config: ConfigDict) -> None:
    """No parametrization and no cooperation: LON regresses world centres."""
    config.model.parametrized, config.lambda_coop = False, 0.0
    config.losses.center.weight = 10.0 if config.model.name == "paper" else 2.0
    _switch_off(config, ["distance", "offset"])


def s1(config: ConfigDict) -> None:
    """Without the 3D box loss, in either of its forms."""
    _switch_off(config, ["corner", "overlap"])


def s2(config: ConfigDict) -> None:
    """Without the projection loss."""
    _switch_off(config, ["projection"])


def s3(config: ConfigDict) -> None:
    """Without the physical loss."""
    _switch_off(config, ["physical"])


def s4(config: ConfigDict) -> None:
    """2D supervision only. No real 3D label is read, so sizes, the camera and the room stay as pre-trained."""
    config.data.labels_3d, config.data.keep_2d_only = False, 1.0
    config.frozen = "|".join(filter(None, [config.frozen, "^(ggn|backbone|camera|room)/"]))


def s5(config: ConfigDict) -> None:
    """Without pre-training on built-in rooms."""
    config.init_from = ""


def s6(config: ConfigDict) -> None:
    """Trained on 2D boxes projected from the 3D labels."""
    config.data.boxes = "projected"


SETTINGS: dict[str, Callable[[ConfigDict], None]] = {f.__name__: f for f in (full, individual, s1, s2, s3, s4, s5, s6)}


def apply_setting(config: ConfigDict) -> None:
    if config.setting not in SETTINGS:
        raise InputError(f"no setting {config.setting!r}; the settings are {', '.join(SETTINGS)}")
    SETTINGS[config.setting](config)
