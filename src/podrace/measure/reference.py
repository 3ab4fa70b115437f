"""What our rules are compared with: the user's executable, or the stand-in."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from podrace.measure.profile.load import load_profile
from podrace.measure.profile.missing import gaps_in_sets
from podrace.measure.profile.model import Profile
from podrace.measure.standin.build import PROFILE, build_pe
from podrace.measure.x86.machine import Machine

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reference:
    machine: Machine
    profile: Profile
    description: str
    is_stand_in: bool = False

    def gaps(self, sets: Sequence[str]) -> dict[str, list[str]]:
        return gaps_in_sets(self.profile, sets)


def stand_in(mistake: str | None = None) -> Reference:
    """Our own rules, written again in C. `mistake` names one to plant in it."""
    profile = load_profile(PROFILE)
    planted = f", with the mistake {mistake} planted" if mistake else ""
    machine = Machine(build_pe(mistake), name="the stand-in")
    return Reference(machine, profile, profile.file.name + planted, is_stand_in=True)


def executable(path: Path, profile: Profile) -> Reference:
    machine = Machine(path)
    digest = machine.image.sha256
    if profile.file.sha256 is None:
        log.info(
            '%s names no executable. To tie it to this one, add sha256 = "%s"',
            profile.source,
            digest,
        )
    return Reference(machine, profile, f"{profile.file.name}: {path.name}, SHA-256 {digest}")
