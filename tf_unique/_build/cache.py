"""A folder of built libraries, which many processes and machines may share.

Its files are sealed, so a damaged or half-written one is never used. A folder that
the user names is trusted. A default one is private (private_folder.py).
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from tf_unique._build import private_folder, tools
from tf_unique._build.tools import BuildError

_WORK_PREFIX = "building-"
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_LONGEST_BUILD_SECONDS = 24 * 3600


def fetch(name: str, build: Callable[[Path], None]) -> Path:
    """Returns the cached file `name`. If there is none, `build(path)` writes it."""
    chosen = os.environ.get("TF_UNIQUE_CACHE")
    problems = []
    for folder in [Path(chosen).absolute()] if chosen else _default_folders():
        try:
            if chosen:
                folder.mkdir(parents=True, exist_ok=True)
                return _fetch(folder / name, build, _is_sealed)
            return _fetch(private_folder.enter(folder) / name, build, _is_own)
        except OSError as error:
            problems.append(f"{folder} ({error})")
    raise BuildError(
        f"tf_unique cannot keep its compiled ops in {' or '.join(problems)}. "
        "Set TF_UNIQUE_CACHE to a folder that you trust and can write to."
    )


def _default_folders() -> list[Path]:
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    temporary = Path(os.environ.get("TMPDIR") or "/tmp")
    folders = [home / "tf_unique", temporary / f"tf_unique-{os.geteuid()}"]
    return [folder for folder in folders if folder.is_absolute()]


def _seal(file: Path) -> None:
    """Appends a checksum, which loaders ignore."""
    data = file.read_bytes()
    file.write_bytes(data + hashlib.sha256(data).digest())


def _is_sealed(file: Path) -> bool:
    try:
        data = file.read_bytes()
    except OSError:
        return False
    return hashlib.sha256(data[:-_CHECKSUM_BYTES]).digest() == data[-_CHECKSUM_BYTES:]


def _is_own(file: Path) -> bool:
    return private_folder.is_private_file(file) and _is_sealed(file)


def _fetch(
    target: Path, build: Callable[[Path], None], is_usable: Callable[[Path], bool]
) -> Path:
    if is_usable(target):
        return target
    # The lock only saves work. Without it each builds alone, and renames atomically.
    with tools.lock_if_possible(target.parent) as is_locked:
        if is_usable(target):
            return target
        prefix = f"{_WORK_PREFIX}{_boot_id()}-" if is_locked else _WORK_PREFIX
        _remove_abandoned(target.parent, prefix if is_locked else None)
        with tempfile.TemporaryDirectory(prefix=prefix, dir=target.parent) as work:
            built = Path(work) / target.name
            build(built)
            built.chmod(0o755)
            _seal(built)
            # On NFS, replacing a file would break the machines that have loaded it.
            if not is_usable(target):
                built.replace(target)
    return target


def _boot_id() -> str:
    """A lock is sure to hold only among the processes that share this."""
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()


def _remove_abandoned(folder: Path, locked_prefix: str | None) -> None:
    """Removes old builds, and those whose owner would be holding our lock."""
    for work in folder.glob(f"{_WORK_PREFIX}*"):
        with contextlib.suppress(OSError):
            is_old = time.time() - work.stat().st_mtime > _LONGEST_BUILD_SECONDS
            if is_old or (locked_prefix and work.name.startswith(locked_prefix)):
                shutil.rmtree(work)
