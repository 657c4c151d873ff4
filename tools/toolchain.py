"""A new g++ whose output runs on old systems, as manylinux_2_27 defines them.

It links against glibc 2.17, and against a stub of libstdc++ that lacks the symbols
which such a system lacks. The few of those that the code needs are copied in from
the compiler's static libstdc++.
"""

from __future__ import annotations

import re
import shlex
import subprocess
import tempfile
from pathlib import Path

import conda
from checkout import core, run

GLIBC = (2, 27)
_NEWEST_VERSIONS = {"GLIBCXX": (3, 4, 24), "CXXABI": (1, 3, 11)}
_PACKAGES = {
    "x86_64": ["gxx_impl_linux-64=12", "sysroot_linux-64=2.17"],
    "aarch64": ["gxx_impl_linux-aarch64=14", "sysroot_linux-aarch64=2.17"],
}
# From GCC 13 on, <iostream> names this only to demand a new libstdc++.
_NEW_LIBRARY_MARK = "_ZSt21ios_base_library_initv"
_THREAD_LOCALS = ("_ZSt11__once_call", "_ZSt15__once_callable")


class Toolchain:
    def __init__(self, machine: str) -> None:
        self.machine = machine
        self._prefix = conda.fetch(*_PACKAGES[machine])
        self._folder = self._prefix / "old_system"
        self._stub = self._folder / "libstdc++_stub.so"
        self._static = self._file("libstdc++.a")
        self._write_stub()
        # The linker takes this script for libstdc++.
        (self._folder / "libstdc++.so").write_text(
            f"PROVIDE_HIDDEN({_NEW_LIBRARY_MARK} = 0);\n"
            f'INPUT("{self._stub}" "{self._static}")\n'
        )
        self.cxx = shlex.join([self.tool("g++"), f"-L{self._folder}"])

    def tool(self, name: str) -> str:
        return str(self._prefix / f"bin/{self.machine}-conda-linux-gnu-{name}")

    def complete_archives(self, folder: Path) -> None:
        """Adds what an old libstdc++ lacks, as users link the archives with theirs.

        Fails if they still need anything that an old system lacks.
        """
        archives = core.archives(folder)
        with tempfile.TemporaryDirectory() as work:
            link: list[str | Path] = [
                *(self.tool("gcc"), "-shared", "-o", f"{work}/all.so", "-Wl,-z,defs"),
                "-Wl,--whole-archive",
                *archives,
                "-Wl,--no-whole-archive",
                self._stub,
                *("-lm", "-ldl", "-lrt", "-pthread"),
            ]
            trace = run(*link, self._static, "-Wl,--trace,--trace")
            members = sorted({*re.findall(r"libstdc\+\+\.a\)(\S+)", trace)})
            if members:
                for command in (["x", self._static], ["rsD", archives[0]]):
                    ar = [self.tool("ar"), *map(str, command), *members]
                    subprocess.run(ar, cwd=work, check=True)
            run(*link)

    def _file(self, name: str) -> Path:
        return Path(run(self.tool("g++"), f"-print-file-name={name}")).resolve()

    def _write_stub(self) -> None:
        """Gives each symbol the newest of its versions that an old system has."""
        listing = run(
            self.tool("nm"), "-DS", "--defined-only", self._file("libstdc++.so")
        )
        pattern = r"^\w+ (\w+) (\w) (\w+)@+(GLIBCXX|CXXABI)_([\d.]+)$"
        symbols = {}
        for size, kind, name, family, version in sorted(
            re.findall(pattern, listing, re.M), key=lambda row: _numbers(row[-1])
        ):
            if _numbers(version) <= _NEWEST_VERSIONS[family]:
                symbols[name] = (f"{family}_{version}", kind in "TWi", int(size, 16))

        assembly, by_version = [], dict[str, list[str]]()
        for name, (version, is_code, size) in symbols.items():
            section, kind = (".text", "function") if is_code else (".bss", "object")
            if name in _THREAD_LOCALS:
                section, kind = '.section .tbss,"awT"', "tls_object"
            assembly += [section, ".balign 16", f".globl {name}"]
            assembly += [f".type {name}, %{kind}", f".size {name}, {size}"]
            assembly += [f"{name}: .zero {size}"]
            by_version.setdefault(version, []).append(f"{name};")

        self._folder.mkdir(exist_ok=True)
        source, versions = self._folder / "stub.s", self._folder / "stub.map"
        source.write_text("\n".join([*assembly, ""]))
        versions.write_text(
            "\n".join(
                f"{v} {{ {' '.join(names)} }};" for v, names in by_version.items()
            )
        )
        options = f"-Wl,-soname,libstdc++.so.6,--version-script,{versions}"
        run(self.tool("gcc"), "-shared", "-nostdlib", options, source, "-o", self._stub)


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))
