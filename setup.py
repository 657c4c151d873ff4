"""Adds the compiled core, and the source of the op layer, to the wheel."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

sys.path.insert(0, str(Path(__file__).resolve().parent / "tools"))

from checkout import OBJECTS, ROOT, core


class BuildWithCore(build_py):
    def run(self) -> None:
        # The files of an earlier build must not end up in this wheel.
        package = Path(self.build_lib) / "tf_unique"
        shutil.rmtree(self.build_lib, ignore_errors=True)
        super().run()
        if self.editable_mode:
            return  # A checkout builds its core at import.
        native = package / "_native"
        core.build_release(ROOT, OBJECTS, native)
        for source in [
            ROOT / core.SOURCE_LISTS,
            *core.sources(ROOT, "OPS", "XLA_OPS", "HEADERS"),
        ]:
            target = native / source.relative_to(ROOT)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)


class NativeDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(
    distclass=NativeDistribution,
    cmdclass={"build_py": BuildWithCore, "bdist_wheel": WheelForAnyPython},
)
