"""Tests a release's wheel on each TensorFlow, as on a host that has no compiler.

Usage: matrix.py WHEEL [TENSORFLOWS].
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from checkout import ROOT
from environments import Environment, create_all


def run_readme(environment: Environment, bare_host: dict[str, str]) -> None:
    """Also shows that the import writes nothing."""
    code = re.findall(
        r"^```python\n(.*?)^```", (ROOT / "README.md").read_text(), re.S | re.M
    )
    with tempfile.TemporaryDirectory() as folder:
        script, cache = Path(folder, "readme.py"), Path(folder, "cache")
        script.write_text("\n".join(code))
        environment.run(script, **bare_host, TF_UNIQUE_CACHE=str(cache))
        if cache.exists():
            sys.exit(f"The import wrote to its cache on {environment.tensorflow}.")


def main(wheel: Path, tensorflows: list[str]) -> None:
    for environment in create_all(tensorflows):
        print(f"== {environment.tensorflow}", flush=True)
        environment.install(wheel)
        # Not even root can write to /proc.
        bare_host = {"PATH": str(environment.python.parent), "CXX": "", "HOME": "/proc"}
        run_readme(environment, bare_host)
        pytest = ["-I", "-m", "pytest", "-q", "--numprocesses=2", "--dist=worksteal"]
        subprocess.run(
            [environment.python, *pytest, "-m", "not slow and not compiles"],
            cwd=ROOT,
            env={"TF_UNIQUE_TEST_EXAMPLES": "20", **os.environ, **bare_host},
            check=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
