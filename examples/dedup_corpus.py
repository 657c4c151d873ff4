"""Drops the repeated paragraphs of a corpus, in several passes that can be resumed.

By default the corpus is the text files of this Python's installation. Each pass keeps
one shard of the paragraphs, and remembers only their digests. With --output, a run
that is stopped goes on from its last checkpoint.
"""

from __future__ import annotations

import argparse
import hashlib
import multiprocessing
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import tensorflow as tf

import tf_unique

SHARDS, BATCH, BATCHES_A_CHECKPOINT = 2, 8192, 16
SUFFIXES = {".py", ".txt", ".rst", ".md"}


def paragraphs_in(files: list[str]) -> tf.data.Dataset:
    def split(file: tf.Tensor) -> tf.Tensor:
        text = tf.strings.regex_replace(tf.io.read_file(file), "^\ufeff|\r", "")
        parts = tf.strings.strip(tf.strings.split(text, "\n\n"))
        return parts[parts != ""]

    return tf.data.Dataset.from_tensor_slices(files).map(split).rebatch(BATCH)


def dedup_shard(files: list[str], index: int, folder: Path) -> int:
    """Writes the paragraphs of one shard, and returns their number."""
    firsts = tf_unique.drop_duplicates(
        paragraphs_in(files), batched=True, shard=(SHARDS, index), digest=True
    )
    kept, written = tf.Variable(0, dtype=tf.int64), tf.Variable(0, dtype=tf.int64)
    state = tf.train.Checkpoint(iterator=iter(firsts), kept=kept, written=written)
    manager = tf.train.CheckpointManager(state, folder / f"state-{index}", 1)
    manager.restore_or_initialize()
    with open(folder / f"paragraphs-{index}.txt", "ab") as output:
        output.truncate(int(written))  # What came after the checkpoint comes again.
        for step, batch in enumerate(state.iterator, 1):
            written.assign_add(output.write(b"\n\n".join([*batch.numpy(), b""])))
            kept.assign_add(len(batch))
            progress = f"Shard {index + 1} of {SHARDS}: {int(kept):,} kept"
            print(progress, end="\r", file=sys.stderr, flush=True)
            if step % BATCHES_A_CHECKPOINT == 0:
                output.flush()
                manager.save()
    manager.save()
    print(file=sys.stderr)
    return int(kept)


def with_tf_unique(files: list[str], folder: Path) -> int:
    return sum(dedup_shard(files, index, folder) for index in range(SHARDS))


def with_a_set(files: list[str], _: Path) -> int:
    """One pass, with no checkpoint."""
    seen = set()
    with tempfile.TemporaryFile() as output:
        for batch in paragraphs_in(files).as_numpy_iterator():
            for paragraph in batch:
                if (digest := hashlib.md5(paragraph).digest()) not in seen:
                    seen.add(digest)
                    output.write(paragraph + b"\n\n")
    return len(seen)


def memory(field: str) -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.partition(f"{field}:")[2].split()[0])


def measured(
    job: Callable[[list[str], Path], int], files: list[str], folder: Path
) -> tuple[int, float, int]:
    """Returns what the job kept, its seconds, and the bytes that it took at most."""
    next(iter(paragraphs_in(files)), None)  # TensorFlow takes its own memory first.
    before, start = memory("VmRSS"), time.perf_counter()
    kept = job(files, folder)
    return kept, time.perf_counter() - start, memory("VmHWM") - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", default=sysconfig.get_path("stdlib"))
    parser.add_argument("--output", type=Path, help="a folder for the results")
    arguments = parser.parse_args()
    found = sorted(Path(arguments.corpus).rglob("*"))
    files = [str(file) for file in found if file.suffix in SUFFIXES and file.is_file()]
    if not files:
        parser.error(f"{arguments.corpus} has no file that ends in {sorted(SUFFIXES)}")

    total, results = sum(len(batch) for batch in paragraphs_in(files)), []
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.output or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for job in (with_tf_unique, with_a_set):  # Each has its own peak of memory.
            with multiprocessing.get_context("spawn").Pool(1) as process:
                results.append(process.apply(measured, (job, files, folder)))
    (kept, *_), (expected, *_) = results
    assert kept == expected
    print(
        f"Of {total:,} paragraphs in {len(files):,} files, it dropped {total - kept:,}."
    )
    print("A set of MD5 sums keeps as many.")
    for name, (_, seconds, peak) in zip([f"{SHARDS} passes", "The set"], results):
        print(f"{name}: {seconds:.1f} s, and {peak / 1e6:.0f} MB at the peak")


if __name__ == "__main__":
    main()
