"""Times a call in another process, taking turns with the calls in this one."""

from __future__ import annotations

import contextlib
import functools
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence

from harness import measure

FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


@contextlib.contextmanager
def worker(
    module: str, arguments: Sequence[object], **environment: str
) -> Iterator[measure.Timer | None]:
    """Yields the timer of a module that calls `serve`, or `None` if it ends."""
    with subprocess.Popen(
        [sys.executable, "-m", f"harness.{module}", *map(str, arguments)],
        cwd=FOLDER,
        env={**os.environ, **environment},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        is_ready = process.stdout and process.stdout.readline() == "ready\n"
        yield functools.partial(_ask, process) if is_ready else None
    if process.returncode != 0:
        raise RuntimeError(f"{module} failed")


def _ask(process: subprocess.Popen[str], count: int) -> float:
    assert process.stdout is not None
    print(count, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def serve(timer: measure.Timer) -> None:
    """Reads numbers of calls, and prints the seconds that they take."""
    print("ready", flush=True)
    for request in sys.stdin:
        print(timer(int(request)), flush=True)
