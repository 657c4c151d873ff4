"""Devices, modes and routes are fixtures, so that a test is written once."""

import os

import hypothesis
import pytest
import tensorflow as tf
from routes import ROUTES

import tf_unique

# More logical CPUs serve the replica tests. This must come before any op runs.
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0],
    [tf.config.LogicalDeviceConfiguration()] * 3,
)
# Child processes use the GPU too.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=int(os.environ.get("TF_UNIQUE_TEST_EXAMPLES", "200")),
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(params=["CPU"] if tf_unique.why_no_gpu() else ["CPU", "GPU"])
def device(request):
    with tf.device(request.param + ":0"):
        yield request.param


@pytest.fixture(params=["eager", "graph"])
def run(request, device):
    """Calls a function on the kernels."""
    return ROUTES[request.param]


@pytest.fixture(params=["eager", "graph", "portable eager", "portable graph"])
def run_or_lower(request, device):
    """Calls a function on the kernels, or on stock ops."""
    return ROUTES[request.param]
