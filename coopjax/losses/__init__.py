"""Losses: pure functions of boxes, and the terms that a config adds up to a training objective."""

from coopjax.losses.batch import Batch
from coopjax.losses.cooperative import corner_loss, physical_loss, projection_loss
from coopjax.losses.penalties import masked, smooth_l1
from coopjax.losses.prediction import Prediction

__all__ = ["Batch", "Prediction", "corner_loss", "masked", "physical_loss", "projection_loss", "smooth_l1"]
