"""Races on the local network, announced and found by multicast DNS."""

import logging
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ipaddress import IPv4Address, ip_address
from typing import NamedTuple

import ifaddr
from zeroconf import Error, ServiceBrowser, ServiceInfo, ServiceStateChange, Zeroconf

from podrace.net.connection import Address
from podrace.net.content import sendable
from podrace.net.udp import address_text
from podrace.support.errors import InputError

SERVICE = "_podrace._udp.local."
MOST_LISTED = 32
_LONGEST_TITLE = 40

log = logging.getLogger(__name__)


class NearbyRace(NamedTuple):
    title: str
    address: str


def _local_addresses(listening: Address) -> list[str]:
    """The IPv4 addresses at which other machines reach a port: none, if it is on loopback."""
    host = ip_address(listening[0])
    if not isinstance(host, IPv4Address):
        return []
    hosts = [host]
    if host.is_unspecified:
        found = (each.ip for adapter in ifaddr.get_adapters() for each in adapter.ips)
        hosts = [IPv4Address(each) for each in found if isinstance(each, str)]
    ranked = sorted(hosts, key=lambda each: each.is_link_local)
    return [str(each) for each in ranked if not each.is_loopback]


@contextmanager
def announcing(title: str, listening: Address) -> Iterator[list[str]]:
    """Says only the title, the port and, on each network, the address there. It yields those."""
    addresses = _local_addresses(listening)
    with ExitStack() as announcers:
        for address in addresses:
            label = f"podrace-{secrets.token_hex(4)}"
            service = ServiceInfo(
                SERVICE,
                f"{label}.{SERVICE}",
                listening[1],
                properties={"title": sendable(title, _LONGEST_TITLE)},
                server=f"{label}.local.",
                parsed_addresses=[address],
            )
            try:
                announcer = announcers.enter_context(Zeroconf([address]))
                # Its name is random, so it need not spend seconds asking whether that is taken.
                announcer.register_service(service, cooperating_responders=True)
            except (OSError, Error) as error:
                log.warning("The race cannot be announced at %s: %s", address, error)
        yield [address_text((address, listening[1])) for address in addresses]


class Finder:
    """It asks the local network until it is closed."""

    def __init__(self) -> None:
        self._found: dict[str, NearbyRace] = {}
        try:
            self._zeroconf = Zeroconf()
        except (OSError, RuntimeError) as error:
            raise InputError("The local network", f"cannot be searched: {error}") from None
        ServiceBrowser(self._zeroconf, SERVICE, [self._note])

    @property
    def races(self) -> list[NearbyRace]:
        return sorted(set(self._found.copy().values()))

    def close(self) -> None:
        self._zeroconf.close()

    def _note(
        self, zeroconf: Zeroconf, service_type: str, name: str, state_change: ServiceStateChange
    ) -> None:
        if state_change is ServiceStateChange.Removed:
            self._found.pop(name, None)
        elif len(self._found) < MOST_LISTED:
            try:
                service = zeroconf.get_service_info(service_type, name)
            except Error:  # anyone can announce anything
                return
            if service and service.port and (hosts := service.parsed_addresses()):
                title = (service.properties.get(b"title") or b"").decode(errors="replace")
                address = address_text((hosts[0], service.port))
                self._found[name] = NearbyRace(sendable(title, _LONGEST_TITLE), address)
