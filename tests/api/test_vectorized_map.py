"""With `size`, a call can be mapped over a batch."""

import numpy as np
import pytest
import reference
import tensorflow as tf
from routes import MASKED, ROUTES

import tf_unique


@pytest.mark.parametrize(
    "route", [name for name in ROUTES if "shapeless" not in name and name not in MASKED]
)
@pytest.mark.parametrize(
    "options", [{}, {"sorted": True}, {"axis": 0}, {"axis": 0, "sorted": True}]
)
def test_vectorized_map(device, route, options):
    def each_row(x):
        return tf.vectorized_map(
            lambda row: tf_unique.unique_all(row, size=3, **options), x
        )

    x = np.random.default_rng(0).integers(3, size=[4, 8, 2]).astype(np.float32)
    expected = zip(*(reference.unique_all(row, size=3, **options) for row in x))
    reference.assert_same_bits(
        ROUTES[route](each_row, x), tuple(map(np.stack, expected))
    )
