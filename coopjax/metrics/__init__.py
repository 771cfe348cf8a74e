"""The SUN RGB-D benchmark's metrics, in NumPy and double precision."""

from coopjax.metrics.protocol import PAPER, STRICT, Protocol
from coopjax.metrics.scorer import Scorer, score_scenes

__all__ = ["PAPER", "STRICT", "Protocol", "Scorer", "score_scenes"]
