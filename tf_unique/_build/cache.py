"""A folder of built libraries that no other user can tamper with.

Its files are sealed, so a damaged or half-written one is never used.
"""

from __future__ import annotations

import fcntl
import grp
import hashlib
import os
import pwd
import shutil
import stat
import tempfile
from collections.abc import Callable
from pathlib import Path

from tf_unique._build.tools import BuildError

_WORK_PREFIX = "building-"
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def fetch(name: str, build: Callable[[Path], None]) -> Path:
    """Returns the cached file `name`. If there is none, `build(path)` writes it."""
    problems = []
    for folder in _candidate_folders():
        try:
            return _fetch_from(_open_folder(folder), name, build)
        except OSError as error:
            problems.append(f"{folder} ({error})")
    raise BuildError(
        f"tf_unique cannot keep its compiled ops in {' or '.join(problems)}. "
        "Set TF_UNIQUE_CACHE to a folder that you, and only you, can write to."
    )


def _candidate_folders() -> list[Path]:
    if chosen := os.environ.get("TF_UNIQUE_CACHE"):
        return [Path(chosen)]
    home = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    temporary = Path(os.environ.get("TMPDIR") or "/tmp")
    folders = [home / "tf_unique", temporary / f"tf_unique-{os.geteuid()}"]
    return [folder for folder in folders if folder.is_absolute()]


def _open_folder(folder: Path) -> Path:
    folder = Path(os.path.realpath(folder))
    for path in [*reversed(folder.parents), folder]:
        if not path.exists():
            path.mkdir(mode=0o700, exist_ok=True)
        status = path.lstat()
        # In a sticky folder such as /tmp, nobody can replace another's entry.
        is_sticky = path != folder and bool(status.st_mode & stat.S_ISVTX)
        if _has_other_owner(status) or (_others_can_write(status) and not is_sticky):
            raise PermissionError(f"another user can write to {path}")
    return folder


def _has_other_owner(status: os.stat_result) -> bool:
    return status.st_uid not in (0, os.geteuid())


def _others_can_write(status: os.stat_result) -> bool:
    if status.st_mode & stat.S_IWOTH:
        return True
    return bool(status.st_mode & stat.S_IWGRP) and not _is_own_group(status.st_gid)


def _is_own_group(group_id: int) -> bool:
    """Many systems give each user a group, and let it write to new folders."""
    try:
        user, group = pwd.getpwuid(os.geteuid()), grp.getgrgid(group_id)
    except KeyError:
        return False
    others = [p for p in pwd.getpwall() if p.pw_gid == group_id and p != user]
    return group.gr_name == user.pw_name and not group.gr_mem and not others


def _seal(built: Path, target: Path) -> None:
    """Appends a checksum, which loaders ignore, and renames atomically."""
    data = built.read_bytes()
    built.write_bytes(data + hashlib.sha256(data).digest())
    built.replace(target)


def _is_sealed(file: Path) -> bool:
    try:
        data = file.read_bytes()
    except OSError:
        return False
    return hashlib.sha256(data[:-_CHECKSUM_BYTES]).digest() == data[-_CHECKSUM_BYTES:]


def _is_sound(file: Path) -> bool:
    try:
        status = file.lstat()
    except OSError:
        return False
    is_foreign = _has_other_owner(status) or _others_can_write(status)
    return stat.S_ISREG(status.st_mode) and not is_foreign and _is_sealed(file)


def _fetch_from(folder: Path, name: str, build: Callable[[Path], None]) -> Path:
    target = folder / name
    if _is_sound(target):
        return target
    with open(folder / "lock", "a") as lock:
        # The system drops this lock when its holder dies.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if _is_sound(target):
            return target
        for abandoned in folder.glob(f"{_WORK_PREFIX}*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=_WORK_PREFIX, dir=folder) as work:
            built = Path(work) / name
            build(built)
            built.chmod(0o755)
            _seal(built, target)
    return target
