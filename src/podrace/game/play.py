"""Starts the game."""

import sys
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from podrace.game.app import App
from podrace.game.launch import Launch
from podrace.game.menus.loading import LoadingScreen
from podrace.game.menus.title import TitlePage
from podrace.game.racing.plan import Mode, Plan

if TYPE_CHECKING:
    from podrace.game.racing.session import Outcome

# Drawing gives up the GIL many times a frame, and waits this long for a loading thread each time.
_THREAD_TURN_SECONDS = 0.0002


def play(launch: Launch) -> "Outcome | None":
    """Runs until the player quits. Returns the last race that reached its results."""
    with ExitStack() as resources:
        resources.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_THREAD_TURN_SECONDS)
        app = start(launch, resources)
        app.run()
    return app.latest_outcome


def start(launch: Launch, resources: ExitStack) -> App:
    if launch.ghost and launch.track is None:
        from podrace.replay.playback import open_playback

        launch = replace(launch, track=open_playback(launch.ghost, game=launch.game).track.source)
    app = App(launch, resources)
    app.push(TitlePage(app))
    if launch.ghost:
        app.push(
            LoadingScreen(app, Plan(Mode.TIME_ATTACK, app.choices, launch.ghost), demanded=True)
        )
    elif launch.track is not None:
        app.push(LoadingScreen(app, Plan(Mode.RACE, app.choices), demanded=True))
    return app
