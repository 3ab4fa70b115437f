"""The game's clock (N6), and how it prints a time (N5)."""

from podrace.support.fixed import ONE

FRAME_LENGTH = 1024  # ours, in 16.16 seconds
FRAMES_PER_SECOND = ONE // FRAME_LENGTH
SHORTEST_FRAME = 700  # in the original
LONGEST_FRAME = 30_000
TICKS_PER_REAL_MILLISECOND = 65
COUNTDOWN_REAL_SECONDS = 5.5


def format_time(ticks: int) -> str:
    """A 16.16 time as `23"20` or `1'23"20` (first edition 0x47e4d0)."""
    whole, fraction = divmod(abs(int(ticks)), ONE)
    seconds, hundredths = divmod(whole * 100 + ((fraction * 100 + ONE // 2) >> 16), 100)
    minutes, seconds = divmod(seconds, 60)
    text = f"{minutes}'{seconds:02}" if minutes else f"{seconds}"
    return f'{"-" if ticks < 0 else ""}{text}"{hundredths:02}'


def format_gap(ticks: int, reference: int) -> str:
    """The raw times are subtracted first, so a gap can differ from that of the printed times."""
    return ("+" if ticks >= reference else "") + format_time(ticks - reference)


def format_seconds(seconds: float) -> str:
    return format_time(round(seconds * ONE))
