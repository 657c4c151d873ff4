"""The memory of `drop_duplicates` on long documents. Each case is a process."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tensorflow as tf
from harness.measure import Setup
from harness.report import Table

import tf_unique

_DOCUMENT_BYTES, _BATCH = 2000, 500


def _status(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(1024 * int(line.split()[1]) for line in lines if line.startswith(field))


def _documents(number: tf.Tensor) -> tf.Tensor:
    """They are distinct, and do not compress."""
    shape = [_BATCH * _DOCUMENT_BYTES // 8]
    words = tf.random.stateless_uniform(shape, [number, 0], None, None, tf.int64)
    starts = tf.range(_BATCH) * _DOCUMENT_BYTES
    lengths = tf.fill([_BATCH], _DOCUMENT_BYTES)
    return tf.strings.substr(tf.io.serialize_tensor(words), starts, lengths)


def _measure(count: int, digest: bool, path: str) -> None:
    """Prints the seconds, and the peak bytes before and after writing a checkpoint.

    If the checkpoint is there already, it prints the peak bytes of restoring it.
    """
    batches = tf.data.Dataset.range(count // _BATCH).map(_documents)
    sum(1 for _ in batches.take(20))  # TensorFlow takes its own memory first.
    before, start = _status("VmRSS"), time.perf_counter()
    iterator = iter(tf_unique.drop_duplicates(batches, batched=True, digest=digest))
    state = tf.train.Checkpoint(iterator=iterator)
    if Path(f"{path}.index").exists():
        state.read(path)
    else:
        assert sum(len(batch) for batch in iterator) == count
        print(time.perf_counter() - start, _status("VmHWM") - before)
        state.write(path)
    print(_status("VmHWM") - before)


def run(setup: Setup) -> None:
    table = Table(
        f"`drop_duplicates` on distinct documents of {_DOCUMENT_BYTES:,} bytes",
        ["Case", "Seconds", "Peak bytes each", "While saving", "While restoring"],
    )
    for digest, count in [(False, 6 * setup.keys // 5), (True, 2 * setup.keys)]:
        count = max(count // _BATCH, 1) * _BATCH
        with tempfile.TemporaryDirectory() as folder:
            call = f"corpus._measure({count}, {digest}, {f'{folder}/it'!r})"
            command = [sys.executable, "-c", f"from suites import corpus; {call}"]
            output = b"".join(
                subprocess.check_output(command, cwd=Path(__file__).parents[1])
                for _ in range(2)
            )
        seconds, *peaks = map(float, output.split())
        table.add(
            f"{count:,}, `digest={digest}`", seconds, *(peak / count for peak in peaks)
        )
