"""Drops the repeated paragraphs of a corpus, in a job that can be resumed.

By default the corpus is the text files of this Python's installation. The job remembers
only digests. If even those outgrow memory, --shards makes a pass for each share.
With --output, a run that is stopped goes on from its last checkpoint.
"""

from __future__ import annotations

import argparse
import functools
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

FILES_AT_ONCE, BATCH, BATCHES_A_CHECKPOINT = 16, 8192, 16
SUFFIXES = {".py", ".txt", ".rst", ".md"}


def paragraphs_in(files: list[str]) -> tf.data.Dataset:
    """Each step of tf.data has a fixed cost, so it splits several files in one."""

    def split(texts: tf.Tensor) -> tf.Tensor:
        for unwanted in ("^\ufeff", "\r"):  # One pattern for both is far slower.
            texts = tf.strings.regex_replace(texts, unwanted, "")
        parts = tf.strings.strip(tf.strings.split(texts, "\n\n").values)
        return parts[parts != ""]

    texts = tf.data.Dataset.from_tensor_slices(files).map(tf.io.read_file)
    return texts.batch(FILES_AT_ONCE).map(split).rebatch(BATCH)


def joined(paragraphs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Python then gets one string for a batch, and its number of paragraphs."""
    text = tf.strings.reduce_join(paragraphs, separator="\n\n")
    return text, tf.size(paragraphs, tf.int64)


def dedup_shard(files: list[str], shards: int, index: int, folder: Path) -> int:
    """Writes the paragraphs of one shard, and returns their number."""
    firsts = tf_unique.drop_duplicates(
        paragraphs_in(files), batched=True, shard=(shards, index), digest=True
    ).map(joined)
    kept, written = tf.Variable(0, dtype=tf.int64), tf.Variable(0, dtype=tf.int64)
    state = tf.train.Checkpoint(iterator=iter(firsts), kept=kept, written=written)
    name = f"{index + 1}-of-{shards}"
    manager = tf.train.CheckpointManager(state, folder / f"state-{name}", 1)
    manager.restore_or_initialize()
    with open(folder / f"paragraphs-{name}.txt", "ab") as output:
        output.truncate(int(written))  # What came after the checkpoint comes again.
        for step, (text, count) in enumerate(state.iterator, 1):
            written.assign_add(output.write(text.numpy()) + output.write(b"\n\n"))
            kept.assign_add(count)
            progress = f"Shard {index + 1} of {shards}: {int(kept):,} kept"
            print(progress, end="\r", file=sys.stderr, flush=True)
            if step % BATCHES_A_CHECKPOINT == 0:
                output.flush()
                manager.save()
    manager.save()
    print(file=sys.stderr)
    return int(kept)


def with_tf_unique(files: list[str], folder: Path, shards: int) -> int:
    return sum(dedup_shard(files, shards, index, folder) for index in range(shards))


def with_a_set(files: list[str]) -> int:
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
    job: Callable[[list[str]], int], files: list[str]
) -> tuple[int, float, int]:
    """Returns what the job kept, its seconds, and the bytes that it took at most."""
    next(iter(paragraphs_in(files)), None)  # TensorFlow takes its own memory first.
    before, start = memory("VmRSS"), time.perf_counter()
    kept = job(files)
    return kept, time.perf_counter() - start, memory("VmHWM") - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", default=sysconfig.get_path("stdlib"))
    parser.add_argument("--output", type=Path, help="a folder for the results")
    parser.add_argument("--shards", type=int, default=1, help="the number of passes")
    arguments = parser.parse_args()
    if arguments.shards < 1:
        parser.error("--shards must be 1 or more")
    found = sorted(Path(arguments.corpus).rglob("*"))
    files = [str(file) for file in found if file.suffix in SUFFIXES and file.is_file()]
    if not files:
        parser.error(f"{arguments.corpus} has no file that ends in {sorted(SUFFIXES)}")

    total, results = sum(len(batch) for batch in paragraphs_in(files)), []
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.output or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        ours = functools.partial(with_tf_unique, folder=folder, shards=arguments.shards)
        for job in (ours, with_a_set):  # Each has its own peak of memory.
            with multiprocessing.get_context("spawn").Pool(1) as process:
                results.append(process.apply(measured, (job, files)))
    (kept, *_), (expected, *_) = results
    assert kept == expected
    print(
        f"Of {total:,} paragraphs in {len(files):,} files, it dropped {total - kept:,}."
    )
    print("A set of MD5 sums keeps as many.")
    for name, (_, seconds, peak) in zip(["tf_unique", "The set"], results):
        print(f"{name}: {seconds:.1f} s, and {peak / 1e6:.0f} MB at the peak")


if __name__ == "__main__":
    main()
