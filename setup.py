"""Adds the compiled core, and the source of the op layer, to the wheel."""

from __future__ import annotations

import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent
# Loaded by path, as importing the package would import TensorFlow.
compiler = SimpleNamespace(**runpy.run_path(str(ROOT / "tf_unique/_compiler.py")))


class BuildWithCore(build_py):
    def run(self) -> None:
        # The files of an earlier build must not end up in this wheel.
        package = Path(self.build_lib) / "tf_unique"
        shutil.rmtree(package, ignore_errors=True)
        super().run()
        if self.editable_mode:
            return  # A checkout builds its core at import.
        native = package / "_native"
        compiler.build_core(ROOT, ROOT / "build/objects", native)
        for source in compiler.with_headers(ROOT, compiler.op_sources(ROOT)):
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
