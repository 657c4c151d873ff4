"""A folder that nobody but this user, or root, can write to or swap for another."""

from __future__ import annotations

import grp
import os
import pwd
import stat
from pathlib import Path


def enter(folder: Path) -> Path:
    """Makes the folder if need be, and returns a path that is sure to lead there."""
    folder = Path(os.path.realpath(folder))
    for path in [*reversed(folder.parents), folder]:
        if not path.exists():
            path.mkdir(mode=0o700, exist_ok=True)
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    is_private = _is_private(os.fstat(handle))
    if is_private and not all(map(_protects_its_entries, folder.parents)):
        # Another user could rename it. The handle, which stays open, would follow.
        return Path(os.path.realpath("/proc/self"), "fd", str(handle))
    os.close(handle)
    if not is_private:
        raise PermissionError(f"another user can write to {folder}")
    return folder


def is_private_file(file: Path) -> bool:
    try:
        status = file.lstat()
    except OSError:
        return False
    return stat.S_ISREG(status.st_mode) and _is_private(status)


def _protects_its_entries(folder: Path) -> bool:
    status = folder.lstat()
    # In a sticky folder such as /tmp, nobody can replace another's entry.
    is_sticky = bool(status.st_mode & stat.S_ISVTX) and not _has_other_owner(status)
    return is_sticky or _is_private(status)


def _is_private(status: os.stat_result) -> bool:
    return not _has_other_owner(status) and not _others_can_write(status)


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
