"""pip makes a package that works outside the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from processes import run_python

ROOT = Path(__file__).parents[2]
SOURCES = ["_tf_unique_build", "kernels", "tf_unique", "tools"]
FILES = ["MANIFEST.in", "README.md", "pyproject.toml", "setup.py"]


@pytest.mark.parametrize("system", ["Darwin", "Windows"])
@pytest.mark.parametrize("entry", ["tools/build_backend.py", "setup.py"])
def test_another_system_gets_one_sentence(system, entry):
    code = f"""
import platform, runpy, sys, setuptools.command.bdist_wheel
platform.system = lambda: {system!r}
sys.modules["fcntl"] = None
sys.path.insert(0, "tools")
runpy.run_path({entry!r})
"""
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("tf_unique runs only on Linux")
    assert done.stderr.count("\n") == 1


@pytest.mark.slow
def test_from_a_git_url_without_cuda_and_with_spaces_in_the_paths(
    tmp_path, monkeypatch
):
    repository, site = tmp_path / "a clone", tmp_path / "site packages"
    for folder in SOURCES:
        shutil.copytree(ROOT / folder, repository / folder)
    for file in FILES:
        shutil.copy(ROOT / file, repository)
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email="]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Test"]):
        subprocess.run([*git, *command], check=True)
    monkeypatch.setenv("TF_UNIQUE_CUDA", "0")
    # The last -O counts. Optimizing would only make this test take longer.
    monkeypatch.setenv("CXX", """sh -c 'exec g++ "$@" -O0' g++""")
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", site, f"git+{repository.as_uri()}"], check=True)
    shutil.rmtree(repository)

    output = run_python(
        """
        import runpy, sys, tf_unique
        assert tf_unique.__file__.startswith(sys.argv.pop())
        assert tf_unique.unique([4, 4]).y.numpy().tolist() == [4]
        runpy.run_module("tf_unique", run_name="__main__")
        """,
        site,
        PYTHONPATH=site,
        TF_UNIQUE_CACHE=tmp_path / "a cache",
    )
    assert output.count("tf_unique: compiling the ops") == 1
    assert "GPU: not used. This build has no CUDA code" in output
    assert (site / "tf_unique/py.typed").exists()
    assert not [file for file in site.rglob("*") if "stand_in" in file.parts[-2:]]
