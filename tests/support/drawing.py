"""Draws the cases of a property test, as suits its route.

Tracing and compiling take most of the time, so each drawn call gets several inputs.
"""

import collections
import os
import zlib

import hypothesis
import numpy as np
import strategies
import tensorflow as tf
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from routes import COMPILED, MASKED, PORTABLE, PREPARERS

FEWEST_CASES = 25  # That any test must pass on its route.
FEWEST_GRAPHS, INPUTS_A_GRAPH = 5, 5
# Of the examples, for each route that does not have a quarter.
SHARES = {
    "eager": 5,
    "portable eager": 2,
    "graph": 0.5,
    # XLA keeps all that it compiles, and crashes when some 1,500 graphs have used up
    # the memory maps of a process. For more cases, run more seeds.
    **dict.fromkeys(COMPILED, 0.1),
}
passed_cases = collections.Counter()  # By route. conftest.py reports them.


def dtypes_of(route):
    if route not in COMPILED:
        return strategies.ALL
    return strategies.REAL + strategies.COMPLEX * (route not in PORTABLE)


class Drawn:
    """One drawn call, and a source of inputs for it."""

    def __init__(self, route, draw, dtypes):
        self.route, self.draw, self.cases = route, draw, 0
        self.dtype = draw(st.sampled_from(dtypes))
        self.options = draw(strategies.options(self.dtype, route not in PORTABLE))

    def shape_and_axis(self):
        shape = self.draw(
            strategies.thin_shapes if self.route in MASKED else strategies.shapes
        )
        return shape, self.draw(strategies.axes(len(shape)))

    def prepare(self, function, *, unmasked=(), tied=(), **options):
        """Returns `function` on the route, for arrays of one shape and dtype."""
        if self.route in MASKED:
            seed = self.draw(st.integers(0, 2**16))
            options.update(mask_seed=seed, unmasked=unmasked, tied=tied)
        return PREPARERS[self.route](function, **options)

    def array(self, dtype, shape):
        x = self.draw(strategies.arrays(dtype, shape))
        is_thin = self.route in MASKED or min(shape, default=1) == 1
        if self.route in COMPILED and dtype == tf.bfloat16 and is_thin:
            # XLA damages NaNs and subnormals here: see test_compiling.py.
            magnitudes = x.view(np.uint16) & 0x7FFF
            is_damaged = (magnitudes > 0) & (magnitudes < 0x80) | (magnitudes > 0x7F80)
            return np.where(is_damaged, np.ones([], x.dtype), x)
        return x

    def size_and_fill(self):
        options = {**self.draw(strategies.sizes(self.dtype))}
        if options.get("fill_value") is not None:
            options["fill_value"] = self.array(self.dtype, ())
        return options

    def arrays(self, shape):
        """Yields the keys of each case."""
        for _ in range(1 if "eager" in self.route else INPUTS_A_GRAPH):
            yield self.array(self.dtype, shape)
            self.cases += 1


def for_all(route, check, dtypes=None, share=1):
    """Calls `check(drawn)` on many examples, which differ from test to test."""
    fewest = FEWEST_GRAPHS * (INPUTS_A_GRAPH if "eager" in route else 1)
    examples = int(share * SHARES.get(route, 0.25) * settings().max_examples)
    # Shrinking a failure would compile or convert hundreds of graphs.
    is_slow = route in COMPILED or route == "onnx"
    phases = [Phase.generate] if is_slow else settings().phases
    test = os.environ["PYTEST_CURRENT_TEST"].rpartition("/")[2]
    before = passed_cases[route]

    @hypothesis.seed(zlib.crc32(test.encode(), strategies.SEED))
    @settings(max_examples=max(examples, fewest), phases=phases)
    @given(st.data())
    def each(data):
        drawn = Drawn(route, data.draw, dtypes or dtypes_of(route))
        check(drawn)
        passed_cases[route] += drawn.cases

    each()
    assert passed_cases[route] - before >= FEWEST_CASES


def tensor(x, dtype):
    return tf.constant(x, dtype)
