"""Records the race that is kept for this format version.

Run it from tests/: python -m replay.keep_recording
"""

from pathlib import Path

from podrace import Recorder
from podrace.replay.recording.chunks import VERSION

from helpers.replays import race_with_player, small_track, turn_round

if __name__ == "__main__":
    path = Path(__file__).parent / "recordings" / f"version-{VERSION}.podrec"
    race = race_with_player(small_track(), laps=1, cars=4)
    with Recorder(race, path) as recorder:
        turn_round(race, recorder)
        recorder.run()
