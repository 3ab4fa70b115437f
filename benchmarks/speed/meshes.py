"""`podrace build` of a mesh: of 5,000 faces, and of ten times that, both finer and longer."""

import inputs
from helpers.regenerate import ring, write_mesh, write_route
from helpers.towns import town
from report import Table, Target
from timing import PODRACE, least_cost

MESHES = {
    "A ring of 3 km": lambda: ring(3_000, 834),
    "The same, ten times as fine": lambda: ring(3_000, 8_340),
    "A ring of 30 km": lambda: ring(30_000, 8_340),
    "A town on a plain": lambda: town(0),
}


def run():
    rows = []
    for name, make in MESHES.items():
        corners, route = make()
        mesh = write_mesh(inputs.FOLDER / "mesh.glb", corners)
        points = write_route(inputs.FOLDER / "route.csv", route)
        command = [*PODRACE, "build", mesh, "--route", points, "-o", inputs.FOLDER / "MESH.BL4"]
        cost = least_cost(command, runs=2)
        rows.append([name, len(corners), cost.cpu, cost.megabytes])
    yield Table("meshes", ["Mesh", "Faces", "`podrace build`, s", "MB"], rows)
    small, finer, longer, among_blocks = (row[2] for row in rows)
    yield Target("`podrace build` of 5,000 faces, s", max(small, among_blocks), most=10)
    yield Target("Ten times the faces, over that", max(finer, longer) / small, most=12)
