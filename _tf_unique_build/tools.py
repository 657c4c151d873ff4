"""Finds and runs the compiler."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Union

Command = Sequence[Union[str, Path]]


class BuildError(ImportError):
    """The native code could not be built or loaded. The message says why."""


def cxx() -> list[str]:
    """Returns the command of the C++ compiler."""
    command = shlex.split(os.environ.get("CXX", "")) or ["g++"]
    if shutil.which(command[0]) is None:
        raise BuildError(
            f"tf_unique needs a C++ compiler and cannot find {command[0]!r}. "
            "Install g++ (`apt-get install g++`), or name a compiler in CXX."
        )
    return command


def run(command: Command, scratch: Path | None = None) -> str:
    """Runs a build tool, and returns what it printed.

    Its temporary files go into `scratch`, where no other user can swap them.
    """
    environment = {**os.environ, "TMPDIR": str(scratch)} if scratch else None
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words, capture_output=True, text=True, errors="replace", env=environment
        )
    except OSError as error:
        raise BuildError(f"tf_unique cannot run {words[0]!r}: {error}") from error
    output = done.stdout + done.stderr
    if done.returncode != 0:
        raise BuildError(f"This failed: {shlex.join(words)}\n{output[:8000]}")
    return output


@contextlib.contextmanager
def lock_if_possible(file: Path) -> Iterator[bool]:
    """Yields whether it holds the lock, which the system drops if this process dies.

    A network file system may have no locks, and another user may own the file.
    """
    with contextlib.ExitStack() as stack:
        try:
            fcntl.flock(stack.enter_context(open(file, "a")), fcntl.LOCK_EX)
            is_locked = True
        except OSError:
            is_locked = False
        yield is_locked


def digest(words: Iterable[str], files: Iterable[Path] = ()) -> str:
    """Returns a name for what is built from these flags and files."""
    pieces = [word.encode() for word in words] + [f.read_bytes() for f in files]
    hashes = b"".join(hashlib.sha256(piece).digest() for piece in pieces)
    return hashlib.sha256(hashes).hexdigest()[:24]
