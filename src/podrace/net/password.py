"""Proves that both ends know the password, and tells nothing of it to anyone who does not.

SPAKE2 runs inside the QUIC connection, with the host's certificate as the host's identity. Someone
in the middle has to show another certificate, so the two ends come to different keys.
"""

import hmac
import secrets
import unicodedata

from spake2 import SPAKE2_A, SPAKE2_B, SPAKEError
from spake2.ed25519_basic import NotOnCurve

LONGEST_PASSWORD = 100
_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none looks like another


def made_up_password() -> str:
    return "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(2))


class Exchange:
    """One end's half. Each sends its `key`, takes the other's, and then sends its `proof`."""

    def __init__(self, password: str, certificate: bytes, is_host: bool) -> None:
        secret = unicodedata.normalize("NFC", password).encode(errors="surrogatepass")
        self._spake = (SPAKE2_B if is_host else SPAKE2_A)(secret, b"podrace player", certificate)
        self._is_host = is_host
        self.key: bytes = self._spake.start()
        self.proof = self._expected = b""

    def take_key(self, key: bytes) -> None:
        try:
            shared = self._spake.finish(key)
        except (SPAKEError, NotOnCurve, ValueError, AssertionError):
            shared = secrets.token_bytes(32)  # so that it fails as a wrong password does
        proofs = [hmac.digest(shared, side, "sha256") for side in (b"player", b"host")]
        self.proof, self._expected = reversed(proofs) if self._is_host else proofs

    def accepts(self, proof: bytes) -> bool:
        return bool(self._expected) and hmac.compare_digest(proof, self._expected)
