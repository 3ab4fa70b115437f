import pickle
import re

import pytest

from podrace.files.toml_file import parse_toml
from podrace.plots.refused_layout import refusal_figure
from podrace.support.errors import InputError
from podrace.workshop.builder import RefusedLayout, build_text, lay_out
from podrace.workshop.description import Description, Faults

from helpers.random_tracks import winding_description
from helpers.tracks import FIGURE_OF_EIGHT, FORK_AND_PIT, JUMP, OVAL

REFUSALS = {
    "fold": (
        OVAL.replace("[220, 0] }", '[220, 0], radius = 5, name = "tight" }'),
        r'folds over at \(21\d, \d\), 21\d units along the lap, near point "tight"',
    ),
    "key below a fork": (f'{FORK_AND_PIT}theme = "rust"', "`theme`; it belongs at the top"),
    "turning back": (
        "road = [{ at = [0, 0] }, { at = [400, 0] }, { at = [800, 0] }]",
        "folds over at point 1",
    ),
    "same place": (
        OVAL.replace("[220, 140]", "[220, 0]"),
        "point 2 of the lap and the point after",
    ),
    "radii": (OVAL.replace("[220, 0] }", "[220, 0], radius = 200 }"), "point 2 .* overlap by 60"),
    "too long": (winding_description(34_000), r"the lap is 3\d,\d+ units long; 16.16"),
    "too short": ("road = [{ at = [0, 0] }, { at = [50, 0] }, { at = [0, 50] }]", "at least 200"),
    "too steep": (
        OVAL.replace("[0, 0]", "[0, 0], height = 0").replace("[220, 0]", "[220, 0], height = 150"),
        r"too steep at \(",
    ),
    "level crossing": (
        FIGURE_OF_EIGHT.replace("[0, 0]", "[0, 0], height = 0"),
        r"the road at \(1\d\d, 0\).* runs into the road at \(200, ",
    ),
    "no to": (
        FORK_AND_PIT.replace('to = "merge"', ""),
        r"fork 1 leaves at \(400, 160\).*never rejoins",
    ),
    "unknown to": (FORK_AND_PIT.replace('to = "merge"', 'to = "x"'), 'never rejoins: .* "x"'),
    "earlier to": (
        FORK_AND_PIT.replace('to = "merge"', "to = 500"),
        "never rejoins before the lap line",
    ),
    "to itself": (
        FORK_AND_PIT.replace('to = "pit out"', 'to = "y"').replace(
            "[80, 240]", '[80, 240], name = "y"'
        ),
        "the pit lane .* never rejoins: its `to` is on fork 1",
    ),
    "whole lap": (f"{OVAL}pit = {{ from = 0, to = 0 }}", "goes round the whole lap"),
    "fork on the road": (FORK_AND_PIT.replace("240]", "165]"), "fork 1 never gets clear"),
    "overlapping branches": (
        FORK_AND_PIT.replace('to = "pit out"', "to = 900"),
        "before the pit lane is",
    ),
    "short pit": (FORK_AND_PIT.replace('to = "pit out"', "to = 200"), r"14\d units long"),
    "jump in a bend": (JUMP.replace('at = "jump"', "at = 400"), r"jump 1, at \(.* the road bends"),
    "jump on the grid": (JUMP.replace('at = "jump"', "at = 60"), "the lap line is nearer"),
    "jump in a tunnel": (f"tunnel = [{{ from = 700, to = 800 }}]{JUMP}", "is overhead"),
    "tunnel at a fork": (
        f"tunnel = [{{ from = 20, to = 200 }}]{FORK_AND_PIT}",
        "covers the junction",
    ),
    "landmark": (
        f'{OVAL}landmark = [{{ kind = "tank", at = [5, 5] }}]',
        r"tank at \(5, 5\), is on",
    ),
    "beyond the lap": (
        f"{OVAL}canyon = [{{ from = 0, to = 5000.5 }}]",
        "canyon 1 .* 5000.5, but the lap is 1,03",
    ),
    "name twice": (
        FORK_AND_PIT.replace('name = "merge"', 'name = "split"'),
        '2 points are named "split"',
    ),
    "misspelt": (
        OVAL.replace("[220, 0]", "[220, 0], hieght = 3"),
        "road 2: unknown key `hieght`; did you mean 'height'",
    ),
    "no such key": (f"cars = 5{OVAL}", "unknown key `cars`; there are: road, centre_line"),
    "key like a path": (f'"a - at `$.road[9]" = 5{OVAL}', "unknown key `a - at"),
    "no such choice": (f'theme = "Sulfur"{OVAL}', "theme: 'Sulfur' is not a choice; .* 'sulphur'"),
    "bare points": (
        "road = [[0, 0], [9, 0], [0, 9]]",
        "road 1: expected a table in { }, not a list",
    ),
    "first point again": (
        OVAL.replace("[-220, 0] },", "[-220, 0] }, { at = [0, 0] },"),
        "point 6 of the lap repeats the first point: leave it out",
    ),
    "not a number": (OVAL.replace("[220, 0]", "[nan, 0]"), "road 2, at 1: "),
    "fraction": (f"seed = 1.5{OVAL}", "seed: expected a whole number, with no decimal point"),
    "road and line": (f'centre_line = "a.csv"{OVAL}', "not both"),
    "heights on a road": (f"heights = [{{ at = 0, height = 1 }}]{OVAL}", "is for a `centre_line`"),
    "gap in a bend": (f"gap = [{{ at = 200 }}]{OVAL}", r"gap 1, at \(.* the road bends"),
    "drop in a bend": (OVAL.replace("[220, 0] }", "[220, 0], drop = 9 }"), "the drop at .* bends"),
    "nothing to cross": (f"crossing = [{{ at = 500 }}]{OVAL}", "no other part of the lap passes"),
    "plaza on the line": (f"plaza = [{{ at = 20 }}]{OVAL}", "the lap line, .* or a plaza"),
    "plaza on a fork": (
        'plaza = [{ at = "y" }]' + FORK_AND_PIT.replace("[80, 240]", '[80, 240], name = "y"'),
        '"y" is on a branch',
    ),
    "plaza over a fork": (
        f"plaza = [{{ at = 980, radius = 90 }}]{FORK_AND_PIT}",
        "plaza 1 runs into the road at .* along fork 1",
    ),
    "obstacle in the air": (
        f'obstacle = [{{ kind = "crates", at = 500, left = 40 }}]{OVAL}',
        "does not stand on the road",
    ),
    "obstacle on the grid": (f'obstacle = [{{ kind = "crates", at = 990 }}]{OVAL}', "on the grid"),
    "blocked road": (
        f'obstacle = [{{ kind = "boulder", at = 500, size = 4 }}]{OVAL}',
        "no way through",
    ),
    "no road": ("width = 20", "missing key `road`"),
    "syntax": ("road = [{ at = [0 0] }]", "not valid TOML.*line 1"),
    "nesting": ("road = " + "[" * 5000, "nested too deeply"),
    "dotted key": ("a" + ".a" * 50_000 + " = 1", "over 32 parts"),
    "huge number": ("seed = " + "9" * 5000, "not valid TOML"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_an_impossible_description_is_refused_with_the_place(case):
    text, complaint = REFUSALS[case]
    with pytest.raises(InputError, match=f"^mine.toml: .*{complaint}"):
        build_text(text, "mine.toml")


@pytest.mark.parametrize("width", [14, 28, 45.5, 80])
@pytest.mark.parametrize("tip", [400, 900, 2000])
@pytest.mark.parametrize("first", [0, 1])
def test_a_tight_bend_is_refused_in_its_own_numbers_with_a_radius_that_works(width, tip, first):
    points = ["{ at = [0, 0] }", f"{{ at = [{tip}, 400], radius = R }}", "{ at = [0, 800] }"]
    text = f"width = {width}\nroad = [{', '.join(points[first:] + points[:first])}]"
    cause = rf"point {2 - first}: the bend's radius is 3, and a road {width} wide needs (\d+)"
    with pytest.raises(InputError, match=cause) as refusal:
        build_text(text.replace("R", "3"))
    needed = re.search(cause, str(refusal.value))[1]
    layout = lay_out(parse_toml(text.replace("R", needed), Description, "mended"), None, Faults())
    assert 1 / abs(layout.main.curvature).max() < width / 2 + 8


MANY_FAULTS = """
road = [
  { at = [0, 0], height = 0 },
  { at = [400, 0], radius = 5, height = 0 },
  { at = [400, 300], radius = 5, height = 190 },
  { at = [-400, 300], height = 190 },
  { at = [-400, 0] },
]
pit = { from = 20, to = 200 }
landmark = [{ kind = "tank", at = [5, 5] }]
event = [{ at = 300, run = ["explode"] }]
roadside = [{ kind = "lamps", from = "nowhere", to = 10 }]
"""


def test_every_fault_is_reported_at_once_and_drawn(podrace, tmp_path):
    (source := tmp_path / "mine.toml").write_text(MANY_FAULTS)
    status, _, errors = podrace("build", source, "-o", tmp_path / "A.BL4")
    causes = ["pit lane", "point 2: the", "point 3: the", "too steep", "explode", "tank", "nowhere"]
    faults = errors.splitlines()[1:]
    assert status == 2 and f"has {len(faults)} faults" in errors
    assert all(any(cause in fault for fault in faults) for cause in causes)
    status, _, again = podrace("plot", "paths", source, "-o", tmp_path / "a.png")
    assert (status, again.endswith(errors)) == (2, True)
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(RefusedLayout) as refusal:
        build_text(MANY_FAULTS)
    marks = {text.get_text(): text.xy for text in refusal_figure(refusal.value).axes[0].texts}
    assert marks["2"] == pytest.approx((400, 0), abs=6) and "point 2: the" in faults[1]
    assert pickle.loads(pickle.dumps(refusal.value)).lines() == refusal.value.lines()


def test_every_bad_value_is_reported_at_once():
    text = f'width = 5\ntheme = "moon"\njump = [{{ at = true }}, {{}}]{OVAL}'
    with pytest.raises(InputError) as refusal:
        build_text(text)
    places = [fault.partition(":")[0] for fault in refusal.value.details]
    assert places == ["width", "theme", "jump 1, at", "jump 2"]


def test_a_refused_fork_does_not_make_faults_of_its_names():
    text = FORK_AND_PIT.replace('to = "merge"', "").replace("[80, 240]", '[80, 240], name = "y"')
    with pytest.raises(InputError, match="never rejoins") as refusal:
        build_text(f'jump = [{{ at = "y" }}]{text}')
    assert not refusal.value.details
