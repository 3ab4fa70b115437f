import json
import math
import re
import runpy
from pathlib import Path

import numpy as np
import pytest

from podrace import InputError, measure_function

from helpers.measuring import counts, measured
from helpers.pe import BSS, CODE, at, watcom_pe

ROOT = Path(__file__).parents[2]


@pytest.fixture
def measure(tmp_path):
    """Measures the function `f`, which is this code."""

    def run(code, function, *arguments, rest="", **options):
        (tmp_path / "own.exe").write_bytes(watcom_pe(code))
        profile = f"""name = "Own"
        values = {{ call = ["a", "b", "out"], cars = ["heat"] }}
        functions.f = {{ address = {CODE}, {function} }}
        {rest}"""
        (tmp_path / "own.toml").write_text(profile)
        options = {"exe": tmp_path / "own.exe", "count": 200} | options
        return measure_function(tmp_path / "own.toml", "f", *arguments, **options)

    return run


def test_the_worked_example_ends_in_a_full_match(capsys):
    with pytest.raises(SystemExit) as ended:
        runpy.run_path(str(ROOT / "examples" / "measure_a_function.py"), run_name="__main__")
    assert not ended.value.code
    recorded, first, second = re.split(r"\n[23]\. ", capsys.readouterr().out)
    assert re.search(r"12 +4 +[\d,]+ +0 +entry", recorded)
    assert "shrunk to a single call" in first
    assert re.search(r"nearest_entry +5,000 +5,000", second)


def test_the_code_in_the_manual_runs_as_written(monkeypatch):
    page = (ROOT / "docs" / "functions.md").read_text("utf-8")
    monkeypatch.chdir(ROOT)
    names = {}
    exec("".join(re.findall(r"```python\n(import podrace.*?)```", page, re.DOTALL)), names)
    assert names["result"].agrees
    assert names["result"].sets["lane"].matched == 2000


def test_a_built_in_set_takes_a_generator_of_ones_own():
    def cases(course, rng):
        return {"x": np.int64(rng.randint(-9, 9)), "y": 4}

    result = measure_function(None, "normalise", cases, count=50)
    assert (result.sets["normalise"].matched, result.compared_with) == (50, "our rules")
    with pytest.raises(InputError, match="tracker case 1: 'path_point' is out of range"):
        measure_function(None, "tracker", lambda *_: {"path_point": 10**6})


def numbers(course, rng):
    return {"a": rng.randint(-99, 99), "b": rng.randint(-99, 99)}


@pytest.mark.parametrize(
    ("convention", "code"),
    [("fastcall", "89c8 29d0 c3"), ("thiscall", "89c8 2b442404 c20400"), ("watcom", "29d0 c3")],
)
def test_a_function_of_values_of_ones_own(measure, convention, code):
    function = f'convention = "{convention}", arguments = ["a", "b"], returns = "out"'
    assert measure(code, function, numbers, lambda _, c: c["a"] - c["b"]).sets["f"].matched == 200
    wrong = measure(code, function, numbers, lambda _, c: c["a"] - abs(c["b"]))
    assert (wrong.agrees, wrong.causes) == (False, [])
    assert list(wrong.sets["f"].smallest.inputs) == ["b"]


DIVIDE = "d900 dc7004 d9500c c3"  # fld a; fdiv b; fst: the quotient is stored and returned
FLOATS = """[structures.s]
size = 16
fields = { a = { type = "f32" }, b = { at = 4, type = "f64" }, heat = { at = 12, type = "f32" } }"""
IN_ST0 = 'arguments = [{ address_of = "s" }], returns = { value = "out", type = "f64" }'


def reals(course, rng):
    yield {name: rng.choice((0.0, math.inf, rng.uniform(-9, 9), rng.random())) for name in "ab"}


def quotient(course, case):
    with np.errstate(all="ignore"):
        return dict.fromkeys(("out", "heat"), np.float64(case["a"]) / case["b"])


def test_float_fields_and_an_x87_result_match_to_the_bit(measure, podrace, tmp_path):
    saved = tmp_path / "f.jsonl"
    assert (
        measure(DIVIDE, IN_ST0, reals, quotient, rest=FLOATS, save=saved).sets["f"].matched == 200
    )
    answers = [json.loads(line)["answer"]["out"] for line in saved.read_text().splitlines()[2:]]
    assert {"nan", "inf", 0} < set(answers)
    assert counts(measured(podrace, "--check", saved, "--against", saved)) == {"f": (200, 200)}
    assert "our rules lack" in podrace("measure", "--check", saved)[2]

    def one_bit_out(course, case):
        answer = quotient(course, case)
        return answer | {"out": np.nextafter(answer["out"], 99)}

    assert measure(DIVIDE, IN_ST0, reals, one_bit_out, rest=FLOATS).sets["f"].differing["out"] > 50


def test_one_of_our_values_can_be_a_float_in_units(measure):
    units = 'type = "f32", over = 65536'
    function = f'arguments = [{{ value = "x", {units} }}], returns = {{ value = "y", {units} }}'
    add_one = "d9442404 d9e8 dec1 c20400"
    result = measure(add_one, function, lambda _, rng: {"x": rng.randrange(1 << 20)}, count=20)
    assert [answer["y"] - inputs["x"] for inputs, answer in result.recorded] == [65536] * 20
    assert "only recorded" in str(result)


def test_a_sequence_carries_memory_and_feeds_back_what_is_returned(measure):
    def calls(course, rng):
        yield {"a": rng.randrange(99), "b": 1}
        yield from [{}, {"b": 50}, {}, {"a": 0}]

    def version(course, case):
        return {"a": case["a"] + case["b"], "b": case["b"] + 1}

    code = f"0305{at(BSS)} ff05{at(BSS)} c3"
    result = measure(
        code, 'arguments = ["a"], returns = "a"', calls, version, rest=f"globals.b = {BSS}"
    )
    assert (result.sets["f"].matched, result.sets["f"].in_sequences) == (200, 160)


def test_a_side_effect_on_a_field_of_cars_is_noticed(measure):
    cars = '[structures.car]\nrows = "cars"\nsize = 8\nfields = { heat = 0, lap = 4 }'
    code, function = "ff00 ff4004 c3", 'arguments = [{ value = "car", to = "car" }]'

    def cases(course, rng):
        return {"car": rng.randrange(3), "heat": [rng.randrange(9) for _ in range(3)]}

    def version(course, case):
        case["heat"][case["car"]] += 1
        return {"heat": case["heat"]}

    result = measure(code, function, cases, version, rest=cars, cars=3)
    assert result.sets["f"].differing == {"heat": 0, "lap": 200}
    assert measure(code, function, cases, version, rest=cars, cars=3, answers=["heat"]).agrees


def endless(course, rng):
    while True:
        yield {"a": 1}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "needs a generator"),
        ((endless,), "a sequence of up to 1,000"),
        ((lambda *_: [],), "each call must give one case"),
        ((lambda *_: 3,), "not a dict of numbers"),
        ((lambda *_: {"c": 1},), "f case 1: 'c' does not belong here"),
        ((lambda *_: {"a": 0.5},), "'a' is not a whole number"),
        ((lambda *_: {"a": 1 << 32},), "'a' is out of range"),
        ((numbers, lambda *_: {"sum": 1}), "'sum' does not belong here. The answers are: out"),
        ((numbers, lambda *_: object()), "not a dict of numbers"),
    ],
)
def test_a_generator_or_version_that_does_not_fit_is_refused(measure, arguments, cause):
    with pytest.raises(InputError, match=cause):
        measure("c3", 'arguments = ["a"], returns = "out"', *arguments)


def test_watching_names_each_instruction_and_finds_what_the_profile_lacks(measure):
    # mov ecx, [eax]; add [eax + 6], cx; mov dl, [eax + 1]; inc [global]
    code = f"8b08 66014806 8a5001 ff05{at(BSS)} c3"
    layout = "[structures.s]\nsize = 16\nfields = { a = 0 }"
    watch = ["a", "s", "s+7:1", hex(BSS), "s+12"]
    result = measure(code, 'arguments = [{ address_of = "s" }]', numbers, rest=layout, watch=watch)
    found = [
        [(a.address - CODE, a.offset, a.size, a.reads, a.writes) for a in w.accesses]
        for w in result.watched
    ]
    field, unknown = [(0, 0, 4, 200, 0), (6, 1, 1, 200, 0)], [(2, 6, 2, 200, 200)]
    assert found == [field, field + unknown, unknown, [(9, 0, 4, 200, 200)], []]
    assert re.search(r"6 +2 +200 +200 +\?", str(result))
    assert "mov dl, byte ptr [eax + 1]" in str(result)
    assert result.sets["f"].not_varied == ["b"]


def test_the_stack_can_be_watched_too(measure):
    function = 'arguments = [], returns = "out"'
    (_, answer), *_ = measure("89e0 c3", function, numbers).recorded  # mov eax, esp
    (watched,) = measure("89e0 c3", function, numbers, watch=hex(answer["out"])).watched
    assert [(a.reads, a.writes) for a in watched.accesses if a.code.startswith("ret")] == [(200, 0)]


def test_who_reads_the_wrong_way_bit(podrace):
    (watched,) = measured(podrace, "--set", "frame", "--cases", 300, "--watch", "wrong_way")[
        "watched"
    ]
    readers = {access["within"].split("+")[0] for access in watched["accesses"] if access["reads"]}
    assert readers == {"follow", "is_out_of_sight", "track_player"}


@pytest.mark.parametrize(
    ("place", "cause"),
    [
        ("wrongway", "did you mean 'wrong_way'"),
        ("car+92", "has only 92 bytes"),
        ("0x10", "has no memory"),
        ("car+0:0", "a size is"),
    ],
)
def test_what_cannot_be_watched_is_refused(podrace, place, cause):
    status, _, errors = podrace("measure", "--watch", place)
    assert (status, cause in errors) == (2, True)
