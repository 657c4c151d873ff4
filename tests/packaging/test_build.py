"""The build notices what has changed, and finds the right CUDA compiler."""

import os
import platform
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from processes import run_python

import tf_unique
from _tf_unique_build import core, cuda, ninja, tools

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.compiles


def script(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"#!/bin/sh\n{text}\n")
    file.chmod(0o755)
    return str(file)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A tree with one small source, and a compiler whose version is in a file."""
    root = tmp_path / "a $project"
    (root / "kernels/core").mkdir(parents=True)
    shutil.copy(ROOT / core.SOURCE_LISTS, root / "kernels")
    (root / "kernels/core/answer.h").write_text("#define ANSWER 42")
    source = '#include "kernels/core/answer.h"\nint answer = ANSWER;'
    (root / "kernels/core/answer.cc").write_text(source)
    (tmp_path / "version").write_text("1")
    wrapper = f'[ "$1" = --version ] && exec cat {tmp_path}/version; exec g++ "$@"'
    monkeypatch.setenv("CXX", script(tmp_path / "c++", wrapper))
    monkeypatch.setenv("TF_UNIQUE_CUDA", "0")
    return root


def compile_answer(root):
    build = ninja.Build(root, root / "objects", root / "programs")
    compiler = ninja.Compiler.of(tools.cxx(), [])
    (file,) = build.compile(compiler, core.sources(root, "CORE"))
    build.run()
    return file


@pytest.mark.parametrize("change", ["nothing", "header", "compiler", "damage"])
def test_an_object_is_compiled_again_only_after_a_change(project, change):
    file = compile_answer(project)
    whole = file.read_bytes()
    if change == "header":
        (project / "kernels/core/answer.h").write_text("#define ANSWER (42)")
    elif change == "compiler":
        (project.parent / "version").write_text("2")
    elif change == "damage":
        file.write_bytes(whole[:100])
    before = file.stat().st_mtime_ns
    assert (compile_answer(project).stat().st_mtime_ns == before) == (
        change == "nothing"
    )
    assert file.read_bytes() == whole
    assert file.parent.stat().st_mode & 0o777 == 0o700


def test_a_missing_ninja_is_named(project, monkeypatch):
    compiler = ninja.Compiler.of(tools.cxx(), [])
    build = ninja.Build(project, project / "objects", project / "programs")
    build.compile(compiler, core.sources(project, "CORE"))
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    with pytest.raises(ImportError, match="pip install ninja"):
        build.run()


def test_a_new_source_reaches_the_archive(project):
    for name in ("core/new.cc", "cpu/new_folder/new.cc"):
        (project / "kernels" / name).parent.mkdir(parents=True, exist_ok=True)
        (project / "kernels" / name).write_text("")
        (archive,) = core.build_release(project, project / "builds", project / "out")
        assert name.replace("/", "-") in tools.run(["ar", "t", archive])


def test_builds_share_the_objects_that_they_compile_alike(project):
    core.build_release(project, project / "objects", project / "out")
    (file,) = project.glob("objects/*/*.o")
    before = file.stat().st_mtime_ns
    build = ninja.Build(project, project / "objects", project / "programs")
    objects = build.compile(core.release_compiler(), core.sources(project, "CORE"))
    build.run()
    assert objects == [file] and file.stat().st_mtime_ns == before


def test_builds_at_once_share_a_folder_and_spare_another_configuration(project):
    def build(i):
        return core.build_release(project, project / "builds", project / f"out{i}")[0]

    build(0)
    (earlier,) = project.glob("builds/*/*.o")
    (project.parent / "version").write_text("2")
    with ThreadPoolExecutor(4) as pool:
        assert len({file.read_bytes() for file in pool.map(build, range(4))}) == 1
    assert earlier.exists()


@pytest.fixture
def fake_nvcc(tmp_path, monkeypatch):
    """Makes the only nvcc one that knows its version and GPUs, and then fails."""

    def make(version, gpus=""):
        nvcc = script(
            tmp_path / "cuda/bin/nvcc",
            f'case "$1" in --version) echo release {version},;; '
            f'--list-gpu-code) echo {gpus};; *) echo "$@"; exit 1;; esac',
        )
        monkeypatch.setattr(cuda, "_places", lambda: [nvcc])
        return nvcc

    for name in ("TF_UNIQUE_CUDA", "TF_UNIQUE_CUDA_ARCHS"):
        monkeypatch.delenv(name, raising=False)
    return make


@pytest.mark.parametrize(
    ("version", "is_taken"),
    [("11.8", False), ("12.3", False), ("12.4", True), ("13.10", True)],
)
def test_the_versions_of_nvcc(fake_nvcc, monkeypatch, version, is_taken):
    nvcc = fake_nvcc(version)
    assert cuda.find_nvcc() == (nvcc if is_taken else None)
    if not is_taken:
        monkeypatch.setenv("TF_UNIQUE_CUDA", "1")
        with pytest.raises(ImportError, match=r"no nvcc 12\.4 or later"):
            cuda.find_nvcc()


def test_every_gpu_that_nvcc_knows_gets_machine_code(fake_nvcc, monkeypatch):
    nvcc = fake_nvcc("12.8", "sm_50 sm_52 sm_75 sm_70 sm_89 sm_80 sm_100 sm_120 sm_90a")
    assert cuda.architectures(nvcc) == [50, 70, 80, 90, 100, 120]
    monkeypatch.setenv("TF_UNIQUE_CUDA_ARCHS", "100,90a,75")
    assert cuda.architectures(nvcc) == [75, 90, 100]
    assert (
        cuda.architecture_flags(nvcc)[-1]
        == "-gencode=arch=compute_100,code=compute_100"
    )
    monkeypatch.setenv("TF_UNIQUE_CUDA_ARCHS", "7.5")
    with pytest.raises(ImportError, match=r"ARCHS must be a list like 75,90.*7\.5"):
        cuda.architectures(nvcc)


@pytest.mark.parametrize(
    ("machine", "expected"), [("x86_64", [80, 90]), ("aarch64", [80, 87, 90, 110])]
)
def test_a_tegra_gets_its_own_machine_code(fake_nvcc, monkeypatch, machine, expected):
    monkeypatch.setattr(platform, "machine", lambda: machine)
    assert cuda.architectures(fake_nvcc("13.0", "sm_80 sm_87 sm_90 sm_110")) == expected


def test_nvcc_uses_cxx_and_its_failure_names_the_way_out(
    project, fake_nvcc, monkeypatch
):
    fake_nvcc("12.4", "sm_90")
    (project / "kernels/gpu").mkdir()
    (project / "kernels/gpu/unique.cu").write_text("")
    cxx = os.environ["CXX"]
    monkeypatch.setenv("CXX", f"env {cxx}")
    with pytest.raises(ImportError, match=r"(?s)-ccbin \S*/c\+\+ .*TF_UNIQUE_CUDA=0"):
        core.build_release(project, project / "builds", project / "out")


@pytest.fixture(scope="module")
def driver_folder(tmp_path_factory):
    """Holds CUDA's library, and in `with_nvml` both that and NVML."""
    folder = tmp_path_factory.mktemp("driver")
    source, library = ROOT / "tests/stand_in/driver.cc", folder / "libcuda.so.1"
    tools.run(["g++", "-shared", "-fPIC", source, "-o", library])
    (folder / "with_nvml").mkdir()
    for name in (library.name, "libnvidia-ml.so.1"):
        shutil.copy(library, folder / "with_nvml" / name)
    return folder


@pytest.mark.parametrize(
    ("driver", "gpus", "has_nvcc", "outcome"),
    [
        (13000, "75,120", False, ">=13,<13.1']"),
        (14020, "90", False, ">=13,<14']"),
        (12080, "90", False, "Install nvcc 12.4 to 12.9"),
        (13000, "90,70", False, "Install nvcc 12.4 to 12.9"),
        (13000, "90", True, None),
        (0, "", False, None),
    ],
)
def test_pip_gets_nvcc_where_the_driver_can_run_its_output(
    driver_folder, tmp_path, driver, gpus, has_nvcc, outcome
):
    if has_nvcc:
        script(tmp_path / "bin/nvcc", "echo release 12.8")
    # As in pip's own environment, only the backend and setuptools are in reach.
    code = """if True:
        import sys, build_backend
        sys.path.clear()
        print(build_backend.cuda_requirements())
    """
    environment = {
        **{"PATH": tmp_path, "CUDA_HOME": tmp_path, "PYTHONPATH": ROOT / "tools"},
        **{"LD_LIBRARY_PATH": driver_folder, "PYTHONDONTWRITEBYTECODE": 1},
        **{"STAND_IN_DRIVER": driver, "STAND_IN_GPUS": gpus},
    }
    output = subprocess.check_output(
        [sys.executable, "-c", code],
        env={name: str(value) for name, value in environment.items()},
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert outcome in output if outcome else output == "[]\n"
    assert ("cuda-toolkit[" in output) == (outcome or "").startswith(">=")


@pytest.mark.parametrize("libraries", [".", "with_nvml"])
@pytest.mark.slow
def test_the_import_does_not_start_the_cuda_driver(driver_folder, libraries):
    if "no CUDA code" in (tf_unique.why_no_gpu() or ""):
        pytest.skip("This build has no CUDA code.")
    output = run_python(
        """
        import ctypes, tf_unique
        tf_unique.accelerate_builtins()
        symbols = ctypes.CDLL(tf_unique.library_path())
        symbols.TfUniqueWhyNoGpu.restype = ctypes.c_char_p
        assert symbols.TfUniqueWhyNoGpu() == b""  # It has found the GPU.
        print("Imported.", flush=True)
        ctypes.CDLL("libcuda.so.1").cuInit(0)
        """,
        LD_LIBRARY_PATH=driver_folder / libraries,
        STAND_IN_LOG=1,
    )
    before, after = output.split("Imported.")
    assert "CUDA started" in after and "CUDA started" not in before


def test_a_tensorflow_that_cannot_be_installed_fails_the_release(tmp_path):
    refusal = 'case "$*" in *==0.1*) echo No solution found >&2; exit 1;; esac'
    script(tmp_path / "uv", refusal)
    output = run_python(
        """
        import pathlib, platform, sys, environments
        environments.TOOLS = pathlib.Path(sys.argv[1])
        environments.create_all(platform.machine(), ["tensorflow", "tensorflow==0.1"])
        """,
        tmp_path,
        succeeds=False,
        PYTHONPATH=ROOT / "tools",
    )
    assert "No solution found" in output and "tensorflow==0.1" in output
