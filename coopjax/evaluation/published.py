"""Figures of Huang et al. (2018) on SUN RGB-D's test split, from its Tables 1 to 5: per cent and degrees."""

from coopjax.scenes.classes import CLASS_SETS

FOOTNOTE = (
    "As published: the authors kept only 2D detections that match a true box and only frames with such a match, "
    "gave every box the same score, dropped layouts of IoU 0, pre-trained on SUNCG and chose checkpoints by test "
    "loss. --protocol paper repeats the first three. Their detector, their frames and their mix of label versions "
    "cannot be repeated. Their mAP and box IoUs are means over the paper10 classes. Their Table 5 gives the full "
    "model other holistic figures than their Table 1."
)


def _by_class(name: str, *values: float) -> dict[str, float]:
    return {f"{name}.{label}": value for label, value in zip(CLASS_SETS["paper10"], values, strict=True)}


def _named(*values: float) -> dict[str, float]:
    names = ["holistic.iou", "holistic.pg", "holistic.rg", "holistic.rr", "boxes.mean_iou3d", "boxes.mean_iou2d"]
    return dict(zip(names, values, strict=False))


def _tasks(layout: float, mean_ap: float, pitch: float, roll: float) -> dict[str, float]:
    return {
        "layout.iou": layout,
        "detection.mean_ap": mean_ap,
        "camera.pitch_mae_deg": pitch,
        "camera.roll_mae_deg": roll,
    }


ROWS = {
    "full": _named(42.9, 49.3, 29.7, 28.5, 17.4, 68.7)
    | _tasks(56.9, 23.65, 3.28, 2.19)
    | _by_class("detection.ap", 63.58, 17.12, 41.22, 26.21, 9.55, 58.55, 10.19, 5.34, 3.01, 1.75)
    | _by_class("boxes.iou3d", 33.1, 15.7, 28.0, 20.8, 15.6, 25.1, 13.2, 9.9, 6.9, 5.9),
    "individual": _named(39.6, 36.8, 22.4, 20.1)
    | _tasks(55.4, 15.24, 4.56, 2.48)
    | _by_class("detection.ap", 53.08, 7.7, 27.04, 22.80, 5.51, 28.07, 0.54, 5.08, 2.58, 0.01),
    "full, Table 5": _named(43.3, 46.5, 28.0, 26.7, 17.4, 68.7),
    "s1": _named(42.8, 41.8, 25.3, 23.8, 14.4, 65.2),
    "s2": _named(42.0, 48.3, 30.1, 28.7, 18.2, 60.7),
    "s3": _named(41.7, 47.2, 27.5, 26.4, 17.3, 68.5),
    "s4": _named(35.9, 28.1, 17.1, 15.6, 9.8, 64.3),
    "s5": _named(40.2, 36.3, 22.1, 20.6, 12.7, 65.3),
    "s6": _named(43.0, 45.4, 29.7, 27.1, 17.0, 67.7),
}
