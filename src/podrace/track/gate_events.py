"""What a course's gates do, for code outside the compiled rules."""

from podrace.track.course import Gate, Gates


def gate_events(gates: Gates, gate: Gate, along: bool) -> list[tuple[int, int]]:
    """The action and number of each event that a crossing runs, along the normal or against it."""
    first = gate.along_first if along else gate.against_first
    count = gate.along_count if along else gate.against_count
    return list(gates.events[first : first + count].tolist())


def gate_numbers(gates: Gates, action: int) -> dict[int, int]:
    """The gates that run this action, each with its event's number."""
    return {
        index: number
        for index, gate in enumerate(gates.quads)
        for along in (True, False)
        for kind, number in gate_events(gates, gate, along)
        if kind == action
    }
