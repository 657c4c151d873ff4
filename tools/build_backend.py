"""Setuptools' build backend, which also asks pip for nvcc if the machine needs one."""

from __future__ import annotations

import ctypes
import sys
from typing import Any, NamedTuple

from checkout import cuda
from setuptools import build_meta
from setuptools.build_meta import *  # noqa: F403

# PyPI has nvcc for this major version alone.
_PYPI_CUDA = 13
_PYPI_OLDEST_CARD = (7, 5)


class Driver(NamedTuple):
    cuda_version: tuple[int, int]
    capabilities: list[tuple[int, int]]


def find_driver() -> Driver | None:
    """Asks NVML, the NVIDIA driver's management library."""
    try:
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
    except OSError:
        return None
    if nvml.nvmlInit_v2() != 0:
        return None
    version, count, major, minor = (ctypes.c_int() for _ in range(4))
    nvml.nvmlSystemGetCudaDriverVersion(ctypes.byref(version))
    nvml.nvmlDeviceGetCount_v2(ctypes.byref(count))
    capabilities, card = [], ctypes.c_void_p()
    for index in range(count.value):
        if nvml.nvmlDeviceGetHandleByIndex_v2(index, ctypes.byref(card)) == 0:
            nvml.nvmlDeviceGetCudaComputeCapability(
                card, ctypes.byref(major), ctypes.byref(minor)
            )
            capabilities.append((major.value, minor.value))
    nvml.nvmlShutdown()
    return Driver((version.value // 1000, version.value % 1000 // 10), capabilities)


def cuda_requirements() -> list[str]:
    """Returns the toolkit for a machine with a driver and no nvcc, or else advises."""
    driver = find_driver() if cuda.is_wanted() and not cuda.look_for_nvcc() else None
    if driver is None:
        return []
    major, minor = driver.cuda_version
    if major >= _PYPI_CUDA and all(c >= _PYPI_OLDEST_CARD for c in driver.capabilities):
        # No newer than the driver, which could not compile its PTX.
        limit = f"{major}.{minor + 1}" if major == _PYPI_CUDA else _PYPI_CUDA + 1
        return [f"cuda-toolkit[nvcc,cudart,cccl,crt,nvvm]>={_PYPI_CUDA},<{limit}"]
    print(
        "tf_unique: building without CUDA. There is no nvcc, and this driver or card "
        f"cannot run the output of PyPI's, which is CUDA {_PYPI_CUDA}. Install nvcc "
        "12.4 to 12.9 (`conda install -c conda-forge cuda-nvcc cuda-version=12`), "
        "with a driver for CUDA 12, and then install tf_unique again.",
        file=sys.stderr,
    )
    return []


def get_requires_for_build_wheel(
    config_settings: Any = None,
) -> list[str]:
    return (
        build_meta.get_requires_for_build_wheel(config_settings) + cuda_requirements()
    )
