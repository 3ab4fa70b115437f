"""Seeded descriptions and centre lines that nobody has tuned."""

import numpy as np


def random_description(seed):
    """A ring of corners with heights and banks, and a random choice of everything else."""
    random = np.random.default_rng(seed)
    count, size = random.integers(7, 11), random.uniform(450, 700)
    turns = (np.arange(count) + random.uniform(-0.2, 0.2, count)) * 2 * np.pi / count
    turns *= random.choice([-1, 1])
    corners = size * random.uniform(0.7, 1.2, (count, 1)) * np.c_[np.cos(turns), np.sin(turns)]
    # A named point in the middle of each straight.
    middles = (corners + np.roll(corners, 1, axis=0)) / 2
    points = []
    for number, (middle, corner) in enumerate(zip(middles, corners, strict=True)):
        points.append(f'{{ at = {middle.tolist()}, name = "p{number}" }}')
        points.append(
            f"{{ at = {corner.tolist()}, height = {random.uniform(0, 40)}, "
            f"bank = {random.uniform(0, 18)}, width = {random.uniform(16, 40)} }}"
        )
    detour = corners[1:3] * random.choice([0.6, 1.3])
    features = [
        f'pit = {{ from = "p0", to = "p1", side = "{random.choice(["left", "right"])}" }}',
        f'fork = [{{ from = "p1", to = "p3", width = {random.uniform(12, 30)}, road = ['
        f"{{ at = {detour[0].tolist()} }}, {{ at = {detour[1].tolist()} }}] }}]",
        'tunnel = [{ from = "p4", to = "p5" }]',
        f'bridge = [{{ from = "p{random.integers(3)}", to = "p{random.integers(3, 7)}" }}]',
        f'canyon = [{{ from = "p{random.integers(3, 7)}", to = "p2", height = 80 }}]',
        f"pool = [{{ at = {corners[random.integers(count)].tolist()}, radius = 120 }}]",
        "roadside = [{}]".format(
            ", ".join(
                f'{{ kind = "{kind}", from = "p0", to = "p6" }}'
                for kind in random.choice(["pipes", "fence", "lamps", "arches", "stands"], 2)
            )
        ),
    ]
    chosen = [feature for feature in features if random.random() < 0.65]
    return "\n".join([f"seed = {seed}", f"road = [{', '.join(points)}]", *chosen])


def centre_line_text(plan, half=5.0):
    rows = "".join(f"{x:.4f},{y:.4f},{half},{half}\n" for x, y in plan)
    return f"# x_m,y_m,w_tr_right_m,w_tr_left_m\n{rows}"


def random_centre_line(seed):
    """A few harmonics, which often make a line cross itself and bend sharply."""
    random = np.random.default_rng(seed)
    turns = np.linspace(0, 2 * np.pi, 600, endpoint=False)
    line = sum(
        random.uniform(100, 500) / abs(wave) * np.exp(1j * (wave * turns + random.uniform(0, 7)))
        for wave in (1, -1, 2, -2, 3)
    )
    return centre_line_text(np.c_[line.real, line.imag], round(random.uniform(3, 9), 1))


def winding_description(length):
    """A ring of esses and hills, about so many units round."""
    count = 2 * round(length / 460)
    turns = np.arange(count) * 2 * np.pi / count
    radii = length / 6.9 + 60 * (-1) ** np.arange(count)
    points = ",\n".join(
        f"{{ at = [{r * np.cos(t):.1f}, {r * np.sin(t):.1f}], height = {8 * np.sin(n):.1f} }}"
        for n, (r, t) in enumerate(zip(radii, turns, strict=True))
    )
    return f"road = [\n{points}\n]\n"
