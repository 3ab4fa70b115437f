"""Writes a car file that ubipod, and so `read_car`, loads."""

from ubipod import car as pod
from ubipod.pbdf import PbdfFormat

from podrace.files.car_file import Car
from podrace.files.container import collector_paused, record_bytes
from podrace.files.read_car import STORED_BODY_PARTS, STORED_WHEELS
from podrace.files.scenery import Mesh
from podrace.files.write_track import chapter_record, exact, mesh_record, storable_name

_LAYOUT = PbdfFormat("car.BV4")


@collector_paused()
def car_bytes(car: Car) -> bytes:
    """A .BV4. The physics fields whose scales are unknown are left at zero."""
    record = pod.Car(storable_name(car.name))
    record.accelerate, record.brakes, record.grip, record.handling, record.speed = car.settings
    models = record.models
    models.texture_chapter_name = "CAR"
    models.texture_chapter = chapter_record(car.look.pages, _LAYOUT.tex_size_small, _LAYOUT)
    for state, meshes in enumerate(car.look.body):
        for name, mesh in zip(STORED_BODY_PARTS, meshes, strict=True):
            setattr(models, f"chassis_{name}{state}", _model(mesh))
    for name, mesh, hub in zip(STORED_WHEELS, car.look.wheels, car.wheel_positions, strict=True):
        setattr(models, name, _model(mesh))
        setattr(record.params, name, pod.Part(offset=exact(hub), radius=exact(car.wheel_radius)))
    return record_bytes(record, _LAYOUT)


def _model(mesh: Mesh) -> pod.Model:
    record = mesh_record(mesh)
    return pod.Model(record, record.calc_prism()) if record.positions else pod.Model(record)
