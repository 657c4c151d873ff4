"""Setuptools' build backend, which also asks pip for nvcc if the machine needs one."""

from __future__ import annotations

import sys
from typing import Any

from checkout import cuda
from driver import find_driver
from setuptools import build_meta
from setuptools.build_meta import *  # noqa: F403

# PyPI has nvcc for this major version alone.
_PYPI_CUDA = 13
_PYPI_OLDEST_GPU = (7, 5)


def cuda_requirements() -> list[str]:
    """Returns the toolkit for a machine with a driver and no nvcc, or else advises."""
    driver = find_driver() if cuda.is_wanted() and not cuda.look_for_nvcc() else None
    if driver is None:
        return []
    major, minor = driver.cuda_version
    if major >= _PYPI_CUDA and all(c >= _PYPI_OLDEST_GPU for c in driver.capabilities):
        # No newer than the driver, which could not compile its PTX.
        limit = f"{major}.{minor + 1}" if major == _PYPI_CUDA else _PYPI_CUDA + 1
        return [f"cuda-toolkit[nvcc,cudart,cccl,crt,nvvm]>={_PYPI_CUDA},<{limit}"]
    print(
        "tf_unique: building without CUDA. There is no nvcc, and this driver or GPU "
        f"cannot run the output of PyPI's, which is CUDA {_PYPI_CUDA}. Install nvcc "
        "12.4 to 12.9 (`conda install -c conda-forge cuda-nvcc cuda-version=12`), "
        "with a driver for CUDA 12, and then install tf_unique again.",
        file=sys.stderr,
    )
    return []


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    usual = build_meta.get_requires_for_build_wheel(config_settings)
    return usual + cuda_requirements()
