"""Devices, modes and routes are fixtures, so that a test is written once."""

import collections
import contextlib
import gc
import hashlib
import os
import re
import sys
from pathlib import Path

import drawing
import hypothesis
import pytest
import strategies
import switches
import tensorflow as tf
from processes import GC_THRESHOLD, run_python
from routes import MARKERS, ROUTES

import tf_unique

IS_STAND_IN = "TF_UNIQUE_STAND_IN" in os.environ
NOT_QUICK = ("medium", "compiles", "xla", "portable", "run_time_shapes")
collect_ignore = [] if IS_STAND_IN else ["stand_in"]

# More logical CPUs serve the replica tests. This must come before any op runs.
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0],
    [tf.config.LogicalDeviceConfiguration()] * 3,
)
# Child processes use the GPU too.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
switches.apply()
gc.set_threshold(GC_THRESHOLD)
gc.freeze()  # What is imported stays.

hypothesis.settings.register_profile(
    "seeded",
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("TF_UNIQUE_TEST_EXAMPLES", "200")),
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


def fail_on_our_deprecated_calls(record):
    """TensorFlow logs each one, with its caller, where every user would see it."""
    message = record.getMessage()
    assert not message.startswith(f"From {Path(tf_unique.__file__).parent}"), message
    return True


tf.get_logger().addFilter(fail_on_our_deprecated_calls)


def pytest_addoption(parser):
    parser.addoption(
        "--sample", action="store_true", help="run a few of each test's cases"
    )
    parser.addoption("--quick", action="store_true", help="run what `./run test` does")
    parser.addoption(
        "--rest", action="store_true", help="run all that `./run test` leaves out"
    )


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    config.option.hypothesis_seed = config.option.hypothesis_seed or strategies.SEED


def pytest_report_header():
    return f"To repeat this run, set TF_UNIQUE_TEST_SEED={strategies.SEED}."


@pytest.fixture(autouse=True)
def record_drawn_cases(record_property):
    drawing.passed_cases.clear()
    yield
    record_property("drawn cases", dict(drawing.passed_cases))


def pytest_terminal_summary(terminalreporter):
    passed = collections.Counter()
    for report in terminalreporter.getreports(""):
        passed.update(dict(report.user_properties).get("drawn cases", {}))
    for route, cases in sorted(passed.items()):
        terminalreporter.write_line(f"Drawn cases: {cases} on {route}")


def parameters_of(item):
    return item.callspec.params if hasattr(item, "callspec") else {}


def pytest_itemcollected(item):
    parameters = parameters_of(item)
    for marker, routes in MARKERS.items():
        if parameters.get("route") in routes:
            item.add_marker(marker)
    if parameters.get("device") == "GPU":
        item.add_marker("gpu")


def has_marker(item, *names):
    return any(map(item.get_closest_marker, names))


def suits_stand_ins(item):
    """Their own tests, and those that take the GPU. XLA cannot compile for them."""
    if item.path.parent.name == "stand_in":
        return True
    return item.get_closest_marker("gpu") and not item.get_closest_marker("xla")


def sample(items):
    """Keeps enough of each test's cases to show every value of every parameter.

    Each version of TensorFlow and of Python gets another sample.
    """
    seen, versions = set(), f"{tf.__version__} {sys.version_info[:2]}"

    def rank(item):
        return hashlib.sha256(f"{versions} {item.nodeid}".encode()).digest()

    for item in sorted(items, key=rank):
        values = {
            (item.function, name, repr(value))
            for name, value in parameters_of(item).items()
        } or {item.function}
        if not values <= seen:
            seen |= values
            yield item


def pytest_collection_modifyitems(config, items):
    if IS_STAND_IN and not switches.XLA_CALLS_CUDA:
        items[:] = filter(suits_stand_ins, items)
    sampled = {item for item in sample(items) if not has_marker(item, "slow")}
    quick = {item for item in sampled if not has_marker(item, *NOT_QUICK)}
    quick |= {item for item in items if has_marker(item, "quick")}
    choices = {"sample": sampled, "quick": quick, "rest": {*items} - quick}
    for option, chosen in choices.items():
        if config.getoption(option):
            items[:] = [
                i for i in items if i in chosen and not has_marker(i, "release")
            ]


@pytest.fixture
def run_pytest():
    """Runs tests of tests/api in a new process, after a switch of switches.py."""

    def run(switch, markers, files, share):
        output = run_python(
            "import sys, pytest; sys.exit(pytest.main(sys.argv[1:]))",
            *("-q", "-p", "no:cacheprovider", "-m", markers),
            *(Path(__file__).parent / f"api/test_{name}.py" for name in files),
            TF_UNIQUE_TEST_SWITCH=switch,
            TF_UNIQUE_TEST_EXAMPLES=max(
                int(share * hypothesis.settings().max_examples), 10
            ),
        )
        assert " passed" in output
        for cases, route in re.findall(r"^Drawn cases: (\d+) on (.*)", output, re.M):
            drawing.passed_cases[f"{route}, after {switch}"] += int(cases)

    return run


@pytest.fixture(params=["CPU"] if tf_unique.why_no_gpu() else ["CPU", "GPU"])
def device(request):
    with tf.device(request.param + ":0"):
        yield request.param


@pytest.fixture(scope="session")
def strategy():
    """One for the process, as a second's collectives would clash with the first's."""
    return tf.distribute.MirroredStrategy(["CPU:0", "CPU:1", "CPU:2"])


@pytest.fixture(params=["eager", "graph"])
def run(request, device):
    """Calls a function on the kernels."""
    return ROUTES[request.param]


@pytest.fixture(params=["eager", "graph", "portable eager", "portable graph"])
def run_or_lower(request, device):
    """Calls a function on the kernels, or on stock ops."""
    return ROUTES[request.param]


@pytest.fixture(params=["kernels", pytest.param("stock", marks=pytest.mark.portable)])
def backend(request):
    """Runs a test as it is, and again inside portable()."""
    with tf_unique.portable() if request.param == "stock" else contextlib.nullcontext():
        yield request.param
