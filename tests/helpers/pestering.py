"""Damaged packets, damaged messages and floods of connections, for a simulated meeting."""

import random

from msgspec import msgpack
from msgspec.structs import replace

from podrace.net.connection import FROM_CLIENT, decoded
from podrace.net.messages import Driven, Hello, Proof

from helpers.relay import HOST

ODD_VALUES = (None, True, -1, 0, 9, 255, 2**31 - 1, 2**63, 1e308, "", "\x1b[2J", "../x", b"", [])


def damaged(content, chance):
    content, at = bytearray(content), chance.randrange(len(content))
    match chance.randrange(4):
        case 0:
            content[at] ^= 1 << chance.randrange(8)
        case 1:
            del content[at:]
        case 2:
            content[at:at] = chance.randbytes(chance.choice([1, 8, 1200]))
        case 3:
            content[at : at + 4] = chance.randbytes(4)
    return bytes(content)


def damaged_message(message, chance):
    """Half keep their form and have one odd field, so that they get past the parser."""
    if chance.random() < 0.5:
        return damaged(msgpack.encode(message), chance)
    fields = whole = msgpack.decode(msgpack.encode(message))
    at = chance.randrange(len(fields))
    while isinstance(fields[at], list | dict) and fields[at] and chance.random() < 0.9:
        fields = fields[at]
        at = chance.choice(list(fields) if isinstance(fields, dict) else range(len(fields)))
    fields[at] = chance.choice(ODD_VALUES)
    return msgpack.encode(whole)


def damage_packets(meeting, count, copies):
    """Damaged copies go before each packet to or from a bot, until there have been so many."""
    chance, left = random.Random(0), [count]
    racers = {bot.client.address for bot in meeting.bots}

    def tap(packet, source, target):
        count = min(copies, left[0]) if racers & {source, target} else 0
        left[0] -= count
        for _ in range(count):
            meeting.deliver(damaged(packet, chance), source, target)

    meeting.tap = tap
    return left


def damage_messages(meeting, count):
    """From a player who knows the password, and has no car. Returns how many were understood.

    They are handed over as if read from its connection, which the first of them would end.
    """
    client, chance, host = meeting.client("Pest"), random.Random(0), meeting.host
    meeting.run_until(lambda: client.lobby)
    connection, number = list(host._guests)[-1], meeting.server.checked.ledger.start.race
    status = replace(meeting.bots[0].client.status, name="Pest")
    messages = [status, Driven(number, 100, bytes(30)), Hello("", b"A"), Proof(bytes(32))]
    understood = 0
    for sent in range(count):
        if message := decoded(damaged_message(chance.choice(messages), chance), FROM_CLIENT):
            understood += 1
            host._take(connection, message, meeting.now)
        if sent % 1000 == 0:
            meeting.run(0.1)
    return understood


def flood(meeting, clients, knocks):
    """Clients that guess the password, from four places, and first packets from many more."""
    first = []
    guessers = [meeting.client(password="guess", place=f"127.0.1.{n % 4}") for n in range(clients)]
    meeting.tap = lambda packet, source, target: len(packet) >= 1200 and first.append(packet)
    meeting.run_until(lambda: first)
    for n in range(knocks):
        meeting.deliver(first[0], (f"127.2.{n % 250}.1", 1 + n // 250), HOST)
    return guessers
