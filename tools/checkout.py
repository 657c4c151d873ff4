"""What the tools share: this checkout's paths and build code, and how they fail."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OBJECTS = ROOT / "build/objects"  # The wheel, the tests and the stand-ins share them.
sys.path.insert(0, str(ROOT))

from _tf_unique_build import core, cuda, ninja, tools  # noqa: E402

__all__ = ["OBJECTS", "ROOT", "core", "cuda", "ninja", "run", "tools"]

# The message of a failed build says all, so it needs no traceback.
sys.excepthook = lambda kind, error, trace: sys.__excepthook__(
    kind, error.with_traceback(None if kind is tools.BuildError else trace), None
)


def run(*command: str | Path, **variables: str) -> str:
    """Returns a program's standard output. If it fails, exits with all its output."""
    environment = {**os.environ, **variables}
    done = subprocess.run(
        command, cwd=ROOT, env=environment, capture_output=True, text=True
    )
    if done.returncode != 0:
        failure = f"This failed: {shlex.join(map(str, command))}"
        sys.exit(done.stdout + done.stderr + failure)
    return done.stdout.strip()
