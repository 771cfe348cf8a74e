"""The two ways to score. docs/metrics.md says why they differ."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class Protocol:
    name: str
    ranks_by_score: bool
    counts_undetected_classes: bool
    keeps_zero_layouts: bool
    all_walls_hide: bool


STRICT = Protocol("strict", True, True, True, True)
PAPER = Protocol("paper", False, False, False, False)
PROTOCOLS = {protocol.name: protocol for protocol in (STRICT, PAPER)}
