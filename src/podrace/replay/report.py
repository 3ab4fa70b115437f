"""What a replay found."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from podrace.replay.comparison import Agreement, Difference, Run
from podrace.replay.drive import History
from podrace.replay.request import Kind
from podrace.replay.versions import Explanation
from podrace.rules.record import CarResult
from podrace.support.records import Floats, Ints


class Rows(NamedTuple):
    """A trace's own rows: their time, their car's position in the drive, and the state there."""

    seconds: Floats
    cars: Ints
    boundaries: Ints


@dataclass(frozen=True)
class Replay:
    kind: Kind
    track: str
    samples: int
    agreement: dict[str, Agreement]  # for each field that was compared
    first_difference: Difference | None
    runs: list[Run]  # the first of them
    run_count: int
    untested: list[str]
    results: list[CarResult]  # for what the moves show
    order_differs_at: Floats = field(repr=False)  # seconds
    history: History = field(repr=False)
    rows: Rows | None = field(repr=False)  # None where every frame is a sample
    explained: Explanation | None = None  # by an older version of the rules

    def agrees(self, share: float = 1.0) -> bool:
        """Whether every field that is not explained matched in this share of its samples."""
        explained = self.explained.fields if self.explained else []
        return all(
            agreement.share >= share or name in explained
            for name, agreement in self.agreement.items()
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "track": self.track,
            "results": [asdict(result) for result in self.results],
            "samples": self.samples,
            "agreement": {name: asdict(counts) for name, counts in self.agreement.items()},
            "first_difference": self.first_difference and asdict(self.first_difference),
            "explained": self.explained and asdict(self.explained),
            "runs": [asdict(run) for run in self.runs],
            "run_count": self.run_count,
            "untested": self.untested,
        }
