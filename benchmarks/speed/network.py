"""What a network race costs: a rollback, a client's traffic, and a host of eight on loopback."""

import os
import re
import subprocess
import time
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from podrace import load_track
from podrace.net.client import Client
from podrace.net.content import Holdings
from podrace.net.messages import FRAMES_PER_DIGEST
from podrace.net.udp import UdpPort
from podrace.net.windowless import Bot

from helpers.relay import GOOD, PASSWORD, POOR, Line, Meeting
from report import Target
from timing import PODRACE, cpu_seconds

SECONDS = 15
ROLLBACKS = 200


def racing(players, line):
    meeting = Meeting(load_track(), players, line)
    for _ in range(players):
        meeting.join()
    meeting.run_to_frame(64)
    return meeting


def rollback_seconds():
    """At its worst: a rollback begins at the last digest, so this runs 16 frames and 31 more."""
    meeting = racing(1, Line(0.2))
    meeting.run_to_frame(640)
    prediction = meeting.bots[0].prediction
    prediction.correct(0)
    base, ledger = prediction.checked.race.frame, prediction.entry.ledger
    end = base + FRAMES_PER_DIGEST - 1 + 16

    def roll_back():
        for _ in range(ROLLBACKS):
            prediction._roll_back(base, ledger.frames, end)

    seconds = cpu_seconds(roll_back) / ROLLBACKS
    assert prediction.race.frame == end
    return seconds


def bytes_a_second(line):
    """The most that any of eight clients sends or is sent, with IP and UDP headers."""
    meeting = racing(8, line)
    meeting.sent.clear(), meeting.addressed.clear()
    meeting.run(SECONDS)
    addresses = [bot.client.address for bot in meeting.bots]
    return [max(map(each.get, addresses)) / SECONDS for each in (meeting.sent, meeting.addressed)]


def shares_of_a_core():
    """The host's, and one bot's."""
    command = [*PODRACE, "serve", "--players", "8", "--listen", "127.0.0.1:0", "--password"]
    with ExitStack() as stack:
        host = stack.enter_context(
            subprocess.Popen([*command, PASSWORD], stderr=subprocess.PIPE, text=True)
        )
        stack.callback(host.kill)
        address = next(found[1] for line in host.stderr if (found := re.search(r"on (\S+)", line)))
        bots = []
        for _ in range(8):
            port = stack.enter_context(closing(UdpPort(address, listening=False)))
            client = Client(port.send, port.address, PASSWORD, "Bot", time.perf_counter())
            stack.enter_context(port.working(client))
            bots.append(Bot(client, Holdings()))

        def costs_at(frame):
            while not all(bot.prediction and bot.prediction.race.frame > frame for bot in bots):
                for bot in bots:
                    assert not bot.client.ended, bot.client.ended
                    bot.update(time.perf_counter())
                time.sleep(0.01)
            ticks = Path(f"/proc/{host.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
            host_seconds = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
            return np.array([host_seconds, time.process_time() / len(bots), time.perf_counter()])

        before, after = costs_at(64), costs_at(64 * (1 + SECONDS))
    *seconds, clock = (after - before).tolist()
    return [each / clock for each in seconds]


def run():
    yield Target("A rollback of 16 frames, at its worst, ms", 1e3 * rollback_seconds(), most=1)
    up, down = map(max, zip(*map(bytes_a_second, (GOOD, POOR)), strict=True))
    yield Target("What one of eight clients sends, kB/s", up / 1e3, most=10)
    yield Target("What one of eight clients is sent, kB/s", down / 1e3, most=10)
    host, bot = shares_of_a_core()
    yield Target("`podrace serve` with eight players, cores", host, most=0.25)
    yield Target("One of those players, as `join --bot`, cores", bot, most=0.25)
