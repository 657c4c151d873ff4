"""Switches that hold for a whole process. `run_pytest` starts one for each."""

import ctypes
import os

import tensorflow as tf

import tf_unique

CURRENT = os.environ.get("TF_UNIQUE_TEST_SWITCH", "")
XLA_CALLS_CUDA = CURRENT == "cuda handler"  # On the stand-ins.


def apply():
    if tf.config.list_physical_devices("GPU"):
        tf_unique.accelerate_xla()
    if XLA_CALLS_CUDA:
        ctypes.CDLL("libxla_bridge.so").SendXlaCallsToTheStandIn()
    elif CURRENT.startswith("numpy "):
        mode = CURRENT.split()[1]
        tf.experimental.numpy.experimental_enable_numpy_behavior(
            dtype_conversion_mode=mode
        )
