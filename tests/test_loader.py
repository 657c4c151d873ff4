"""The cache survives races, crashes and damage, and trusts no other user."""

import os
import shutil
import signal
import tempfile
import time

import pytest
import tensorflow as tf
from processes import finish, run_python, start_python

import tf_unique
from tf_unique._build import cache as _cache
from tf_unique._build import core, op_library, tools

IMPORT = """
import tf_unique
assert tf_unique.unique([4, 4]).y.numpy().tolist() == [4]
print("loaded", tf_unique.library_path())
"""
NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change owners")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    folder = tmp_path / "a cache"
    monkeypatch.setenv("TF_UNIQUE_CACHE", str(folder))
    return folder


def fetch(content=b"library"):
    """Returns the file, and whether it had to be built."""
    builds = []
    file = _cache.fetch("ops.so", lambda path: builds.append(path.write_bytes(content)))
    return file, bool(builds)


def test_it_builds_once_in_a_private_folder(cache):
    assert fetch() == (cache / "ops.so", True)
    assert fetch() == (cache / "ops.so", False)
    assert cache.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    "tamper",
    [
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(file.read_bytes()[:-1]),
        lambda file: file.write_bytes(b"L" + file.read_bytes()[1:]),
        lambda file: file.chmod(0o666),
        lambda file: file.symlink_to(file.rename(file.with_name("elsewhere"))),
        pytest.param(lambda file: os.chown(file, NOBODY, NOBODY), marks=as_root),
    ],
)
def test_a_damaged_or_foreign_file_is_built_again(cache, tamper):
    tamper(fetch()[0])
    file, was_built = fetch(b"fresh")
    assert was_built and file.read_bytes().startswith(b"fresh")


@pytest.mark.parametrize(
    "expose",
    [
        lambda cache: cache.chmod(0o777),
        lambda cache: cache.chmod(0o1777),
        lambda cache: cache.parent.chmod(0o777),
        pytest.param(lambda cache: os.chown(cache, NOBODY, 0), marks=as_root),
        pytest.param(
            lambda cache: (os.chown(cache, 0, NOBODY), cache.chmod(0o770)),
            marks=as_root,
        ),
    ],
)
def test_a_folder_that_others_can_write_is_refused(cache, expose):
    fetch()
    expose(cache)
    with pytest.raises(ImportError, match=r"another user can write.*TF_UNIQUE_CACHE"):
        fetch()


@as_root
def test_another_user_loads_what_root_built_ahead_of_time(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:  # Others cannot enter tmp_path.
        os.chmod(folder, 0o755)
        monkeypatch.setenv("TF_UNIQUE_CACHE", folder)
        file, _ = fetch()
        os.seteuid(NOBODY)
        try:
            assert fetch() == (file, False)
        finally:
            os.seteuid(0)


def test_an_unwritable_cache_says_what_to_do(monkeypatch):
    monkeypatch.setenv("TF_UNIQUE_CACHE", "/proc/unwritable")
    with pytest.raises(ImportError, match=r"/proc/unwritable.*Set TF_UNIQUE_CACHE"):
        fetch()


def test_a_read_only_home_falls_back_to_the_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("TF_UNIQUE_CACHE", raising=False)
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", "/proc")  # Even root cannot write there.
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    assert fetch() == (tmp_path / f"tf_unique-{os.geteuid()}" / "ops.so", True)


@pytest.mark.parametrize(
    ("compiler", "advice"),
    [("no-such-compiler", "apt-get install g"), ("false", "This failed: false")],
)
def test_a_missing_or_broken_compiler(cache, monkeypatch, compiler, advice):
    monkeypatch.setenv("CXX", compiler)
    monkeypatch.setenv("TF_UNIQUE_CUDA", "0")
    with pytest.raises(ImportError, match=advice):
        op_library.find_or_build()


@pytest.mark.parametrize("blank", ["", " "])
def test_a_blank_compiler_means_the_default(monkeypatch, blank):
    monkeypatch.setenv("CXX", blank)
    assert tools.cxx() == ["g++"]


def test_an_upgrade_of_either_package_changes_the_name(monkeypatch, tmp_path):
    names = {op_library.library_name()}
    monkeypatch.setattr(tf.version, "GIT_VERSION", "another build")
    names.add(op_library.library_name())
    root = tmp_path / "package"
    shutil.copytree(op_library._ROOT / "kernels", root / "kernels")
    monkeypatch.setattr(op_library, "_ROOT", root)
    monkeypatch.setattr(op_library, "_IN_WHEEL", root)
    for file in ("kernels/ops/kernel.cc", "kernels/core/keys.h", core.ARCHIVE):
        (root / file).write_text("changed")
        names.add(op_library.library_name())
    assert len(names) == 5


def test_unsupported_versions():
    with pytest.raises(ImportError, match=r"2\.16 to 2\.22, and this is 2\.9\.1"):
        op_library.check_version("2.9.1")
    with pytest.warns(UserWarning, match=r"this is 2\.23\.0-rc0"):
        op_library.check_version("2.23.0-rc0")


@pytest.mark.slow
def test_eight_first_imports_after_a_killed_compile(cache):
    killed = start_python(IMPORT)
    try:
        while killed.poll() is None and not list(cache.glob("building-*/ops.cc")):
            time.sleep(0.05)
    finally:
        os.killpg(killed.pid, signal.SIGKILL)
        killed.communicate()
    assert not list(cache.glob("*.so"))

    outputs = [finish(process) for process in [start_python(IMPORT) for _ in range(8)]]
    assert sum("compiling the ops" in output for output in outputs) == 1
    assert all(f"loaded {cache}" in output for output in outputs)
    assert not list(cache.glob("building-*"))
    run_python(IMPORT, CXX="no-such-compiler")  # As in an image built ahead of time.


def test_a_user_can_find_out_about_the_gpu():
    reason = tf_unique.why_no_gpu()
    if not tf.config.list_physical_devices("GPU"):
        assert any(word in reason for word in ("driver", "nvcc", "CUDA", "no GPU"))
    else:
        assert reason is None or reason.endswith(".")
