import re
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from podrace.measure.needs import missing_for_set
from podrace.measure.packing import WILD, Packer, Place, out_of_words, values_of, words_in
from podrace.measure.profile import SHIPPED, Field, MemoryLayout, load_profile
from podrace.support.errors import InputError
from podrace.track.course import NONE

from helpers.measuring import as_executable, counts, measured
from helpers.pe import BSS, CODE, IMPORT_SLOTS, at, watcom_pe
from helpers.shared import shared


def addresses_in(text):
    return set(re.findall(r"0x[0-9a-f]{6}\b", text))


def test_the_shipped_profiles_hold_exactly_the_published_addresses():
    rows = [row.split("|") for row in shared("rules.md").read_text().splitlines()]
    for name, column in (("gold", 2), ("first", 3)):
        published = addresses_in(" ".join(row[column] for row in rows if len(row) == 5))
        assert addresses_in(SHIPPED[name].read_text()) == published != set()


def test_what_gold_lacks_is_listed_exactly():
    gold = load_profile("gold")
    vectors = ["x", "y", "z", "unit_x", "unit_y", "unit_z"]
    assert missing_for_set(gold, "normalise") == ["functions.normalise.arguments", *vectors]
    assert missing_for_set(gold, "gate")[0] == "functions.gate.address"
    human = missing_for_set(gold, "human")
    assert "structures.record.address (or a pointer to it)" in human
    assert not {"functions.human.address", "wrong_way"} & set(human)


@pytest.mark.parametrize("name", SHIPPED)
def test_the_command_lists_the_gaps_and_runs_nothing(podrace, tmp_path, name):
    status, output, errors = podrace("measure", "--exe", tmp_path / "pod.exe", "--profile", name)
    assert (status, output) == (2, "")
    assert "functions.human.arguments" in errors
    assert f"{name}.toml: lacks what is listed above" in errors


def test_complete_sets_run_and_the_others_say_what_they_lack(podrace, tmp_path):
    options = as_executable(tmp_path, ("normal_z = 56\n", ""))
    report = measured(podrace, *options, "--set", "fold", "--cases", 5)
    assert counts(report) == {"fold": (5, 5)}
    report = measured(podrace, *options, "--cases", 5)
    assert report["not_run"] == {"gate": ["gates.normal_z"], "frame": ["gates.normal_z"]}


def test_fields_that_the_game_may_lack_are_optional(podrace, tmp_path):
    road = "heading_x = 20\nheading_y = 24\nleft = 28\nright = 32\nbank = 36\n"
    options = as_executable(tmp_path, (road, ""))
    measured(podrace, *options, "--set", "tracker", "--set", "fold", "--cases", 100)
    measured(podrace, *options, "--set", "relocate", "--cases", 100, status=1)


def own_game(tmp_path, code, profile, imports=()):
    (tmp_path / "own.exe").write_bytes(watcom_pe(code, imports=imports))
    (tmp_path / "own.toml").write_text(f'name = "Own"\n{profile}')
    return "--exe", tmp_path / "own.exe", "--profile", tmp_path / "own.toml"


IN_PLACE = f"""
[functions.normalise]
address = {CODE}
arguments = [{{ address_of = "vector" }}]
[structures.vector]
size = 12
fields = {{ x = 0, y = 4, z = 8, unit_x = 0, unit_y = 4, unit_z = 8 }}
"""


def test_a_function_can_answer_in_place(podrace, tmp_path):
    negate_y = "f75804 c3"
    report = measured(podrace, *own_game(tmp_path, negate_y, IN_PLACE), "--cases", 20, status=1)
    case = report["sets"]["normalise"]["first_mismatch"]
    x, y, z = case["inputs"].values()
    assert case["theirs"] == {"unit_x": x, "unit_y": -y, "unit_z": z}


def test_a_runaway_names_its_case_and_the_command_for_it(podrace, tmp_path):
    options = own_game(tmp_path, "ebfe", "budget = 5000\n" + IN_PLACE)
    status, output, _ = podrace("measure", *options)
    assert status == 1
    assert "normalise case 1: the code at 0x401000 was still running after 5,000" in output
    assert "--set normalise --case 1" in output


def test_a_fault_after_a_mismatch_offers_its_own_case(podrace, tmp_path):
    hang_if_x_is_negative = "833800 78fe c3"
    options = own_game(tmp_path, hang_if_x_is_negative, "budget = 5000\n" + IN_PLACE)
    output = podrace("measure", *options, "--seed", 1)[1]
    named = list(dict.fromkeys(re.findall(r"normalise case (\d+)", output)))
    assert re.findall(r"--case (\d+)", output) == named
    assert len(set(named)) == 2


def test_a_profile_stubs_imports(podrace, tmp_path):
    code = f"50 ff15{at(IMPORT_SLOTS)} 5a 8902 c3"  # the import's answer becomes unit_x
    report = measured(podrace, *own_game(tmp_path, code, IN_PLACE, ["rand"]), status=1)
    assert "called rand, which has no stub" in report["sets"]["normalise"]["fault"]["what"]
    stub = '[[stubs]]\naddress = "rand"\nreturns = 77'
    options = own_game(tmp_path, code, IN_PLACE + stub, ["rand"])
    report = measured(podrace, *options, "--set", "normalise", "--case", 1, status=1)
    assert report["case"]["theirs"]["unit_x"] == 77


def test_the_executables_globals_last_through_a_sequence_and_no_longer(podrace, tmp_path):
    count_calls = f"ff05{at(BSS)} 8b15{at(BSS)} 8910 c3"
    options = own_game(tmp_path, count_calls, IN_PLACE)
    podrace("measure", *options, "--cases", 200, "--save", tmp_path / "cases.jsonl")
    cases = (tmp_path / "cases.jsonl").read_text().splitlines()[2:]
    firsts = ['"unit_x":1,' in case for case in cases]
    assert firsts == ["carried" not in case for case in cases]
    assert 1 < sum(firsts) < len(cases)


def test_a_tracker_can_be_a_link_number_and_a_place_in_it(podrace, tmp_path):
    """The executable does nothing, so it must hand back the point that it was given."""
    profile = f"""
    [functions.relocate]
    address = {CODE}
    arguments = ["car", "x", "y", "z"]
    [structures]
    car = {{ rows = "cars", size = 4, address = {BSS}, fields.point_number = {{ at = 2, type = "u16" }}, fields.link = {{ type = "u16", plus = 1 }} }}
    link = {{ rows = "links", size = 12, fields = {{ lane = 0, point_count = 4, end_node = 8 }} }}
    node = {{ rows = "nodes", size = 16, fields.out_links = {{ count = 8, type = "u16" }} }}
    spot = {{ rows = "lane_points", size = 12, fields = {{ x = 0, y = 4, z = 8 }} }}
    [globals]
    links = {{ address = {BSS + 64}, address_of = "link" }}
    nodes = {{ address = {BSS + 68}, address_of = "node" }}
    spots = {{ address = {BSS + 72}, address_of = "spot" }}
    """  # noqa: E501
    report = measured(podrace, *own_game(tmp_path, "c3", profile), "--cases", 50, status=1)
    case = report["sets"]["relocate"]["first_mismatch"]
    assert case["theirs"]["path_point"] == case["inputs"]["path_point"]


FIELDS = [
    Field(value="link", to="link", plus=8, at=1),
    Field(value="link", type="u16", plus=1, none=0),
    Field(value="link", type="i16", times=20, at=3),
    Field(value="link", mask=0x0FF0, type="u16", at=2),
]


@pytest.mark.parametrize("field", FIELDS)
@given(links=st.lists(st.integers(NONE, 200), min_size=1, max_size=8))
def test_a_reference_comes_back_as_it_went_in(field, links):
    places, rows = {"link": Place(0x9000_0000, 20)}, np.full((len(links), 6), 0xA5, np.uint8)
    Packer("test", places).pack(
        MemoryLayout("car", "cars", 6, None, [field]), {"link": np.array(links)}, rows
    )
    numbers = out_of_words(field, words_in(rows, field).astype(np.int64))
    assert values_of(field, "cars", numbers, places)[:, 0].tolist() == links
    assert (rows[:, -1] == 0xA5).all()


def test_a_pointer_to_no_row_is_not_taken_for_one():
    places, field = {"link": Place(1000, 20)}, Field(value="link", to="link")
    numbers = np.array([1040, 1041, 980, 0])
    assert values_of(field, "cars", numbers, places).tolist() == [2, WILD, WILD, NONE]


def test_a_value_that_does_not_fit_is_refused(podrace, tmp_path):
    options = as_executable(tmp_path, ("\nvalue = 12", '\nvalue = { at = 12, type = "i16" }'))
    status, _, errors = podrace("measure", *options)
    assert status == 2
    assert re.search(r"point: value can be \d+, which does not fit 16 bits", errors)


CAR = '[structures.car]\nrows = "cars"\nsize = 8\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("budgt = 1", "unknown key `budgt`; did you mean 'budget'"),
        ('convention = "x87"', "convention: 'x87' is not a choice; there are: watcom, cdecl"),
        (
            "[structures]\na.size = 4\nb = { size = 8, fields = { x = 0, y = 0.5, z = 4 } }",
            "structures, b, fields, y: expected a whole number or a table in { }, not a number",
        ),
        ("a" + ".a" * 5000 + " = 1", "over 32 parts"),
        ("[functions.folds]", "'folds' is not a set; did you mean 'fold'?"),
        (CAR + "fields.lapp = 0", "structures.car.fields.lapp: .* did you mean 'lap'?"),
        (CAR + "fields.lap = 6", "ends beyond the structure's 8 bytes"),
        (CAR + 'fields.lap = { to = "car" }', "does not name a row of 'cars'"),
        (CAR + 'fields.link = { to = "link" }', "'link' is not a structure"),
        (CAR + "fields.lap = { count = 2 }", "takes no count"),
        (CAR + 'fields.lap = { type = "u8", mask = 256 }', "a mask must fit"),
        ("[functions.fold]\narguments = [{}]", "give one of value, constant and address_of"),
        ('[[startup]]\naddress = 1\narguments = ["x"]', "'x' is not a value of the course"),
        (CAR + 'fields.x = { type = "f32", mask = 1 }', "a float is not a pointer"),
        (CAR + "fields.x = { over = 2 }", "need the type f32"),
        ('values.call = ["lap"]', "'lap' is already one of our values"),
        ("a = " + "[" * 5000, "nested too deeply"),
        ("= 3", "line 2"),
    ],
    ids=lambda text: text[:20],
)
def test_a_profile_that_does_not_hold_together_is_refused(tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(f'name = "Bad"\n{text}')
    with pytest.raises(InputError, match=f"bad.toml: .*{cause}"):
        load_profile(tmp_path / "bad.toml")


def test_notepads_mark_and_line_ends_change_nothing(tmp_path):
    content = b"\xef\xbb\xbf" + SHIPPED["first"].read_bytes().replace(b"\n", b"\r\n")
    (tmp_path / "first.toml").write_bytes(content)
    assert load_profile(tmp_path / "first.toml").file == load_profile("first").file


def test_a_path_that_cannot_be_reached_is_refused(tmp_path):
    cause = "no such file" if sys.platform == "win32" else "cannot be read"
    with pytest.raises(InputError, match=cause):
        load_profile(tmp_path / ("x" * 300))
