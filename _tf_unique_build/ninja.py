"""Describes a build to ninja, which decides what is out of date."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from _tf_unique_build import tools
from _tf_unique_build.tools import Command

_RULES = """
rule compile
  command = $command
  description = $out
  depfile = $out.d
  deps = gcc
rule link
  command = $command
  description = $out
"""


class Compiler(NamedTuple):
    command: Command  # With its flags.
    version: str  # Another compiler under the same name must compile afresh.

    @classmethod
    def of(cls, program: Command, flags: Command) -> Compiler:
        return cls([*program, *flags], tools.run([*program, "--version"]))


class _Step(NamedTuple):
    rule: str
    output: Path
    inputs: Sequence[Path]
    command: str


class Build:
    """Steps that link into `folder`, which no other configuration shares.

    Builds with one `store` share each object that they compile alike.
    """

    def __init__(self, root: Path, store: Path, folder: Path) -> None:
        self.root, self.store, self.folder = root, store, folder
        self._steps: list[_Step] = []

    def compile(self, compiler: Compiler, sources: Sequence[Path]) -> list[Path]:
        """Adds a step for each source, and returns the objects."""
        command = [*compiler.command, "-I", self.root]
        folder = self.store / tools.digest([_join(command), compiler.version])
        objects = []
        for source in sources:
            output = folder / f"{'-'.join(source.relative_to(self.root).parts)}.o"
            files: Command = ["-MD", "-MF", f"{output}.d", "-c", source, "-o", output]
            line = _join([*command, *files])
            self._steps.append(_Step("compile", output, [source], line))
            objects.append(output)
        return objects

    def link(self, name: str, command: Command, inputs: Command) -> Path:
        """Adds a step that links. `inputs` are files, as paths, and flags."""
        output = self.folder / name
        files = [item for item in inputs if isinstance(item, Path)]
        line = _join([*command, *inputs, "-o", output])
        self._steps.append(_Step("link", output, files, line))
        return output

    def archive(self, name: str, objects: Sequence[Path]) -> Path:
        """Adds a step that makes a static library."""
        output = self.folder / name
        line = f"{_join(['rm', '-f', output])} && "
        line += _join(["ar", "rcsD", output, *objects])
        self._steps.append(_Step("link", output, objects, line))
        return output

    def run(self) -> None:
        """Brings every output up to date."""
        for folder in (self.store, *(step.output.parent for step in self._steps)):
            folder.mkdir(0o700, parents=True, exist_ok=True)  # Its files get linked.
        jobs = len(os.sched_getaffinity(0))
        path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
        ninja = shutil.which("ninja", path=path)
        if ninja is None:
            raise tools.BuildError("To compile the kernels, run `pip install ninja`.")
        with tools.lock_if_possible(self.store / "lock"):
            manifest = _RULES + "".join(map(_describe, self._steps))
            (self.store / "build.ninja").write_text(manifest, "utf-8")
            command: Command = [ninja, "--quiet", f"-j{jobs}", "-C", self.store]
            output = tools.run(command, self.store)
            lines = output.splitlines(keepends=True)
            sys.stderr.writelines(x for x in lines if not x.startswith("ninja:"))


def _join(command: Command) -> str:
    return shlex.join(map(str, command))


def _describe(step: _Step) -> str:
    def escape(path: Path) -> str:
        return str(path).replace("$", "$$").replace(" ", "$ ").replace(":", "$:")

    inputs = " ".join(map(escape, step.inputs))
    return (
        f"build {escape(step.output)}: {step.rule} {inputs}\n"
        f"  command = {step.command.replace('$', '$$')}\n"
    )
