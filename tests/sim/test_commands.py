"""`podrace race` and `podrace batch`."""

import csv
import errno
import json
import shutil
import signal
from dataclasses import replace

import numpy as np
import pytest

from podrace import Race, RaceSettings, load_cars
from podrace.sim import batch
from podrace.sim.batch import csv_bytes
from podrace.track.choices import Difficulty

from helpers.shared import FOLDBACK, SMALL, shared
from helpers.tracks import OVAL, built_track


@pytest.fixture
def oval(tmp_path):
    path = tmp_path / "oval.toml"
    path.write_text(OVAL)
    return path


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_race_prints_the_results_as_the_game_would(podrace):
    status, output, _ = podrace("race", shared(FOLDBACK))
    heading, *rows = output.splitlines()
    assert status == 0
    assert heading.split() == ["Place", "Driver", "Total", "Gap", "Best", "lap"]
    assert [row.split()[0] for row in rows] == list("12345678")
    assert "Grès" in output


def test_race_json_holds_consistent_times(podrace):
    status, output, _ = podrace("race", "--laps", 2, "--cars", 3, "--reverse", "--json")
    race = json.loads(output)
    assert status == 0
    assert [result["place"] for result in race["results"]] == [1, 2, 3]
    for result in race["results"]:
        assert (result["finished"], result["rescues"]) == (True, 0)
        assert [sum(splits) for splits in result["splits"]] == result["laps"]
        assert sum(result["laps"]) == result["total"]


def test_each_option_changes_the_digest_and_nothing_else_does(podrace, oval):
    def digest(*options):
        return json.loads(podrace("race", oval, "--json", *options)[1])["digest"]

    options = (
        "--seed 1",
        "--laps 1",
        "--cars 7",
        "--difficulty hard",
        "--edition first",
        "--reverse",
    )
    assert len({digest(), digest(), *(digest(*option.split()) for option in options)}) == 7


@pytest.mark.parametrize("command", ["race", "batch"])
@pytest.mark.parametrize("kind", ["missing", "empty", "truncated", "foreign", "OEM"])
def test_a_track_that_cannot_be_raced_gets_one_message(podrace, tmp_path, command, kind):
    path, whole = tmp_path / "T.BL4", shared(SMALL).read_bytes()
    contents = {"empty": b"", "truncated": whole[: len(whole) // 2], "foreign": b"GIF89a" * 9000}
    if kind.isupper():
        path = shared(f"oddities/{kind}.BL4")
    elif kind in contents:
        path.write_bytes(contents[kind])
    status, output, errors = podrace(command, path)
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert path.name in errors


def test_a_batch_does_not_depend_on_its_jobs(podrace, oval, tmp_path):
    def run(jobs):
        path = tmp_path / f"{jobs}.csv"
        options = ("--races", 5, "--laps", 1, "--jobs", jobs, "-o", path)
        return podrace("batch", oval, shared(SMALL), *options)[:2], path.read_bytes()

    alone = run(1)
    assert alone == run(3)
    assert alone[0][0] == 0
    assert all(word in alone[0][1] for word in ("Driver", "Grid slot", "Overtakes", "SMALL"))
    turns = [(row["track"], row["seed"]) for row in rows_of(tmp_path / "1.csv")[::8]]
    assert turns == [("oval", "0"), ("SMALL", "0"), ("oval", "1"), ("SMALL", "1"), ("oval", "2")]


def test_a_batchs_race_is_the_race_of_that_seed(podrace, oval, tmp_path):
    options = ("--races", 3, "--seed", 10, "--json", "-o", tmp_path / "o.csv")
    sums = json.loads(podrace("batch", oval, *options)[1])
    rows = rows_of(tmp_path / "o.csv")
    results = json.loads(podrace("race", oval, "--seed", 12, "--json")[1])["results"]
    assert [(row["driver"], int(row["slot"]), float(row["total"])) for row in rows[16:]] == [
        (result["driver"], result["car"], result["total"]) for result in results
    ]
    for group in ("drivers", "slots", "tracks"):
        assert sum(tally["wins"] for tally in sums[group]) == sums["races"] == 3
        assert (
            sum(t["overtakes"] for t in sums[group]) == sum(int(r["overtakes"]) for r in rows) > 0
        )
        assert min(t["best_lap"] for t in sums[group]) == min(float(r["best_lap"]) for r in rows)


def test_ctrl_c_keeps_the_finished_races(podrace, oval, tmp_path, monkeypatch):
    run_race = batch._run_race

    def interrupt_the_fourth(fixtures, settings, number):
        if number == 3:
            signal.raise_signal(signal.SIGINT)
        return run_race(fixtures, settings, number)

    monkeypatch.setattr(batch, "_run_race", interrupt_the_fourth)
    status, output, errors = podrace("batch", oval, "--races", 5000, "-o", tmp_path / "o.csv")
    kept = len(rows_of(tmp_path / "o.csv")) // 8
    assert status == 130
    assert 3 <= kept < 500
    assert f"after {kept} of 5000" in errors
    assert f"{kept}/{kept}" in output


def test_a_batch_refuses_to_write_where_it_must_not(podrace, oval, tmp_path):
    game = shutil.copytree(shared("game"), tmp_path / "game")
    refused = {game / "o.csv": "game's folder", oval: "also uses", oval / "o.csv": "written"}
    refused[tmp_path] = "not a regular file"
    for output, cause in refused.items():
        status, _, errors = podrace("batch", oval, "--races", 100_000, "-o", output)
        assert status == 2
        assert cause in errors
    assert oval.read_text() == OVAL
    assert not (game / "o.csv").exists()


def test_a_full_disk_leaves_the_summary_and_the_earlier_file(podrace, oval, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (earlier := tmp_path / "o.csv").write_text("earlier")
    monkeypatch.setattr("os.fsync", full)
    status, output, errors = podrace("batch", oval, "--races", 2, "-o", earlier, "--force")
    assert (status, earlier.read_text()) == (2, "earlier")
    assert "2/2" in output
    assert "No space" in errors


def test_names_are_not_formulas_in_the_csv(tmp_path):
    track = built_track(OVAL)
    driver = track.drivers[Difficulty.NORMAL][0]._replace(name="=1+1")
    track = replace(track, name="@x", drivers={Difficulty.NORMAL: [driver]})
    races = batch.run_batch([batch.Fixture(track, load_cars())], RaceSettings(1, 1), 1)
    (tmp_path / "o.csv").write_bytes(csv_bytes(races))
    (row,) = rows_of(tmp_path / "o.csv")
    assert (row["driver"], row["track"]) == ("'=1+1", "'@x")


def test_overtakes_are_counted_from_gate_to_gate():
    standings = Race(built_track(OVAL), RaceSettings(1, 3))._world.standings
    # Car 1 passes car 0, draws level, leads again and is passed back. Car 2 leads, then stops.
    standings = standings._replace(stamps=np.array([[5, 7, 10, 11], [4, 7, 9, 12], [3, 0, 0, 0]]))
    standings.cars["lap"], standings.cars["checkpoint"] = [2, 2, 1], [0, 0, 1]
    assert batch.count_overtakes(standings) == [2, 2, 2]
