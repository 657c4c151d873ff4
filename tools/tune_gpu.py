"""Tests the CUDA kernels on this machine's GPU, and then sweeps their thresholds.

It needs g++ and nvcc, and no package. The sweep takes the time that the build and the
tests leave.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import native
from driver import find_driver


def build_for_this_gpu() -> Path:
    """Returns the folder of the programs."""
    driver = find_driver()
    if driver is None or not driver.capabilities:
        sys.exit("This needs an NVIDIA GPU, and the driver shows none.")
    os.environ.setdefault(
        "TF_UNIQUE_CUDA_ARCHS", "{}{}".format(*driver.capabilities[0])
    )
    return native.build_program("cuda").parent


def main() -> int:
    start = time.monotonic()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=480, help="for it all")
    parser.add_argument("--keys", type=int, default=10**7, help="the middle size")
    parser.add_argument("--percent", type=int, default=10, help="of the tests' cases")
    parser.add_argument("--programs", type=Path, help="a folder that has them built")
    options = parser.parse_args()

    folder = (options.programs or build_for_this_gpu()).resolve()
    if failure := subprocess.call([folder / "cuda_test", str(options.percent)]):
        return failure
    left = options.seconds - (time.monotonic() - start)
    return subprocess.call([folder / "gpu_sweep", str(options.keys), str(left)])


if __name__ == "__main__":
    sys.exit(main())
