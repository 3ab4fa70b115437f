import re
import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def run_example(capsys, monkeypatch):
    def run(name):
        monkeypatch.setattr("sys.argv", [name])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_the_race_and_the_referee_agree(run_example):
    totals = re.findall(r"([\d.]+) s; from positions ([\d.]+) s", run_example("run_a_race.py"))
    assert len(totals) == 8
    assert all(raced == judged for raced, judged in totals)


def test_harder_braking_stops_sooner(run_example):
    output = run_example("braking_distance.py")
    light, half, full = map(float, re.findall(r"([\d.]+) units", output))
    assert light > half > full > 20


def test_the_custom_driver_beats_the_easy_field(run_example):
    lines = run_example("custom_driver.py").splitlines()
    assert len(lines) == 8
    assert lines[0].startswith("1 You ")


def test_the_code_in_the_api_page_runs_as_written(tmp_path, monkeypatch):
    page = (EXAMPLES.parent / "docs" / "api.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["report"].agrees()
