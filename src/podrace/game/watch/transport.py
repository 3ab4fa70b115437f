"""Where a viewer is in a recording, and how fast it moves through it."""

SPEEDS = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
# After a stall, such as a window being dragged, playing goes on from where it stopped.
_LONGEST_FRAME = 0.25


class Transport:
    """Times are seconds on the race's clock."""

    def __init__(self, start: float, end: float) -> None:
        self.start, self.end = start, end
        self.seconds = start
        self.speed = 1.0
        self.paused = False

    @property
    def share(self) -> float:
        return self.share_at(self.seconds)

    def share_at(self, seconds: float) -> float:
        return (seconds - self.start) / max(self.end - self.start, 1e-9)

    def advance(self, real_seconds: float) -> None:
        if not self.paused:
            self.seek(self.seconds + min(real_seconds, _LONGEST_FRAME) * self.speed)
            self.paused = self.seconds >= self.end

    def seek(self, seconds: float) -> None:
        self.seconds = min(max(seconds, self.start), self.end)

    def seek_share(self, share: float) -> None:
        self.seek(self.start + share * (self.end - self.start))

    def toggle(self) -> None:
        """Playing from the end starts again."""
        self.paused = not self.paused
        if not self.paused and self.seconds >= self.end:
            self.seconds = self.start

    def change_speed(self, steps: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + steps, 0), len(SPEEDS) - 1)]
