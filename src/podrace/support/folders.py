"""Where podrace keeps things. PODRACE_HOME moves settings and data; PODRACE_CACHE, the cache."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    return Path(os.environ.get("PODRACE_CACHE") or platformdirs.user_cache_dir("podrace", False))


def settings_folder() -> Path:
    return Path(os.environ.get("PODRACE_HOME") or platformdirs.user_config_dir("podrace", False))


def data_folder() -> Path:
    return Path(os.environ.get("PODRACE_HOME") or platformdirs.user_data_dir("podrace", False))
