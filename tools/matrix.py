"""Tests a release's wheel on each TensorFlow, as on a host that has no compiler.

Usage: matrix.py MACHINE [TENSORFLOWS]. It also tries other Pythons, and clang.
"""

from __future__ import annotations

import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from checkout import ROOT
from environments import END_PYTHONS, Environment, build_wheel, create_all
from release import build_and_test_libraries

_QUICK = "not slow and not compiles and not release"
# An emulator is slow, and has other rules for threads and memory.
_EMULATED = [
    *("--sample", "-m", f"{_QUICK} and not xla"),
    *("tests/api/test_worked_cases.py", "tests/api/test_reduce.py"),
    *("tests/export/test_saved_models.py", "tests/export/test_stored.py"),
    "tests/streams/test_vocabulary.py",
]


def run_readme(environment: Environment, bare_host: dict[str, str]) -> None:
    """Also shows that the import writes nothing."""
    code = re.findall(
        r"^```python\n(.*?)^```", (ROOT / "README.md").read_text(), re.S | re.M
    )
    with tempfile.TemporaryDirectory() as folder:
        script, cache = Path(folder, "readme.py"), Path(folder, "cache")
        script.write_text("\n".join([f"import os; os.chdir({folder!r})", *code]))
        environment.run(script, **bare_host, TF_UNIQUE_CACHE=str(cache))
        if cache.exists():
            sys.exit(f"The import wrote to its cache on {environment.name}.")


def test(environment: Environment, wheel: Path, *selection: str) -> list[str]:
    """Returns the environment's name if it fails, so that the others still run."""
    print(f"== {environment.name}", flush=True)
    environment.install(wheel)
    # Not even root can write to /proc.
    bare_host = {"PATH": str(environment.python.parent), "CXX": "", "HOME": "/proc"}
    run_readme(environment, bare_host)
    pytest = ["-I", "-m", "pytest", "-q", "--numprocesses=2", "--dist=worksteal"]
    status = subprocess.call(
        [environment.python, *pytest, "-m", _QUICK, *selection],
        cwd=ROOT,
        env={"TF_UNIQUE_TEST_EXAMPLES": "20", **os.environ, **bare_host},
    )
    return [environment.name] if status else []


def main(machine: str, tensorflows: list[str]) -> list[str]:
    (wheel,) = ROOT.glob(f"dist/*{machine}.whl")
    environments = create_all(machine, tensorflows)
    if machine != platform.machine():
        return [name for each in environments for name in test(each, wheel, *_EMULATED)]

    failures = []
    for environment in environments:
        failures += test(environment, wheel)
        for version in END_PYTHONS.get(environment.tensorflow, []):
            other = Environment(environment.tensorflow, version)
            other.create()
            failures += test(other, wheel, "--sample")
    print("== clang", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        built = build_wheel(Path(folder), CXX="clang++", TF_UNIQUE_CUDA="0")
        build_and_test_libraries(environments[-1], built, "clang++")
    return failures


if __name__ == "__main__":
    if failed := main(sys.argv[1], sys.argv[2:]):
        sys.exit(f"Tests failed on {'; '.join(failed)}.")
