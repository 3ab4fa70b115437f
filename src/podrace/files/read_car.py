"""Reads a car file, and turns the car upright."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from ubipod import car as pod
from ubipod.pbdf import PbdfRelease

from podrace.files.bounded import DamageError, refusing_damage
from podrace.files.car_file import (
    DAMAGE_STATES,
    MOST_IN_TOTAL,
    MOST_PER_SETTING,
    Car,
    CarLook,
    CarSettings,
)
from podrace.files.container import open_container, parse_container
from podrace.files.kinds import CAR_SUFFIXES, file_content, require_suffix
from podrace.files.read_mesh import read_mesh, read_pages, vectors
from podrace.files.scenery import Mesh
from podrace.support.errors import InputError
from podrace.support.records import Floats

# ubipod's names, in the order of BODY_PARTS and WHEELS.
_BODY_PARTS = ("fl", "fr", "sl", "sr", "rl", "rr")
_WHEELS = ("wheel_fl", "wheel_fr", "wheel_rl", "wheel_rr")
_ROLLED_OVER = np.array([1.0, -1.0, -1.0])
_TURNED_ROUND = np.array([-1.0, -1.0, 1.0])

WHEELBASE_RANGE = (0.5, 12.0)
AXLE_WIDTH_RANGE = (0.4, 6.0)
WHEEL_RADIUS_RANGE = (0.05, 2.0)
MOST_WHEEL_STEP = 1.0  # of a hub above or below the others' mean
MOST_REACH = 30.0  # of the bodywork from the middle


def read_car(path: str | Path) -> Car:
    return parse_car(file_content(Path(path)), Path(path))


def parse_car(content: bytes, path: Path) -> Car:
    """The car in these bytes. `path` gives the layout, and names the file in errors."""
    require_suffix(path, CAR_SUFFIXES, "car")
    container = open_container(content, path, "car")
    if len(container.offsets) != 1:
        raise InputError(path, "is a POD file, but not a car")
    stored, _ = parse_container(container, path, pod.Car, [PbdfRelease.RETAIL, PbdfRelease.OEM])
    with refusing_damage(path, "car"):
        return _upright_car(stored, path.stem)


def _upright_car(stored: pod.Car, file_name: str) -> Car:
    wheels = [getattr(stored.params, name) for name in _WHEELS]
    hubs = vectors([wheel.offset for wheel in wheels])
    axes = _ROLLED_OVER if hubs[0, 0] > hubs[2, 0] else _ROLLED_OVER * _TURNED_ROUND
    middle = hubs.mean(axis=0)
    positions = (hubs - middle) * axes
    if positions[0, 1] < positions[1, 1]:
        positions = positions[[1, 0, 3, 2]]
    radius = float(np.mean([wheel.radius for wheel in wheels]))
    _require_drivable(positions, radius)
    flaws: list[str] = []
    settings = _legal_settings(stored, flaws)
    look = _look(stored.models, middle, axes, flaws)
    name = stored.name.strip() or file_name
    return Car(name, settings, positions, radius, look, file_name, None, list(dict.fromkeys(flaws)))


def _require_drivable(positions: Floats, radius: float) -> None:
    measures = (
        ("wheelbase", positions[:2, 0] - positions[2:, 0], WHEELBASE_RANGE),
        ("axle width", positions[::2, 1] - positions[1::2, 1], AXLE_WIDTH_RANGE),
        ("wheel radius", [radius], WHEEL_RADIUS_RANGE),
        ("hub height", positions[:, 2], (-MOST_WHEEL_STEP, MOST_WHEEL_STEP)),
    )
    for name, values, (least, most) in measures:
        for value in values:
            if not least <= value <= most:
                raise DamageError(f"its {name} is {value:.2f}, outside {least:g} to {most:g}")
    if (np.sign(positions[:, :2]) != [[1, 1], [1, -1], [-1, 1], [-1, -1]]).any():
        raise DamageError("its wheels are not one at each corner")


def _legal_settings(stored: pod.Car, flaws: list[str]) -> CarSettings:
    stated = [stored.accelerate, stored.brakes, stored.grip, stored.handling, stored.speed]
    legal = [min(max(value, 0), MOST_PER_SETTING) for value in stated]
    total = max(sum(legal), MOST_IN_TOTAL)
    legal = [value * MOST_IN_TOTAL // total for value in legal]
    if legal != stated:
        flaws.append("its settings break the game's limits, and are scaled to fit them")
    return CarSettings(*legal)


def _look(models: pod.Models, middle: Floats, axes: Floats, flaws: list[str]) -> CarLook:
    chapter = models.texture_chapter
    is_blank = bool(chapter.palette) and not any(chapter.palette)
    if is_blank:
        chapter.palette = np.arange(256, dtype=np.uint8).repeat(3).tobytes()
    pages = read_pages(chapter)

    def part(name: str, origin: Floats | None) -> Mesh:
        mesh = read_mesh(getattr(models, name).object, len(pages), "a part", flaws)
        vertices = (mesh.vertices - (_centre(mesh) if origin is None else origin)) * axes
        if (np.abs(vertices) > MOST_REACH).any():
            raise DamageError(f"a part reaches more than {MOST_REACH:g} units from its middle")
        return replace(mesh, vertices=vertices, normals=mesh.normals * axes)

    body = [
        [part(f"chassis_{name}{state}", middle) for name in _BODY_PARTS]
        for state in range(DAMAGE_STATES)
    ]
    return CarLook(body, [part(name, None) for name in _WHEELS], pages, is_blank)


def _centre(mesh: Mesh) -> Floats:
    if len(mesh.vertices) == 0:
        return np.zeros(3)
    return np.array((mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2)
