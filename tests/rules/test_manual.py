"""docs/rules.md must list every rule, with its evidence and a test that exists."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
RULES = {"N": 6, "G": 8, "P": 7, "O": 5, "F": 9, "": 5}


def rows():
    text = (ROOT / "docs/rules.md").read_text(encoding="utf-8")
    lines = re.findall(r"^\| [NGPOF]?\d \|.*", text, re.MULTILINE)
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]


def test_every_rule_and_promise_is_listed():
    expected = {f"{letter}{n + 1}" for letter, count in RULES.items() for n in range(count)}
    assert {row[0] for row in rows()} == expected


def test_every_rule_carries_its_evidence():
    assert {row[2] for row in rows() if not row[0].isdigit()} == {"reported", "inferred", "ours"}


def test_every_rule_names_tests_that_exist():
    sources = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("tests/**/test_*.py"))
    existing = set(re.findall(r"^def (test_\w+)", sources, re.MULTILINE))
    named = [(row[0], set(re.findall(r"`(test_\w+)`", row[-1]))) for row in rows()]
    assert [
        (rule, tests - existing) for rule, tests in named if not tests or tests - existing
    ] == []
