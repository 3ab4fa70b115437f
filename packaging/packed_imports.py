"""Lets a download's Python take its libraries' bytecode from one file.

An import otherwise looks at six files or so, and under Wine that was most of a race's time.
podrace's own modules are left out, so that they can be edited.
"""

import _imp
import marshal
import mmap
import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader

_FOLDER = os.path.dirname(__file__)  # noqa: PTH120 - pathlib is one of the packed
_PACK = f"{_FOLDER}{os.sep}imports.pack"
_HEADER = 8  # bytes, which give the length of the index


class _Loader(SourceFileLoader):
    content = b""

    def get_code(self, name):
        code = marshal.loads(self.content)
        _imp._fix_co_filename(code, self.path)  # the download has moved since it was compiled
        return code


class _Finder:
    def __init__(self, pack):
        end = _HEADER + int.from_bytes(pack[:_HEADER])
        self._index, self._codes = marshal.loads(pack[_HEADER:end]), pack[end:]

    def find_spec(self, name, path=None, target=None):
        if name not in self._index:
            return None
        source, start, end = self._index[name]
        loader = _Loader(name, f"{_FOLDER}{source}")
        loader.content = self._codes[start:end]
        spec = ModuleSpec(name, loader, origin=loader.path)
        spec.has_location = True
        folder, _, file = loader.path.rpartition(os.sep)
        spec.submodule_search_locations = [folder] if file == "__init__.py" else None
        return spec


def install():
    try:
        with open(_PACK, "rb") as file:  # noqa: PTH123
            pack = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    except FileNotFoundError:  # it is yet to be written, or has been deleted to edit a library
        return
    sys.meta_path.insert(-1, _Finder(pack))


def write():
    """Packs the modules that this process has imported."""
    from pathlib import Path

    index, codes = {}, bytearray()
    for name, module in sorted(sys.modules.copy().items()):
        spec = vars(module).get("__spec__") if hasattr(module, "__dict__") else None
        is_plain = spec and spec.name == name and type(spec.loader) is SourceFileLoader
        if is_plain and spec.origin.startswith(_FOLDER) and name.split(".")[0] != "podrace":
            code = marshal.dumps(spec.loader.get_code(name))
            index[name] = spec.origin.removeprefix(_FOLDER), len(codes), len(codes) + len(code)
            codes += code
            if "site-packages" in spec.origin:  # some of Python's own are needed before the pack
                Path(spec.cached).unlink(missing_ok=True)
    listed = marshal.dumps(index)
    Path(_PACK).write_bytes(len(listed).to_bytes(_HEADER) + listed + codes)
