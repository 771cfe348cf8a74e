"""The paper's networks and losses in eager PyTorch, written only to be timed against.

It is given every advantage that eager mode has: channels-last tensors, fused Adam, no padding, and no
autograd through the frozen layers. Weights are random, which changes no timing.
"""

from __future__ import annotations

import itertools
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

SIGNS = torch.tensor(list(itertools.product((-0.5, 0.5), repeat=3)))


def _conv(inputs: int, outputs: int, side: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False), nn.BatchNorm2d(outputs))


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            _conv(inputs, outputs, 3, outputs // inputs), nn.ReLU(True), _conv(outputs, outputs, 3)
        )
        self.shortcut = nn.Identity() if inputs == outputs else _conv(inputs, outputs, 1, 2)

    def forward(self, x: Tensor) -> Tensor:
        return self.body(x).add_(self.shortcut(x)).relu_()


def _encoder() -> nn.Module:
    def stage(inputs: int, outputs: int, blocks: int) -> list[nn.Module]:
        return [Block(outputs if i else inputs, outputs) for i in range(blocks)]

    frozen = nn.Sequential(
        _conv(3, 64, 7, 2), nn.ReLU(True), nn.MaxPool2d(3, 2, 1), *stage(64, 64, 3), *stage(64, 128, 4)
    )
    learning = [*stage(128, 256, 6), *stage(256, 512, 3), nn.AvgPool2d(7, 1), nn.Flatten()]
    return nn.Sequential(frozen.requires_grad_(False), *learning)


def _hidden(width: int) -> list[nn.Module]:
    return [nn.Linear(2048, width), nn.LeakyReLU(0.2), nn.Dropout(0.5)]


def _heads(**outputs: int) -> nn.ModuleDict:
    return nn.ModuleDict({name: nn.Sequential(*_hidden(1024), nn.Linear(1024, n)) for name, n in outputs.items()})


class Networks(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.ggn, self.lon, self.shared = _encoder(), _encoder(), nn.Sequential(*_hidden(2048))
        self.scene_heads = _heads(camera=8, room=6, room_heading=6)
        self.object_heads = _heads(size=4 * classes, heading=12, distance=12, offset=2)

    def forward(self, images: Tensor, crops: Tensor) -> dict[str, Tensor]:
        def pixels(x: Tensor) -> Tensor:
            return ((x.float() - 115) / 58).permute(0, 3, 1, 2)

        scene, objects = self.ggn(pixels(images)), self.lon(pixels(crops))
        room = self.shared(scene)
        outputs = {name: head(scene if name == "camera" else room) for name, head in self.scene_heads.items()}
        return {
            name: x.float()
            for name, x in (outputs | {k: head(objects) for k, head in self.object_heads.items()}).items()
        }


def make_networks(classes: int, device: str, *, train: bool) -> Networks:
    networks = Networks(classes).to(device, memory_format=torch.channels_last).eval()  # Batch norm stays frozen.
    for module in networks.modules():
        if isinstance(module, nn.Dropout):
            module.train(train)
    return networks


def _binned(outputs: Tensor, truth: Tensor, first: float, width: float) -> tuple[Tensor, Tensor]:
    logits, residuals = outputs.chunk(2, dim=1)
    position = (truth - first) / width
    index = position.round().clamp(0, logits.shape[1] - 1).long()
    residual = residuals.gather(1, index[:, None])[:, 0]
    loss = functional.cross_entropy(logits, index) + 10 * functional.smooth_l1_loss(residual, position - index)
    return loss, first + (index + residual) * width


def _turn(points: Tensor, angle: Tensor, i: int, j: int) -> Tensor:
    axes, cos, sin = list(points.unbind(-1)), angle.cos()[:, None], angle.sin()[:, None]
    axes[i], axes[j] = cos * axes[i] - sin * axes[j], sin * axes[i] + cos * axes[j]
    return torch.stack(axes, -1)


def _corners(center: Tensor, size: Tensor, heading: Tensor) -> Tensor:
    return center[:, None] + _turn(SIGNS.to(size.device) * size[:, None], heading, 0, 1)


def total_loss(out: dict[str, Tensor], batch: dict[str, Any]) -> Tensor:
    huber, scene, label, box2d = functional.smooth_l1_loss, batch["scene"], batch["label"], batch["box2d"]
    direct, (pitch, roll, room_heading, distance, heading) = zip(
        _binned(out["camera"][:, :4], batch["pitch"], -0.7, 0.7),
        _binned(out["camera"][:, 4:], batch["roll"], -0.17, 0.35),
        _binned(out["room_heading"], batch["room_heading"], -1.05, 1.05),
        _binned(out["distance"], batch["center"].norm(dim=1), 0.5, 1),
        _binned(out["heading"], batch["heading"], -2.62, 1.05),
        strict=True,
    )
    sizes = out["size"].unflatten(1, (-1, 4))
    size, room_center, room_size = (
        sizes[torch.arange(len(label)), label, 1:].exp(),
        out["room"][:, :3],
        out["room"][:, 3:].exp(),
    )
    focal, middle = batch["K"][scene, 0, :1], batch["K"][scene, :2, 2]
    u, v = (((box2d[:, :2] + box2d[:, 2:]) / 2 + out["offset"] * (box2d[:, 2:] - box2d[:, :2]) - middle) / focal).T
    ray = functional.normalize(torch.stack([u, torch.ones_like(u), -v], -1))[:, None]
    corners = _corners(
        distance[:, None] * _turn(_turn(ray, roll[scene], 2, 0), pitch[scene], 1, 2)[:, 0], size, heading
    )
    x, depth, z = _turn(_turn(corners, -pitch[scene], 1, 2), -roll[scene], 2, 0).unbind(-1)
    pixels = (torch.stack([x, -z], -1) / depth.clamp(min=0.05)[..., None] * focal[:, None] / middle[:, None] + 1).clamp(
        0, 2
    )
    inside = _turn(corners - room_center[scene, None], -room_heading[scene], 0, 1).abs().amax(1)
    return (
        sum(direct)
        + functional.cross_entropy(sizes[..., 0], label)
        + 10
        * (huber(size, batch["size"]) + huber(room_center, batch["room_center"]) + huber(room_size, batch["room_size"]))
        + huber(out["offset"], torch.zeros_like(out["offset"]))
        + 50 * huber(corners, _corners(batch["center"], batch["size"], batch["heading"]))
        + 200 * huber(torch.cat([pixels.amin(1), pixels.amax(1)], 1), box2d / middle.repeat(1, 2))
        + 20 * (inside - room_size[scene] / 2).relu().square().mean()
    )
