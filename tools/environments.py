"""A virtual environment for each supported TensorFlow, kept under build/."""

from __future__ import annotations

import os
import platform
import re
import shlex
import shutil
import sys
from pathlib import Path

import conda
from checkout import ROOT, run

SUPPORTED = [
    *(f"tensorflow==2.{minor}.*" for minor in range(16, 23)),
    "tensorflow-cpu==2.22.*",
]
SUPPORTED_ON_ARM = ["tensorflow==2.21.*", "tensorflow==2.22.*"]
# The oldest and the newest Python of each end of the range.
END_PYTHONS = {
    "tensorflow==2.16.*": ["3.9", "3.12"],
    "tensorflow==2.22.*": ["3.10", "3.14"],
}
TOOLS = Path(sys.executable).parent
_VERSION = "{}.{}".format(*sys.version_info)


class Environment:
    def __init__(self, tensorflow: str, python_version: str = _VERSION) -> None:
        self.tensorflow, self._version = tensorflow, python_version
        self.name = f"{tensorflow} with Python {python_version}"
        self.folder = self._folder(self.name)
        self.python = self.folder / "bin/python"
        self._target: list[str | Path] = ["--python", self.python]

    def create(self) -> None:
        base = Path(sys.executable)
        if self._version != _VERSION:
            base = conda.fetch(f"python={self._version}") / "bin/python"
        tool("uv", "venv", "--allow-existing", "--python", base, self.folder)
        self._install_tensorflow()

    def install(self, wheel: Path) -> None:
        tool("uv", "pip", "install", *self._target, "--no-deps", "--reinstall", wheel)

    def _install_tensorflow(self) -> None:
        packages = ["--group", "test", self.tensorflow]
        # These take NumPy 1, with which later Keras cannot save a model.
        packages += ["keras<3.9"] if re.search(r"==2\.1[67]\.", self.tensorflow) else []
        tool("uv", "pip", "install", *self._target, *packages)

    @staticmethod
    def _folder(name: str) -> Path:
        return ROOT / "build/tensorflows" / re.sub(r"\W+", "_", name)

    def run(self, *arguments: str | Path, **variables: str) -> str:
        """Runs Python, blind to the checkout's package, and returns what it printed."""
        return run(self.python, "-I", *arguments, **variables)


class EmulatedEnvironment(Environment):
    """Arm's Python under qemu-user, with the glibc of RHEL 8."""

    def __init__(self, tensorflow: str) -> None:
        super().__init__(tensorflow)
        self.name += " on emulated Arm"
        self.folder = self._folder(self.name)
        self.python = self.folder / "bin/python"
        self._target = [
            *("--python", sys.executable, "--prefix", self.folder),
            *("--python-platform", "aarch64-manylinux_2_28"),
        ]

    def create(self) -> None:
        """Writes a virtual environment whose Python is a script."""
        home = _arm_system() / "bin"
        self.python.parent.mkdir(parents=True, exist_ok=True)
        (self.folder / "pyvenv.cfg").write_text(
            f"home = {home}\ninclude-system-site-packages = false\n"
        )
        qemu, python = shlex.join(emulator()), shlex.quote(str(home / "python3"))
        self.python.write_text(f'#!/bin/sh\nexec {qemu} -0 "$0" {python} "$@"\n')
        self.python.chmod(0o755)
        self._install_tensorflow()


def emulator() -> list[str]:
    """Returns the command that runs a program for Arm."""
    qemu = shutil.which("qemu-aarch64")
    if qemu is None:
        sys.exit("This needs qemu-aarch64: `apt-get install qemu-user`.")
    system = _arm_system()
    sysroot = system / "aarch64-conda-linux-gnu/sysroot"
    libraries = f"LD_LIBRARY_PATH={system / 'lib'}"
    return [qemu, "-cpu", "neoverse-n1", "-L", str(sysroot), "-E", libraries]


def _arm_system() -> Path:
    packages = [f"python={_VERSION}", "libstdcxx", "sysroot_linux-aarch64=2.28"]
    return conda.fetch(*packages, machine="aarch64")


def create_all(machine: str, tensorflows: list[str]) -> list[Environment]:
    """By default these are all the supported ones. Exits if one cannot be installed."""
    kind = Environment if machine == platform.machine() else EmulatedEnvironment
    supported = SUPPORTED_ON_ARM if machine == "aarch64" else SUPPORTED
    environments = [kind(tensorflow) for tensorflow in tensorflows or supported]
    for environment in environments:
        environment.create()
    return environments


def build_wheel(folder: Path, **variables: str) -> Path:
    """Returns a wheel with the compiled core, and no op library."""
    tool("uv", "build", "-p", sys.executable, "--wheel", "-o", folder, **variables)
    (wheel,) = folder.glob("*.whl")
    return wheel


def tool(name: str, *arguments: str | Path, **variables: str) -> str:
    """Runs a program of this Python's environment. auditwheel runs patchelf too."""
    path = f"{TOOLS}{os.pathsep}{variables.pop('PATH', os.environ['PATH'])}"
    return run(TOOLS / name, *arguments, **variables, PATH=path)
