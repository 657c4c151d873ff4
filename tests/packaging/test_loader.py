"""The cache survives races, crashes and damage. By default it trusts no other user."""

import contextlib
import ctypes.util
import errno
import fcntl
import os
import shlex
import shutil
import signal
import tempfile
import time
from pathlib import Path

import pytest
import tensorflow as tf
from processes import finish, run_python, start_python

import tf_unique
from _tf_unique_build import cache as _cache
from _tf_unique_build import core, op_library, tools

IMPORT = """
import os, tensorflow as tf, tf_unique
assert tf_unique.unique([4, 4]).y.numpy().tolist() == [4]
# By any other path to the file, TensorFlow would find no ops in it.
assert tf.load_op_library(tf_unique.library_path()).tf_unique_unique
print("loaded", os.path.realpath(tf_unique.library_path()))
"""
LIBRARY = shlex.quote(tf_unique.library_path())
NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change owners")


@pytest.fixture
def cache(tmp_path, monkeypatch):
    folder = tmp_path / "a cache"
    monkeypatch.setenv("TF_UNIQUE_CACHE", str(folder))
    return folder


@pytest.fixture
def default_cache(tmp_path, monkeypatch):
    monkeypatch.delenv("TF_UNIQUE_CACHE", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "tf_unique"


def fetch(content=b"library"):
    """Returns the file, and whether it had to be built."""
    found = _cache.find("ops.so")
    return found or _cache.add(
        "ops.so", lambda path: path.write_bytes(content)
    ), not found


def test_it_builds_once_in_a_private_folder(default_cache):
    cache = default_cache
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
def test_a_damaged_or_foreign_file_is_built_again(default_cache, tamper):
    tamper(fetch()[0])
    file, was_built = fetch(b"fresh")
    assert was_built and file.read_bytes().startswith(b"fresh")


each_exposure = pytest.mark.parametrize(
    "expose",
    [
        lambda folder: folder.chmod(0o777),
        lambda folder: folder.chmod(0o1777),
        pytest.param(lambda folder: os.chown(folder, NOBODY, 0), marks=as_root),
        pytest.param(
            lambda folder: (os.chown(folder, 0, NOBODY), folder.chmod(0o2770)),
            marks=as_root,
        ),
    ],
)


@each_exposure
def test_a_default_folder_that_others_can_write_is_refused(default_cache, expose):
    expose(fetch()[0].parent)
    with pytest.raises(ImportError, match=r"another user can write.*TF_UNIQUE_CACHE"):
        fetch()


@each_exposure
def test_a_named_folder_is_trusted(cache, expose):
    expose(cache.parent)
    assert fetch() == (cache / "ops.so", True)
    expose(cache)
    assert fetch() == (cache / "ops.so", False)
    (cache / "ops.so").write_bytes(b"damaged")
    assert fetch() == (cache / "ops.so", True)


def test_a_default_folder_that_others_could_swap_is_refused(default_cache):
    fetch()
    default_cache.parent.chmod(0o1777)  # As /tmp is.
    assert not fetch()[1]
    default_cache.parent.chmod(0o777)  # As a Kubernetes emptyDir is.
    with pytest.raises(ImportError, match=r"another user can write.*TF_UNIQUE_CACHE"):
        fetch()


@contextlib.contextmanager
def as_user(uid):
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(0)


@as_root
def test_one_user_loads_what_another_built_ahead_of_time(monkeypatch):
    with tempfile.TemporaryDirectory() as volume:  # Others cannot enter tmp_path.
        os.chmod(volume, 0o777)
        monkeypatch.setenv("TF_UNIQUE_CACHE", f"{volume}/cache")
        with as_user(NOBODY - 1):
            file, _ = fetch()
        with as_user(NOBODY):
            assert fetch() == (file, False)


@pytest.mark.parametrize("locks", ["within each machine", "none"])
def test_machines_that_share_a_folder_spare_each_other(cache, monkeypatch, locks):
    def flock(*_):
        if locks == "none":
            raise OSError(errno.ENOLCK, "No locks available")

    def build_while_the_other_does(path):
        with monkeypatch.context() as other:
            other.setattr(_cache, "_boot_id", lambda: "another machine")
            assert fetch(b"theirs")[1]
        path.write_bytes(b"ours")

    monkeypatch.setattr(fcntl, "flock", flock)
    old = cache / "building-long-ago"
    old.mkdir(parents=True)
    os.utime(old, (0, 0))
    file = _cache.add("ops.so", build_while_the_other_does)
    assert file.read_bytes().startswith(b"theirs")  # They may have loaded it.
    assert not list(cache.glob("building-*"))


def test_two_libraries_build_at_once_and_spare_each_other(cache):
    def build_while_the_other_does(path):
        assert fetch()[1]
        path.write_bytes(b"other")

    file = _cache.add("other.so", build_while_the_other_does)
    assert file.read_bytes().startswith(b"other")


def test_an_unwritable_cache_says_what_to_do(monkeypatch):
    monkeypatch.setenv("TF_UNIQUE_CACHE", "/proc/unwritable")
    with pytest.raises(ImportError, match=r"/proc/unwritable.*Set TF_UNIQUE_CACHE"):
        fetch()


def test_a_read_only_home_says_what_to_do(default_cache, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", "/proc")  # Even root cannot write there.
    with pytest.raises(ImportError, match=r"/proc/tf_unique.*Set TF_UNIQUE_CACHE"):
        fetch()


@pytest.mark.compiles
@pytest.mark.parametrize(
    ("compiler", "advice"),
    [("no-such-compiler", "apt-get install g"), ("false", "This failed: false")],
)
def test_a_missing_or_broken_compiler(cache, monkeypatch, compiler, advice):
    monkeypatch.setenv("CXX", compiler)
    monkeypatch.setenv("TF_UNIQUE_CUDA", "0")
    with pytest.raises(ImportError, match=advice):
        op_library.find_or_build()


@pytest.mark.compiles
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


def test_a_ready_made_library_serves_its_own_tensorflow_alone(monkeypatch, tmp_path):
    monkeypatch.setattr(op_library, "_PACKAGE", tmp_path)
    monkeypatch.setattr(op_library, "_IN_WHEEL", tmp_path)
    monkeypatch.setattr(_cache, "find", lambda *_: "compiled")
    monkeypatch.setenv("TF_UNIQUE_CUDA", "0")
    ready_made = tmp_path / op_library.ready_made_name(op_library.OPS)
    ready_made.touch()
    assert op_library.find_or_build() == ready_made
    assert op_library.find_or_build(op_library.XLA) == "compiled"
    monkeypatch.setattr(tf.version, "GIT_VERSION", "another build")
    assert op_library.find_or_build() == "compiled"


@pytest.mark.slow
def test_importing_again_does_no_harm():
    run_python(
        """
        import importlib, sys, tensorflow as tf, tf_unique
        importlib.reload(tf_unique)
        for name in [name for name in sys.modules if name.startswith("tf_unique")]:
            del sys.modules[name]
        import tf_unique as afresh

        for package in (tf_unique, afresh):
            x = tf.Variable([1.0, 1.0, 2.0])
            with tf.GradientTape() as tape:
                y = package.unique(x).y
            assert tape.gradient(y, x).numpy().tolist() == [1, 0, 1]
        """
    )


def test_unsupported_versions():
    with pytest.raises(ImportError, match=r"2\.16 to 2\.22, and this is 2\.9\.1"):
        op_library.check_version("2.9.1")
    with pytest.warns(UserWarning, match=r"this is 2\.23\.0-rc0"):
        op_library.check_version("2.23.0-rc0")


@pytest.mark.slow
def test_eight_first_imports_after_a_killed_compile(default_cache):
    cache = default_cache
    killed = start_python(IMPORT)
    try:
        while killed.poll() is None and not list(cache.glob("building-*/ops.cc")):
            time.sleep(0.05)
    finally:
        os.killpg(killed.pid, signal.SIGKILL)
        killed.communicate()
    assert not list(cache.glob("*.so"))

    # This compiler is slow enough for the others to wait, but takes no processor.
    compiler = f"""sh -c 'sleep 5; for out; do :; done; cp "$0" "$out"' {LIBRARY}"""
    racers = [start_python(IMPORT, CXX=compiler) for _ in range(8)]
    outputs = [finish(process) for process in racers]
    assert sum("compiling the ops" in output for output in outputs) == 1
    assert all(f"loaded {cache}" in output for output in outputs)
    assert not list(cache.glob("building-*"))
    run_python(IMPORT, CXX="no-such-compiler")  # As in an image built ahead of time.
    report = run_python("from tf_unique.__main__ import main; main()")
    assert f"Library: {cache}" in report


def test_a_user_can_find_out_about_the_gpu():
    reason = tf_unique.why_no_gpu()
    if b"cudaLaunchKernel" not in Path(tf_unique.library_path()).read_bytes():
        assert reason.startswith("This build has no CUDA code. Install tf_unique again")
    elif not ctypes.util.find_library("cuda"):
        assert reason.startswith("There is no NVIDIA driver")
    elif tf.config.list_physical_devices("GPU"):
        assert reason is None
    else:
        pytest.skip("tests/stand_in has the reasons that depend on the driver")
