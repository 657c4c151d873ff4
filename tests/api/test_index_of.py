"""index_of and isin."""

import numpy as np
import pytest
import reference
import strategies
import tensorflow as tf
from drawing import dtypes_of, for_all, tensor
from hypothesis import strategies as st
from reference import assert_same_bits
from routes import ROUTES

from tf_unique import index_of, isin, unique


@pytest.mark.parametrize("route", ROUTES)
def test_index_of(device, route):
    def check(drawn):
        dtype, options = drawn.dtype, drawn.options
        del options["sorted"]
        shape, axis = drawn.shape_and_axis()
        shape = shape or (1,)
        split = drawn.draw(st.integers(0, shape[axis or 0]))
        others = [] if axis is None else {*range(len(shape))} - {axis % len(shape)}
        call = drawn.prepare(
            lambda pair, **options: index_of(*pair, **options),
            tied=[(i, i) for i in others],
            axis=axis,
            **options,
        )
        for both in drawn.arrays(shape):
            keys, x = np.split(both, [split], axis or 0)
            _, _, idx, _ = reference.unique_all(both, axis, **options)
            known, asked = np.split(idx, [split])
            known = known.ravel().tolist()
            places = [known.index(id) if id in known else -1 for id in asked.ravel()]
            actual = call((tensor(x, dtype), tensor(keys, dtype)))
            assert_same_bits(actual, np.array(places, idx.dtype).reshape(asked.shape))

    for_all(route, check)


@pytest.mark.parametrize("route", ROUTES)
def test_x_with_more_leading_dimensions(device, route):
    def check(drawn):
        sizes, draw = st.sampled_from([3, 1, 0, 4]), drawn.draw
        leading = draw(st.lists(sizes, min_size=2, max_size=3))
        row, known = draw(st.sampled_from([(), (2,), (1, 2)])), draw(sizes)
        if route == "portable xla with masks":  # It can follow only three masks.
            leading, row = leading[:2], row[-1:]
        equal_nan = drawn.options["equal_nan"]
        call = drawn.prepare(
            lambda pair: index_of(*pair, 0, equal_nan=equal_nan),
            tied=[(len(leading) + i, 1 + i) for i in range(len(row))],
        )
        for both in drawn.arrays((known + np.prod(leading), *row)):
            _, first, idx, _ = reference.unique_all(both, 0, equal_nan=equal_nan)
            places = np.where(first < known, first, -1)[idx[known:]]
            pair = both[known:].reshape(*leading, *row), both[:known]
            actual = call(tuple(tensor(side, drawn.dtype) for side in pair))
            assert_same_bits(actual, places.reshape(leading))

    for_all(route, check, share=0.5)


@pytest.mark.parametrize("route", ["eager", "graph", "portable graph", "xla"])
def test_records_with_more_leading_dimensions(device, route):
    keys = {"a": [7, 5], "b": [[1.0], [2.0]]}
    x = np.int32([[5, 7, 7]]), np.float32([[[2], [2], [1]]])
    found = ROUTES[route](lambda pair: index_of(dict(zip("ab", pair)), keys), x)
    assert found.numpy().tolist() == [[1, -1, 0]]


@pytest.mark.xla
def test_xla_compiles_a_lookup_of_slices_that_was_traced_outside_it(device):
    spec = tf.TensorSpec([None, 2], tf.int32)
    traced = tf.function(lambda x: index_of(x, x[1:], 0)).get_concrete_function(spec)
    x = tf.constant([[1, 2], [3, 4], [1, 2]])
    for call in (traced, tf.function(traced, jit_compile=True)):
        assert call(x).numpy().tolist() == [1, 0, 1]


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
        ([[[1, 2]]], 0, "keys must have x's shape"),
        ([[1, 2]], 2, r"axis must be in \[-2, 2\)"),
    ],
)
def test_wrong_shapes(run_or_lower, keys, axis, message):
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError), match=message):
        run_or_lower(index_of, [[1, 2]], keys=keys, axis=axis)


def test_two_dtypes():
    with pytest.raises(TypeError, match=r"keys must have x's dtype, int32.*float32"):
        isin(tf.constant([1]), tf.constant([1.0]))


@pytest.mark.parametrize(
    ("x", "keys", "expected"),
    [
        (np.int64([5, 102]), [0, 102], [False, True]),
        (np.int64([5, 102]), [], [False, False]),
        (np.int64([5, 102]), 5, [True, False]),
        (np.int64([5, 102]), range(100), [True, False]),
        (np.uint64([2**64 - 1, 1]), [2**64 - 1, 0], [True, False]),
        (np.float64([0.1, 1e-320]), [0.1, 0], [True, False]),
        (np.array([b"a"], object), [], [False]),
        ([5, 102], np.uint8([102]), [False, True]),
        ([0.5, 1.0], [1], [False, True]),
    ],
)
def test_python_values_take_the_other_dtype(run_or_lower, x, keys, expected):
    assert run_or_lower(lambda _: isin(x, keys), 0).numpy().tolist() == expected


@pytest.mark.parametrize(
    ("x", "keys", "error", "message"),
    [
        ([1], [1.0], TypeError, r"keys must fit the dtype of x, int32.*\[1\.0\]"),
        ([0], [2**32], ValueError, "keys must fit the dtype of x, int32"),
        (np.uint8([44]), [300], ValueError, "keys must fit the dtype of x, uint8"),
        ([-1], np.uint64([0]), ValueError, "x must fit the dtype of keys, uint64"),
        (np.float16([np.inf]), [1e6], ValueError, "keys must fit"),
        (np.int64([1]), ["1"], TypeError, "keys must fit"),
        (np.int64([1]), [[1], [2, 3]], TypeError, "keys must fit"),
    ],
)
def test_python_values_that_do_not_fit(x, keys, error, message):
    with pytest.raises(error, match=message):
        isin(x, keys)


@pytest.mark.parametrize("dtype", dtypes_of("xla"), ids=lambda dtype: dtype.name)
@pytest.mark.xla
def test_xla_looks_among_the_results_of_a_unique(device, dtype):
    x, keys = (np.array(a).astype(dtype.as_numpy_dtype) for a in ([8, 0, 3], [3, 3, 8]))
    found = ROUTES["xla"](lambda pair: isin(pair[0], unique(pair[1]).y), (x, keys))
    assert found.numpy().tolist() == [True, False, True]


def test_columns_of_unknown_rank_take_leading_dimensions():
    spec = {"at": tf.TensorSpec(None, tf.int32)}
    find = tf.function(lambda x, keys: index_of(x, keys, 0), [spec, spec])
    found = find({"at": [[[1, 2], [9, 9]], [[3, 4], [1, 2]]]}, {"at": [[3, 4], [1, 2]]})
    assert found.numpy().tolist() == [[1, -1], [0, 1]]


def test_ragged_rows_of_other_widths_are_absent(backend):
    x = tf.ragged.constant([[[1, 2]], []], ragged_rank=1)
    keys = tf.ragged.constant([[[1, 2, 3]], []], ragged_rank=1)
    assert index_of(x, keys, 0).numpy().tolist() == [-1, 1]
