"""What our rules are compared with: the user's executable, or the stand-in."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path

from podrace.files.kinds import file_content
from podrace.measure.profile.load import load_profile
from podrace.measure.profile.model import Profile
from podrace.measure.standin.build import PROFILE, build_pe
from podrace.measure.x86.image import MOST_FILE_BYTES
from podrace.support.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reference:
    content: bytes
    source: str
    profile: Profile
    description: str
    is_stand_in: bool = False


def stand_in(mistake: str | None = None) -> Reference:
    """Our own rules, written again in C. `mistake` names one to plant in it."""
    profile = load_profile(PROFILE)
    planted = f", with the mistake {mistake} planted" if mistake else ""
    description = profile.file.name + planted
    return Reference(build_pe(mistake), "the stand-in", profile, description, is_stand_in=True)


def executable(path: Path, profile: Profile) -> Reference:
    content = file_content(path, MOST_FILE_BYTES)
    digest = hashlib.sha256(content).hexdigest()
    if profile.file.sha256 is None:
        log.info(
            '%s names no executable. To tie it to this one, add sha256 = "%s"',
            profile.source,
            digest,
        )
    elif profile.file.sha256.lower() != digest:
        cause = f"is not the executable that {profile.source} describes: its SHA-256 is {digest}"
        raise InputError(path, cause)
    return Reference(
        content, str(path), profile, f"{profile.file.name}: {path.name}, SHA-256 {digest}"
    )
