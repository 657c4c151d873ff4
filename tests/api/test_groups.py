"""unique_groups lists the positions of each key."""

import numpy as np
import pytest
import reference
from drawing import for_all, tensor
from reference import assert_same_bits
from routes import ROUTES, UNCOMPILED

from tf_unique import unique_groups


@pytest.mark.parametrize("route", UNCOMPILED)
def test_unique_groups(device, route):
    def check(drawn):
        shape, axis = drawn.shape_and_axis()
        call = drawn.prepare(unique_groups, axis=axis, **drawn.options)
        for x in drawn.arrays(shape):
            y, _, idx, count = reference.unique_all(x, axis, **drawn.options)
            actual = call(tensor(x, drawn.dtype))
            assert_same_bits((actual.y, actual.idx), (y, idx))
            order = np.argsort(idx, None, "stable").astype(idx.dtype)
            assert_same_bits(actual.positions.values, order)
            splits = np.cumsum([0, *count], dtype=np.int64)
            assert_same_bits(actual.positions.row_splits, splits)

    for_all(route, check)


@pytest.mark.xla
def test_xla_refuses_ragged_positions():
    with pytest.raises(ValueError, match="XLA cannot compile unique_groups"):
        ROUTES["xla"](unique_groups, [1])
