"""Furnishes a room. Its floor is at z = 0, its middle above the origin, and its walls lie along the axes."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from coopjax.geometry import Box
from coopjax.geometry.camera import turn
from coopjax.synthetic import fittings, furniture, materials, seating
from coopjax.synthetic.materials import pick
from coopjax.synthetic.parts import Part, Piece, block

Maker = Callable[[Generator], Piece]
_ATTEMPTS = 8


def _reach(box: Box) -> np.ndarray:
    """Half the extent along each of the room's axes."""
    cos, sin = abs(np.cos(box.heading)), abs(np.sin(box.heading))
    return np.array([[cos, sin, 0], [sin, cos, 0], [0, 0, 1]]) @ box.size / 2


def surface(label: str, part: Part) -> Piece:
    """A piece that stays where its one part is."""
    piece = Piece.of(label, [part])
    return piece.moved(part.center - piece.box.center)


class Room:
    """Takes a piece only where it is inside the walls and clear of all others."""

    def __init__(self, rng: Generator, size: np.ndarray) -> None:
        self.rng = rng
        self.box = Box(np.array([0, 0, size[2] / 2]), size, 0.0)
        self.pieces: list[Piece] = []
        self._centers, self._reaches = np.zeros((2, 0, 3))

    def is_free(self, box: Box) -> bool:
        reach = _reach(box) - 1e-6
        inside = (np.abs(box.center - self.box.center) + reach <= self.box.size / 2).all()
        return bool(inside and (np.abs(box.center - self._centers) >= reach + self._reaches).any(-1).all())

    def reserve(self, box: Box) -> None:
        self._centers = np.vstack([self._centers, box.center])
        self._reaches = np.vstack([self._reaches, _reach(box)])

    def put(self, piece: Piece, foot: np.ndarray, heading: float) -> Piece | None:
        box = Box(foot + piece.box.center, piece.box.size, heading)
        if not self.is_free(box):
            return None
        self.reserve(box)
        self.pieces.append(piece.moved(foot, heading))
        return self.pieces[-1]

    def at_wall(self, make: Maker, chance: float = 1.0, *, height: float = 0.0) -> Piece | None:
        """With its back to a wall, and its bottom at this height."""
        if self.rng.random() >= chance:
            return None
        piece = make(self.rng)
        for wall in self.rng.integers(4, size=_ATTEMPTS):
            along, away = (self.box.size[[wall % 2, 1 - wall % 2]] - piece.box.size[:2]) / 2
            foot = np.array([along * self.rng.uniform(-1, 1), away - 0.002, height])
            if placed := self.put(piece, turn(foot, wall * np.pi / 2), wall * np.pi / 2):
                return placed
        return None

    def anywhere(self, make: Maker, chance: float = 1.0, *, margin: float = 0.0) -> Piece | None:
        """On the floor: `margin` from the walls and nearly square to them, or without one at any angle."""
        if self.rng.random() >= chance:
            return None
        piece, rng = make(self.rng), self.rng
        for _ in range(_ATTEMPTS):
            heading = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.03 if margin else 0.6)
            play = np.maximum(self.box.size / 2 - _reach(Box(0, piece.box.size, heading)) - margin, 0)
            if placed := self.put(piece, play * rng.uniform(-1, 1, 3) * (1, 1, 0), heading):
                return placed
        return None

    def by(self, host: Piece, piece: Piece, offset: tuple[float, float, float], angle: float = 0.0) -> Piece | None:
        """At an offset, in the host's axes, from the middle of the host's bottom."""
        foot = host.box.center + turn(np.subtract(offset, (0, 0, host.box.size[2] / 2)), host.box.heading)
        return self.put(piece, foot, host.box.heading + angle)

    def on(self, host: Piece | None, make: Maker, chance: float) -> None:
        if host and self.rng.random() < chance:
            piece = make(self.rng)
            x, y, _ = np.maximum(host.box.size - piece.box.size, 0) / 2 * self.rng.uniform(-1, 1, 3)
            self.by(host, piece, (x, y, host.box.size[2]))

    def facing(self, host: Piece, piece: Piece, x: float = 0.0, side: int = -1) -> None:
        """Before (-1) or behind (1) the host, and turned towards it."""
        y = (host.box.size[1] + np.hypot(*piece.box.size[:2])) / 2 + self.rng.uniform(0, 0.1)
        self.by(host, piece, (x, side * y, 0), np.pi * (side < 0) + self.rng.normal(0, 0.25))

    def shell(self) -> list[Piece]:
        """The floor, the ceiling, and the walls with their skirting."""
        (w, d, _), top, rng = self.box.size / 2, self.box.size[2], self.rng
        paper, trim = materials.wallpaper(rng), materials.hard(rng)
        pieces = [
            surface("floor", block(materials.flooring(rng), w + 0.1, d + 0.1, (-0.1, -1e-4))),
            surface("ceiling", block(materials.paint(rng, 0.8, 0.1), w + 0.1, d + 0.1, (top + 1e-4, top + 0.1))),
        ]
        for wall, (along, away) in enumerate([(w, d), (d, w)] * 2):
            cover = materials.wallpaper(rng) if rng.random() < 0.15 else paper
            face = block(cover, along + 0.1, (away + 1e-4, away + 0.1), (-0.1, top + 0.1))
            for part in (face, block(trim, along, (away - 0.008, away), (0, 0.09))):
                pieces.append(surface("wall", part).moved(0.0, wall * np.pi / 2))
        return pieces


def _workplace(room: Room, chance: float) -> None:
    if desk := room.at_wall(furniture.desk, chance):
        room.facing(desk, pick(room.rng, seating.chair, seating.swivel_chair)(room.rng))
        room.on(desk, pick(room.rng, fittings.lamp, fittings.box), 0.5)


def _bedroom(room: Room) -> None:
    if bed := room.at_wall(furniture.bed):
        stand = furniture.night_stand(room.rng)
        x, y = (bed.box.size[0] + stand.box.size[0]) / 2 + 0.06, (bed.box.size[1] - stand.box.size[1]) / 2
        for side in pick(room.rng, (-1, 1), (-1, 1), (-1,), (1,)):
            room.on(room.by(bed, stand, (side * x, y, 0)), fittings.lamp, 0.6)
    room.on(room.at_wall(furniture.dresser, 0.85), pick(room.rng, fittings.lamp, fittings.box), 0.4)
    room.at_wall(furniture.cabinet, 0.35)
    room.at_wall(furniture.bookshelf, 0.25)
    _workplace(room, 0.3)
    room.anywhere(seating.chair, 0.25)


def _living_room(room: Room) -> None:
    if sofa := room.at_wall(seating.sofa):
        table = furniture.table(room.rng, low=True)
        room.by(sofa, table, (0, -(sofa.box.size[1] + table.box.size[1]) / 2 - room.rng.uniform(0.3, 0.5), 0))
    room.at_wall(seating.sofa, 0.5)
    room.at_wall(furniture.bookshelf, 0.6)
    room.on(room.at_wall(furniture.cabinet, 0.5), fittings.lamp, 0.4)
    room.at_wall(functools.partial(fittings.lamp, standing=True), 0.5)
    room.anywhere(seating.chair, 0.5)


def _dining_room(room: Room) -> None:
    if table := room.anywhere(furniture.table, margin=0.9):
        chair, seats = seating.chair(room.rng), max(int(table.box.size[0] / 0.72), 1)
        for x in (np.arange(seats) - (seats - 1) / 2) * 0.78:
            for side in (-1, 1):
                room.facing(table, chair, x, side)
        room.on(table, fittings.box, 0.2)
    room.at_wall(furniture.cabinet, 0.7)
    room.on(room.at_wall(furniture.dresser, 0.3), fittings.lamp, 0.4)


def _office(room: Room) -> None:
    _workplace(room, 1.0)
    _workplace(room, 0.6)
    room.at_wall(furniture.bookshelf, 0.85)
    room.at_wall(furniture.cabinet, 0.5)
    room.at_wall(fittings.whiteboard, 0.6, height=0.95)
    room.anywhere(furniture.table, 0.3, margin=0.8)
    room.anywhere(seating.chair, 0.4)


def _bathroom(room: Room) -> None:
    room.at_wall(fittings.bathtub, 0.9)
    room.at_wall(fittings.toilet)
    room.at_wall(fittings.sink, 0.9, height=0.7)
    room.at_wall(furniture.cabinet, 0.3)


_KINDS = {
    "bedroom": (_bedroom, 0.3, (3.3, 5.2)),
    "living_room": (_living_room, 0.22, (3.6, 6.0)),
    "dining_room": (_dining_room, 0.16, (3.6, 5.5)),
    "office": (_office, 0.18, (3.0, 5.5)),
    "bathroom": (_bathroom, 0.14, (2.3, 3.4)),
}
"""How each is furnished, its share of all rooms, and the range of its sides."""


def furnish(rng: Generator) -> tuple[str, Room]:
    """A scene type, and a room of that type."""
    kind = str(rng.choice(list(_KINDS), p=[share for _, share, _ in _KINDS.values()]))
    arrange, _, sides = _KINDS[kind]
    room = Room(rng, np.append(rng.uniform(*sides, 2), rng.uniform(2.35, 3.0)))
    arrange(room)
    room.at_wall(fittings.door, 0.7)
    room.at_wall(fittings.window, 0.8, height=rng.uniform(0.85, 1.05))
    room.at_wall(fittings.box, 0.3)
    for _ in range(3):
        room.at_wall(fittings.picture, 0.5, height=rng.uniform(1.15, 1.55))
    return kind, room
