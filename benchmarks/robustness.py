"""How a model stands up to another camera, to upright photos, and to the way a photo is stored.

python -m benchmarks.robustness SAMPLE [--model WORKDIR]        SAMPLE holds val.jsonl and other_camera.jsonl
"""

import argparse
import io
from pathlib import Path

import numpy as np
from PIL import Image

import coopjax
from coopjax.data.views import View
from coopjax.geometry.overlap import iou_formula
from coopjax.inference.model import Model
from coopjax.metrics import score_scenes
from coopjax.metrics.detection import true_positives
from coopjax.scenes import Scene, SceneFile
from coopjax.scenes.photos import load_photo


def report(title: str, model: Model, truths: list[Scene]) -> None:
    predictions = [model(truth.image, truth.camera.K).replace(id=truth.id) for truth in truths]
    hits = boxes = true_boxes = 0
    for truth, prediction in zip(truths, predictions, strict=True):
        true, found = (
            truth.things[truth.things.has_3d],
            prediction.things[prediction.things.among(truth.classes_3d or ())],
        )
        iou = iou_formula(found.boxes[:, None], true.boxes[None]) * (found.labels[:, None] == true.labels)
        hits, boxes, true_boxes = (
            hits + true_positives(iou, found.scores, 0.15).sum(),
            boxes + len(found),
            true_boxes + len(true),
        )
    pitch, roll = score_scenes(truths, predictions)["camera"].values()
    print(
        f"{title}: pitch {pitch:.2f}°, roll {roll:.2f}°; {hits} of {true_boxes} true boxes found with {boxes} predicted"
    )


def upright(scene: Scene) -> Scene:
    view = View(aspect=3 / 4)
    return view.labels(scene).replace(image=np.asarray(view.picture(scene, load_photo(scene.image))))


def storage(model: Model, scenes: list[Scene]) -> None:
    """The same photos, as JPEGs stored sideways with an EXIF tag and at four times the size."""
    shifts: dict[str, list[float]] = {"sideways": [], "enlarged": []}
    for scene in scenes:
        picture, plain, exif = load_photo(scene.image), model(scene.image, fov=57), Image.Exif()
        exif[0x0112] = 6
        picture.transpose(Image.Transpose.ROTATE_90).save(sideways := io.BytesIO(), "jpeg", quality=95, exif=exif)
        picture.resize((4 * picture.width, 4 * picture.height), Image.Resampling.LANCZOS).save(
            enlarged := io.BytesIO(), "jpeg", quality=95
        )
        for name, file in [("sideways", sideways), ("enlarged", enlarged)]:
            other = model(file.getvalue(), fov=57, min_score=0.1)
            distances = np.linalg.norm(plain.boxes.center[:, None] - other.boxes.center, axis=-1)
            shifts[name] += list(
                np.where(plain.things.labels[:, None] == other.things.labels, distances, np.inf).min(1, initial=np.inf)
            )
    for name, values in shifts.items():
        median, most, worst = 100 * np.percentile(values, [50, 90, 100])
        print(f"{name}: {len(values)} centres move {median:.1f} cm (median), {most:.1f} (90 %), {worst:.1f} (most)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sample", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--scenes", type=int, help="use only so many of val.jsonl")
    args = parser.parse_args()
    model, val = coopjax.load_model(args.model), SceneFile(args.sample / "val.jsonl")[: args.scenes]
    report("other camera", model, list(SceneFile(args.sample / "other_camera.jsonl")))
    storage(model, val[::10])
    report("upright 3:4 crops", model, list(map(upright, val)))


if __name__ == "__main__":
    main()
