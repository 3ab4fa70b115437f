"""Export, edit in Blender, build and race. Too large for CI.

    python benchmarks/blender_round_trip.py PYTHON_WITH_BPY FOLDER [TRACK]

It runs itself again in that Python, for Blender's part.
"""

import json
import subprocess
import sys
from pathlib import Path

RAISED = 5.0


def in_blender(folder):
    import bpy

    for name in ("track", "car"):
        bpy.ops.wm.read_factory_settings(use_empty=True)
        bpy.ops.import_scene.gltf(filepath=str(folder / f"{name}.glb"))
        if name == "track":
            for item in bpy.data.objects:
                item.location.z += RAISED * (item.parent is None)
            bpy.ops.mesh.primitive_monkey_add(size=12, location=(60, 0, 25))
            bpy.context.object.name = "scenery monkey"
        bpy.ops.export_scene.gltf(filepath=str(folder / f"edited-{name}.glb"))
        bpy.ops.wm.obj_export(filepath=str(folder / f"edited-{name}.obj"))


def podrace(*words):
    command = [sys.executable, "-m", "podrace", *map(str, words), "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def main(blender, folder, track="Rustbelt"):
    from podrace import load_cars, load_track

    folder = Path(folder).resolve()
    podrace("export", track, "-o", folder / "track.glb")
    podrace("export", load_cars()[0].name, "-o", folder / "car.glb")
    subprocess.run([blender, __file__, "--in-blender", folder], check=True, capture_output=True)
    for source in (track, folder / "edited-track.glb", folder / "edited-track.obj"):
        built = source
        if source is not track:
            built = folder / f"{source.suffix[1:].upper()}.BL4"
            podrace("build", source, "-o", built)
            podrace("build", source.with_stem("edited-car"), "-o", built.with_suffix(".BV4"))
        loaded, [report] = load_track(built), podrace("check", built)["files"]
        road, walls = loaded.surfaces
        print(
            f"{Path(built).name}: {len(road.corners)} road and {len(walls.corners)} wall triangles,"
            f" lowest road at {road.corners[..., 2].min():.2f}, {report['pages']} pages,"
            f" {len(loaded.pits)} pits, lap {report['lap_length']},"
            f" best laps {[race['best_lap'] for race in report['races']]}"
        )


if __name__ == "__main__":
    in_blender(Path(sys.argv[2])) if sys.argv[1] == "--in-blender" else main(*sys.argv[1:])
