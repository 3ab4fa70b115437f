"""Every set against the stand-in, 5,000 cases each, on each shared track in both directions.

Then each planted mistake through every set, to see which rule it is put down to.
"""

from podrace.measure.experiment import Experiment, Mistake
from podrace.measure.run import run_experiment

import inputs
from helpers.shared import GAME_TRACKS
from report import Table, Target

PLANS = (Experiment(cases=5000), Experiment(cases=5000, seed=1, reverse=True, difficulty="hard"))
DEAD_BRANCH = ["F8's constant"]


def run():
    rows, disagreeing, uncovered = [], 0, 0
    for track in GAME_TRACKS:
        for plan in PLANS:
            result = run_experiment(plan._replace(track=str(inputs.shared(track))))
            matched = sum(tally.matched for tally in result.sets.values())
            left = result.branches.one_way + result.branches.never_reached
            disagreeing += not result.agrees
            uncovered += sum(branch.landmarks != DEAD_BRANCH for branch in left)
            name = result.track + ", reversed" * plan.reverse
            rows.append([name, plan.cases * len(result.sets), matched, len(left)])
    yield Table("measure_sets", ["Track", "Cases", "Matched", "Branches not taken both ways"], rows)
    yield Target("Runs that disagree with the stand-in", disagreeing, most=0)
    yield Target("Branches not taken both ways, other than F8's", uncovered, most=0)
    rows = []
    for mistake in Mistake:
        causes = run_experiment(Experiment(plant=mistake)).causes
        right = sum(
            cause.cases
            for cause in causes
            if (cause.rule, cause.evidence) == (mistake.name[:2], "reported")
        )
        rows.append([f"`{mistake}`", sum(cause.cases for cause in causes), right])
    yield Table("measure_causes", ["Planted mistake", "Mismatches", "Put down to its rule"], rows)
    yield Target(
        "Planted mistakes that are missed, or put down to another rule",
        sum(not 0 < row[1] == row[2] for row in rows),
        most=0,
    )
