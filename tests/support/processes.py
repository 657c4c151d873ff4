"""Runs Python code in a new process."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import textwrap

TIMEOUT_SECONDS = 900  # Only so that a hang ends.
# TensorFlow's import and its traces make millions of objects, and by default Python
# spends a fifth of the time searching them for cycles.
GC_THRESHOLD = 50_000


def start_python(code, *arguments, **environment):
    """A variable given as None is unset."""
    merged = {**os.environ, **environment}
    code = f"import gc; gc.set_threshold({GC_THRESHOLD})\n{textwrap.dedent(code)}"
    return subprocess.Popen(
        [sys.executable, "-c", code, *map(str, arguments)],
        env={name: str(value) for name, value in merged.items() if value is not None},
        cwd=tempfile.gettempdir(),  # Not the checkout, whose package would be found.
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def finish(process, succeeds=True):
    """Returns all that the process printed."""
    try:
        output, _ = process.communicate(timeout=TIMEOUT_SECONDS)
    finally:
        process.kill()
    assert process.returncode == (0 if succeeds else 1), output
    return output


def run_python(code, *arguments, succeeds=True, **environment):
    return finish(start_python(code, *arguments, **environment), succeeds)


def free_addresses(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("localhost", 0))
        return [f"localhost:{each.getsockname()[1]}" for each in sockets]
