"""unique_groups, index_of and isin."""

import numpy as np
import pytest
import reference
import strategies
import tensorflow as tf
from drawing import draw_input, for_all, tensor
from hypothesis import strategies as st
from reference import assert_same_bits
from routes import ROUTES

from tf_unique import index_of, isin, unique_groups


@pytest.mark.parametrize("route", [name for name in ROUTES if "xla" not in name])
def test_unique_groups(device, route):
    def check(draw, dtype, options):
        x, options["axis"] = draw_input(draw, dtype)
        y, _, idx, count = reference.unique_all(x, **options)
        actual = ROUTES[route](unique_groups, tensor(x, dtype), **options)
        assert_same_bits(
            (
                actual.y,
                actual.idx,
                actual.positions.values,
                actual.positions.row_splits,
            ),
            (
                *(y, idx, np.argsort(idx, None, "stable").astype(idx.dtype)),
                np.cumsum([0, *count], dtype=np.int64),
            ),
        )

    for_all(route, check)


def test_xla_refuses_ragged_positions():
    with pytest.raises(ValueError, match="XLA cannot compile unique_groups"):
        ROUTES["xla"](unique_groups, [1])


@pytest.mark.parametrize("route", ROUTES)
def test_index_of(device, route):
    def check(draw, dtype, options):
        del options["sorted"]
        both, axis = draw_input(draw, dtype, route)
        both = np.atleast_1d(both)
        keys, x = np.split(
            both, [draw(st.integers(0, both.shape[axis or 0]))], axis or 0
        )
        _, _, idx, _ = reference.unique_all(both, axis, **options)
        known, asked = np.split(idx, [keys.shape[axis or 0]])
        known = known.ravel().tolist()
        places = [known.index(id) if id in known else -1 for id in asked.ravel()]
        actual = ROUTES[route](
            lambda pair, **options: index_of(*pair, **options),
            (tensor(x, dtype), tensor(keys, dtype)),
            axis=axis,
            **options,
        )
        assert_same_bits(actual, np.array(places, idx.dtype).reshape(asked.shape))

    for_all(route, check)


def test_many_ids_agree_with_numpy(run):
    random = np.random.default_rng(strategies.SEED)
    pool = random.integers(-(2**63), 2**63, 30_000)
    x, keys = random.choice(pool, 100_000), random.choice(pool, 20_000)
    places = run(index_of, x, keys=keys).numpy()
    firsts = dict(zip(keys[::-1].tolist(), range(len(keys) - 1, -1, -1)))
    assert places.tolist() == [firsts.get(key, -1) for key in x.tolist()]
    assert_same_bits(run(isin, x, keys=keys), np.isin(x, keys))


@pytest.mark.parametrize(("axis", "shape"), [(None, [5, 3]), (0, [5]), (-1, [3])])
def test_static_shapes(axis, shape):
    traced = tf.function(lambda x, keys: index_of(x, keys, axis))
    specs = tf.TensorSpec([5, 3]), tf.TensorSpec([None, None])
    assert traced.get_concrete_function(*specs).output_shapes.as_list() == shape


@pytest.mark.parametrize(
    ("keys", "axis", "message"),
    [
        ([[1, 2, 3]], 0, r"keys must have x's shape but for the axis.*\(1, 3\)"),
        ([1, 2], 0, "keys must have x's shape"),
        ([[1, 2]], 2, r"axis must be in \[-2, 2\)"),
    ],
)
def test_wrong_shapes(run_or_lower, keys, axis, message):
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError), match=message):
        run_or_lower(index_of, [[1, 2]], keys=keys, axis=axis)


def test_two_dtypes():
    with pytest.raises(TypeError, match=r"keys must have x's dtype, int32.*float32"):
        isin([1], [1.0])
