"""Microsoft's C++ runtime, which Numba's wheels need, and neither Windows nor Python brings."""

import sys

from podrace.support.errors import InputError


def require_cpp_runtime() -> None:
    if sys.platform == "win32":
        import ctypes

        try:
            ctypes.WinDLL("msvcp140.dll")
        except OSError:
            raise InputError(
                "MSVCP140.dll",
                "is missing. Install Microsoft's Visual C++ Redistributable:"
                " https://aka.ms/vs/17/release/vc_redist.x64.exe",
            ) from None
