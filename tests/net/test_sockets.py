"""The commands on real sockets, on loopback or in a network namespace of the test's own."""

import json
import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from podrace.net import nearby
from podrace.net.udp import resolve
from podrace.support.errors import InputError

from helpers.needs import missing
from helpers.waiting import PATIENCE_SECONDS, wait_until

NEARBY = """
import subprocess
from podrace.net.nearby import Finder, NearbyRace, announcing
from helpers.waiting import wait_until

for words in ("link set lo up multicast on", "addr add 10.9.8.7/24 dev lo"):
    subprocess.run(["ip", *words.split()], check=True)
finder = Finder()
with announcing("Ann's race\\x1b", ("0.0.0.0", 1234)):
    print(wait_until(lambda: finder.races, "the race"))
wait_until(lambda: not finder.races, "the race to go")
finder.close()
"""


@pytest.fixture
def start():
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "podrace", *map(str, arguments)]
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            process = stack.enter_context(subprocess.Popen(command, text=True, **pipes))
            stack.callback(process.kill)
            return process

        yield start


def told(process, pattern):
    return next(match[1] for line in process.stderr if (match := re.search(pattern, line)))


def test_serve_and_a_bot_print_the_same_race_though_another_bot_is_killed(
    start, podrace, ring, tmp_path
):
    options = ["--laps", 1, "--listen", "127.0.0.1:0", "--json", "--record", tmp_path / "host"]
    host = start("serve", ring.source, "--players", 2, *options)
    address, password = told(host, r"on (\S+) \(UDP"), told(host, r"password is (\S+)")
    join = ["join", address, "--bot", "--json", "--password"]
    status, _, errors = podrace(*join, "wrong")
    assert status == 2 and f"{address}: the password is wrong" in errors
    status, _, errors = podrace(*join, password)
    assert status == 2 and "The track ring: is not installed" in errors
    assert told(host, r"Bot has left \((.*)").startswith("The track ring is not installed")

    join += [password, "--track", ring.source]
    bot, victim = start(*join), start(*join, "--name", "Victim", "--record", tmp_path / "cut")
    wait_until((tmp_path / "cut").exists, "four seconds of racing")
    victim.kill()
    outputs = [each.communicate(timeout=PATIENCE_SECONDS)[0] for each in (host, bot)]
    assert (host.returncode, bot.returncode) == (0, 0) and outputs[0] == outputs[1]
    results = json.loads(outputs[0])["results"]
    assert len(results) == 8 and all(result["finished"] for result in results)
    assert podrace("replay", tmp_path / "host")[0] == 0


def test_a_port_in_use_is_refused(podrace):
    with socket.socket(type=socket.SOCK_DGRAM) as taken:
        taken.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        status, _, errors = podrace("serve", "--players", 1, "--listen", address)
    assert status == 2 and f"{address}: cannot be listened on" in errors


@pytest.mark.parametrize("text", ["", ":80", "127.0.0.1:x", "127.0.0.1:70000", "::1", "a/b", "a@b"])
def test_what_is_no_address_is_refused(text):
    with pytest.raises(InputError, match="is not an address"):
        resolve(text)


def test_addresses():
    assert resolve(" 127.0.0.1 ")[1] == ("127.0.0.1", 19970)
    assert resolve("[::1]:5")[1][:2] == ("::1", 5)


@pytest.mark.parametrize("host", ["127.0.0.1", "127.3.2.1", "::1"])
def test_a_host_on_loopback_announces_nothing(host, monkeypatch):
    monkeypatch.setattr(nearby, "Zeroconf", lambda *_: pytest.fail("it was announced"))
    with nearby.announcing("Race", (host, 1)) as addresses:
        assert addresses == []


def test_a_race_nearby_is_listed_until_it_ends():
    apart = ["unshare", "--map-root-user", "--net"]
    if not all(map(shutil.which, ["unshare", "ip"])) or subprocess.call([*apart, "true"]):
        missing("unshare and ip, to make a network namespace")
    script = f"import sys; sys.path[:] = {sys.path!r}\n{NEARBY}"
    ran = subprocess.run([*apart, sys.executable, "-c", script], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.strip() == repr([nearby.NearbyRace("Ann's race\\x1b", "10.9.8.7:1234")])
