"""A folder of built libraries, which many processes and machines may share.

Its files are sealed, so a damaged or half-written one is never used. A folder that the
user names is trusted. The default one must be one that no other user can write to.
"""

from __future__ import annotations

import contextlib
import grp
import hashlib
import os
import pwd
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from _tf_unique_build import tools
from _tf_unique_build.tools import BuildError

_WORK_PREFIX = "building-"
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_LONGEST_BUILD_SECONDS = 24 * 3600


def find(name: str) -> Path | None:
    with _folder() as folder:
        return folder / name if _is_usable(folder / name) else None


def add(name: str, build: Callable[[Path], None]) -> Path:
    """Returns the file `name`, which `build(path)` writes if no other process has."""
    # The lock only saves work. Without it each builds alone, and renames atomically.
    lock = f"{name}.lock"
    with _folder() as folder, tools.lock_if_possible(folder / lock) as is_locked:
        target = folder / name
        if _is_usable(target):
            return target
        prefix = f"{_WORK_PREFIX}{_boot_id()}-{name}-" if is_locked else _WORK_PREFIX
        _remove_abandoned(folder, prefix if is_locked else None)
        with tempfile.TemporaryDirectory(prefix=prefix, dir=folder) as work:
            built = Path(work, name)
            build(built)
            data = built.read_bytes()
            built.write_bytes(data + hashlib.sha256(data).digest())  # dlopen skips it.
            built.chmod(0o755)
            # On NFS, replacing a file would break the machines that have loaded it.
            if not _is_usable(target):
                built.replace(target)
        return target


@contextlib.contextmanager
def _folder() -> Iterator[Path]:
    chosen = os.environ.get("TF_UNIQUE_CACHE")
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = Path(os.path.realpath(chosen or Path(home, "tf_unique")))
    try:
        for path in [*reversed(folder.parents), folder]:
            if not path.exists():
                path.mkdir(0o777 if chosen else 0o700, exist_ok=True)
            if not chosen and not _is_private(path, may_be_sticky=path != folder):
                raise PermissionError(f"another user can write to {path}")
        yield folder
    except OSError as error:
        raise BuildError(
            f"tf_unique cannot keep its compiled ops in {folder}: {error}. Set "
            "TF_UNIQUE_CACHE to a folder that you trust and can write to."
        ) from None


def _is_private(path: Path, may_be_sticky: bool = False) -> bool:
    """In a sticky folder such as /tmp, nobody can replace another's entry."""
    status = path.lstat()
    is_sticky = may_be_sticky and bool(status.st_mode & stat.S_ISVTX)
    writers = stat.S_IWOTH | (0 if _is_own_group(status.st_gid) else stat.S_IWGRP)
    return status.st_uid in (0, os.geteuid()) and (
        is_sticky or not status.st_mode & writers
    )


def _is_own_group(group_id: int) -> bool:
    """Many systems give each user a group, and let it write to new folders."""
    try:
        user, group = pwd.getpwuid(os.geteuid()), grp.getgrgid(group_id)
    except KeyError:
        return False
    return (
        group.gr_name == user.pw_name
        and not group.gr_mem
        and all(other == user or other.pw_gid != group_id for other in pwd.getpwall())
    )


def _is_usable(file: Path) -> bool:
    try:
        is_trusted = bool(os.environ.get("TF_UNIQUE_CACHE")) or _is_private(file)
        data = file.read_bytes() if is_trusted else b""
    except OSError:
        return False
    return hashlib.sha256(data[:-_CHECKSUM_BYTES]).digest() == data[-_CHECKSUM_BYTES:]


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
