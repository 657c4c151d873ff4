"""A worker that runs PyTorch or CuPy on a GPU."""

from __future__ import annotations

import functools
import importlib
import sys

import numpy as np

from harness import measure, workers


def main(peer: str, file: str, axis: str) -> None:
    library = importlib.import_module(peer)
    if not library.cuda.is_available():
        return
    if peer == "torch":
        x = library.from_numpy(np.load(file)).cuda()
        dim = None if axis == "None" else int(axis)
        call = functools.partial(library.unique, x, return_inverse=True, dim=dim)
        wait = library.cuda.synchronize
    else:
        x = library.asarray(np.load(file))
        call = functools.partial(library.unique, x, return_inverse=True)
        wait = library.cuda.runtime.deviceSynchronize
    workers.serve(measure.timer(call, wait))


if __name__ == "__main__":
    main(*sys.argv[1:])
