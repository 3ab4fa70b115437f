"""Reads a car file, and turns the car upright."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from ubipod import car as pod
from ubipod.pbdf import PbdfRelease

from podrace.files import car_file
from podrace.files.bounded import refusing_damage
from podrace.files.car_file import DAMAGE_STATES, Car, CarBuild, CarLook, CarSettings
from podrace.files.container import open_container, parse_container
from podrace.files.kinds import CAR_SUFFIXES, file_content, require_suffix
from podrace.files.read_mesh import read_mesh, read_pages, reveal, vectors
from podrace.files.scenery import Mesh
from podrace.support.errors import InputError
from podrace.support.records import Floats

# ubipod's names, in the order of BODY_PARTS and WHEELS.
STORED_BODY_PARTS = ("fl", "fr", "sl", "sr", "rl", "rr")
STORED_WHEELS = ("wheel_fl", "wheel_fr", "wheel_rl", "wheel_rr")
WHEEL_CORNERS = np.array([[1, 1, 0], [1, -1, 0], [-1, 1, 0], [-1, -1, 0]])

WHEELBASE_RANGE = (0.5, 12.0)
MOST_AXLE_WIDTH = 6.0
WHEEL_RADIUS_RANGE = (0.05, 2.0)
MOST_HUB_CLEARANCE = 1.0  # above or below the bodywork
MOST_REACH = 30.0  # of the bodywork from the middle
_USUAL_HUBS = WHEEL_CORNERS * [1.5, 1.0, 0.0]
_USUAL_RADIUS = 0.45


def read_car(path: Path, content: bytes | None = None) -> Car:
    """`path` gives the layout, and names the file in errors."""
    content = content or file_content(path)
    require_suffix(path, CAR_SUFFIXES, "car")
    container = open_container(content, path, "car")
    if len(container.offsets) != 1:
        raise InputError(path, "is a POD file, but not a car")
    parsed = parse_container(container, path, pod.Car, [PbdfRelease.RETAIL, PbdfRelease.OEM])
    with refusing_damage(path, "car"):
        return _upright_car(parsed.record, path.stem, parsed.notes)


def _upright_car(stored: pod.Car, file_name: str, flaws: list[str]) -> Car:
    wheels = [getattr(stored.params, name) for name in STORED_WHEELS]
    hubs = vectors([wheel.offset for wheel in wheels])
    parts = [getattr(stored.models, f"chassis_{name}0").object for name in STORED_BODY_PARTS]
    body = [vectors(part.positions) for part in parts]
    axes = _axes(hubs, body)
    hubs[:, 2] = _hub_height(stored.params.chassis.offset[2], np.concatenate(body), axes, flaws)
    middle = hubs.mean(axis=0)
    positions = (hubs - middle) * axes
    if not _can_carry_a_car(positions):
        flaws.append("its wheels are not where a car's could be, and are put in the usual places")
        middle[:2], positions = _centre(np.concatenate(body))[:2], _USUAL_HUBS
    radius = float(np.mean([wheel.radius for wheel in wheels]))
    if not WHEEL_RADIUS_RANGE[0] <= radius <= WHEEL_RADIUS_RANGE[1]:
        flaws.append("its wheels have no likely radius, and are given the usual one")
        radius = _USUAL_RADIUS
    settings = _legal_settings(stored, flaws)
    look = _look(stored.models, middle, axes, flaws)
    name = stored.name.strip() or file_name
    car = Car(name, settings, positions, radius, look, file_name, build=_build(stored))
    return replace(car, flaws=list(dict.fromkeys(flaws)), stored_upside_down=bool(axes[2] < 0))


def _build(stored: pod.Car) -> CarBuild:
    """The mass's unit is unknown, so it is believed only if it could be kilograms."""
    mass = stored.params.chassis_mass
    is_likely = car_file.LIGHTEST_CAR <= mass <= car_file.HEAVIEST_CAR
    return CarBuild(mass if is_likely else car_file.USUAL_MASS, int(stored.params.transmission))


def _axes(hubs: Floats, body: list[Floats]) -> Floats:
    """The signs that turn the nose to +X and the left to +Y; which way is up follows from them.

    The wheels decide. Where they coincide, as a bike's may, the body parts do.
    """
    centres = np.array([_centre(part) for part in body])[[0, 1, 4, 5]]
    by_wheels, by_body = np.sign((np.array([hubs, centres]) * WHEEL_CORNERS).sum(axis=1))
    forward, left = (by_wheels[axis] or by_body[axis] or 1.0 for axis in (0, 1))
    return np.array([forward, left, forward * left])


def _hub_height(chassis_z: float, body: Floats, axes: Floats, flaws: list[str]) -> float:
    low, high = (body[:, 2].min(), body[:, 2].max()) if len(body) else (-chassis_z, -chassis_z)
    if low - MOST_HUB_CLEARANCE <= -chassis_z <= high + MOST_HUB_CLEARANCE:
        return -chassis_z
    flaws.append("its chassis offset would part it from its wheels, and is not used")
    return float(low if axes[2] > 0 else high)


def _can_carry_a_car(positions: Floats) -> bool:
    wheelbases = positions[:2, 0] - positions[2:, 0]
    is_long_enough = WHEELBASE_RANGE[0] <= wheelbases.min()
    width, length = np.ptp(positions[:, 1]), np.ptp(positions[:, 0])
    return bool(is_long_enough and length <= WHEELBASE_RANGE[1] and width <= MOST_AXLE_WIDTH)


def _legal_settings(stored: pod.Car, flaws: list[str]) -> CarSettings:
    stated = CarSettings(
        stored.accelerate, stored.brakes, stored.grip, stored.handling, stored.speed
    )
    if (legal := stated.within_limits()) != stated:
        flaws.append("its settings break the game's limits, and are scaled to fit them")
    return legal


def _look(models: pod.Models, middle: Floats, axes: Floats, flaws: list[str]) -> CarLook:
    chapter = models.texture_chapter
    is_blank = bool(chapter.palette) and not any(chapter.palette)
    if is_blank:
        chapter.palette = np.arange(256, dtype=np.uint8).repeat(3).tobytes()
    pages = read_pages(chapter)

    def part(name: str, origin: Floats | None) -> Mesh:
        mesh = read_mesh(getattr(models, name).object, len(pages), "a part", flaws)
        vertices = (mesh.vertices - (_centre(mesh.vertices) if origin is None else origin)) * axes
        if (np.abs(vertices) > MOST_REACH).any():
            flaws.append(f"a part reaches over {MOST_REACH:g} units from the middle, and is cut")
            vertices = vertices.clip(-MOST_REACH, MOST_REACH)
        return replace(mesh, vertices=vertices, normals=mesh.normals * axes)

    body = [
        [part(f"chassis_{name}{state}", middle) for name in STORED_BODY_PARTS]
        for state in range(DAMAGE_STATES)
    ]
    wheels = [part(name, None) for name in STORED_WHEELS]
    # What the property word means is known only for tracks.
    if reveal([*(mesh for state in body for mesh in state), *wheels]):
        flaws.append("none of its faces is flagged as visible, so all are shown")
    return CarLook(body, wheels, pages, is_blank)


def _centre(points: Floats) -> Floats:
    return np.array((points.min(axis=0) + points.max(axis=0)) / 2) if len(points) else np.zeros(3)
