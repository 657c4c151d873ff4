"""Draws the examples of a property test, as suits its route."""

import numpy as np
import strategies
import switches
import tensorflow as tf
from hypothesis import assume, given, settings
from hypothesis import strategies as st

# Tracing and compiling are slow, so those routes get a share of the examples.
SHARES = {"eager": 5, "portable eager": 2, "graph": 0.5, "shapeless": 0.25}


def dtypes_of(route):
    in_xla = strategies.REAL + strategies.COMPLEX * switches.XLA_CALLS_KERNELS
    return in_xla if "xla" in route else strategies.ALL


def for_all(route, check):
    """Calls `check(draw, dtype, options)` on many examples."""
    share = SHARES.get(route, 0.25)

    @settings(max_examples=int(share * settings().max_examples))
    @given(st.data(), st.sampled_from(dtypes_of(route)))
    def each(data, dtype):
        options = strategies.options(dtype, can_sort_strings="portable" not in route)
        check(data.draw, dtype, data.draw(options))

    each()


def draw_array(draw, dtype, shape, route):
    x = draw(strategies.arrays(dtype, shape))
    if "xla" in route and dtype == tf.bfloat16 and min(x.shape, default=1) == 1:
        # XLA damages NaNs and subnormals here: an expected failure in test_xla.py.
        magnitudes = x.view(np.uint16) & 0x7FFF
        assume(
            np.all((magnitudes == 0) | (magnitudes >= 0x80) & (magnitudes <= 0x7F80))
        )
    return x


def draw_input(draw, dtype, route=""):
    x = draw_array(draw, dtype, draw(strategies.shapes), route)
    return x, draw(strategies.axes(x.ndim))


def tensor(x, dtype):
    return tf.constant(x, dtype)
