"""unique_reduce and sum_duplicates: values, gradients, structures and errors."""

import collections

import numpy as np
import pytest
import reference
import strategies
import tensorflow as tf
from drawing import dtypes_of, for_all, tensor
from hypothesis import strategies as st
from processes import run_python
from reference import assert_same_bits
from routes import ROUTES

import tf_unique
from tf_unique import sum_duplicates, unique_reduce

INEXACT = strategies.FLOATS + strategies.COMPLEX
TAKES = {
    "sum": strategies.INTEGERS + INEXACT,
    "mean": INEXACT,
    "min": strategies.INTEGERS + strategies.FLOATS,
    "max": strategies.INTEGERS + strategies.FLOATS,
    "first": strategies.ALL,
    "last": strategies.ALL,
}
GRADIENT_ROUTES = [
    "eager",
    "graph",
    "shapeless",
    "portable eager",
    "xla",
    "portable xla",
]


def summable(draw, dtype, shape):
    """Sums of these are exact in float32, in any order."""
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    parts = random.integers(-64, 64, (2, *shape)) / 8
    parts[random.random(parts.shape) < draw(st.sampled_from([0, 0.02]))] = draw(
        st.sampled_from([np.inf, -np.inf, np.nan])
    )
    numbers = np.array(parts[0], complex if dtype.is_complex else float)
    if dtype.is_complex:
        numbers.imag = parts[1]
    return numbers.astype(dtype.as_numpy_dtype)


def assert_reduced(actual, data, idx, groups, reduction):
    with np.errstate(invalid="ignore"):
        expected = reference.reduce(data, idx, groups, reduction)
    if expected.dtype == data.dtype:
        return assert_same_bits(actual, expected)
    assert (actual.dtype, actual.shape) == (data.dtype, expected.shape)
    digits = {"bfloat16": 8, "float16": 11, "float32": 23}
    rounding = 2.0 ** -digits.get(actual.dtype.real_dtype.name, 52)
    for part in (np.real, np.imag):
        np.testing.assert_allclose(
            part(np.array(actual, complex)), part(expected).astype(float), rounding
        )


@pytest.mark.parametrize("route", ROUTES)
def test_every_reduction_dtype_and_option(device, route):
    def check(drawn):
        draw = drawn.draw
        shape, axis = drawn.shape_and_axis()
        options = {**drawn.options, **drawn.size_and_fill(), "axis": axis}
        reduction = draw(st.sampled_from(list(TAKES)))
        kinds = [kind for kind in TAKES[reduction] if kind in dtypes_of(route)]
        kind = draw(st.sampled_from(kinds))
        row = draw(st.sampled_from([(), (), (3,), (21,), (2, 2), (0,), (1,)]))
        call = drawn.prepare(
            lambda pair, **options: unique_reduce(*pair, reduction, **options),
            tied=[(i, i) for i in range(len(shape))]
            if axis is None
            else [(axis % len(shape), 0)],
            **options,
        )
        for x in drawn.arrays(shape):
            y, _, idx, count = reference.unique_all(x, **options)
            if reduction in ("sum", "mean") and kind in INEXACT:
                data = summable(draw, kind, idx.shape + row)
            else:
                data = drawn.array(kind, idx.shape + row)
            *groups, reduced = call((tensor(x, drawn.dtype), tensor(data, kind)))
            assert_same_bits(tuple(groups), (y, idx, count))
            assert_reduced(reduced, data, idx, len(count), reduction)

    for_all(route, check)


@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16], ids=str)
def test_16_bit_floats_add_up_in_float32_and_round_once(device, dtype):
    every = np.arange(2**16, dtype=np.uint16).view(dtype.as_numpy_dtype)
    data = np.stack([every, np.random.default_rng(0).permutation(every)])
    with np.errstate(all="ignore"):
        sums = data.astype(np.float32).sum(0)
        expected = np.stack([sums, sums / 2]).astype(every.dtype)
    actual = unique_reduce([0, 0], (data, data), ("sum", "mean")).reduced
    np.testing.assert_array_equal(
        np.concatenate(actual).astype(np.float32), expected.astype(np.float32)
    )
    ones = tf.ones([70_000], dtype)
    assert float(unique_reduce(ones, ones, "mean").reduced[0]) == 1


@pytest.mark.parametrize("route", ["eager", "portable eager", "xla", "portable xla"])
def test_extremes_of_zeros_subnormals_and_nans(device, route):
    data = np.float32([[0.0, 1e-40, 1, -np.inf], [-0.0, 2e-40, -np.nan, -np.inf]])
    low, high = ROUTES[route](
        lambda data: unique_reduce([5, 5], (data, data), ("min", "max")).reduced, data
    )
    assert_same_bits(low, np.float32([[-0.0, 1e-40, np.nan, -np.inf]]))
    assert_same_bits(high, np.float32([[0.0, 2e-40, np.nan, -np.inf]]))


@pytest.mark.slow
def test_a_float_sum_has_the_same_bits_on_any_threads():
    code = """
        import hashlib, sys, numpy as np, tensorflow as tf, tf_unique
        tf.config.threading.set_intra_op_parallelism_threads(int(sys.argv[1]))
        random, digest = np.random.default_rng(0), hashlib.sha256()
        cases = [(9, 1, 1), (10**5, 1, 1e-39), (10**5, 12, 1), (1_500_000, 1, 1)]
        for groups, columns, scale in cases:
            keys = max(300_000, 3 * groups)
            x = random.integers(groups, size=keys) * random.integers(2, size=keys)
            data = np.float32(scale * random.normal(size=[len(x), columns]))
            reduced = tf_unique.unique_reduce(x, data).reduced.numpy()
            assert reduced.view(np.int32).all()
            digest.update(reduced.tobytes())
        print("digest", digest.hexdigest())
    """
    assert len({run_python(code, n).split("digest ")[1][:64] for n in (1, 2, 7)}) == 1


@pytest.mark.parametrize("route", GRADIENT_ROUTES)
@pytest.mark.parametrize(
    ("reduction", "size", "expected"),
    [
        ("sum", None, [6, 10, 6, 6]),
        ("sum", 1, [6, 0, 6, 6]),
        ("mean", None, [2, 10, 2, 2]),
        ("mean", 3, [2, 10, 2, 2]),
        ("min", 3, [0, 10, 6, 0]),
        ("max", None, [3, 10, 0, 3]),
        ("max", 1, [3, 0, 0, 3]),
        ("first", 3, [6, 10, 0, 0]),
        ("last", None, [0, 10, 0, 6]),
        ("last", 1, [0, 0, 0, 6]),
    ],
)
def test_gradients(device, route, reduction, size, expected):
    def gradient(pair):
        x, data = pair
        with tf.GradientTape() as tape:
            tape.watch(data)
            reduced = unique_reduce(x, data, reduction, size=size).reduced
            weights = tf.gather([6.0, 10.0, 99.0], tf.range(tf.shape(reduced)[0]))
            loss = reduced * weights[:, None]
        return tape.gradient(loss, data)

    data = np.float32([4, 0, 1, 4]).reshape(2, 2, 1).repeat(2, 2)
    actual = ROUTES[route](gradient, (tf.constant([[7, 5], [7, 7]]), tf.constant(data)))
    assert_same_bits(actual, np.float32(expected).reshape(2, 2, 1).repeat(2, 2))


@pytest.mark.parametrize("route", ["eager", "portable eager"])
@pytest.mark.parametrize("reduction", TAKES)
def test_gradients_of_two_orders_match_differences(route, reduction):
    def loss(data):
        reduced = unique_reduce([3, 1, 3, 3, 2], data, reduction, size=2).reduced
        return tf.gather(reduced, [1, 0, 0]) ** 3  # Its gradient is IndexedSlices.

    def slope(data):
        with tf.GradientTape() as tape:
            tape.watch(data)
            value = loss(data)
        return tape.gradient(value, data)

    def compare(data):
        for function in (loss, slope):
            exact, estimate = tf.test.compute_gradient(function, [data])
            np.testing.assert_allclose(exact[0], estimate[0], atol=1e-4)

    ROUTES[route](compare, tf.constant(np.random.default_rng(0).normal(size=[5, 2])))


def test_the_gradient_of_a_mean_over_more_keys_than_float16_can_count(run_or_lower):
    def gradient(data):
        with tf.GradientTape() as tape:
            tape.watch(data)
            loss = 1024 * unique_reduce(tf.zeros([2**17]), data, "mean").reduced
        return tape.gradient(loss, data)

    assert set(run_or_lower(gradient, tf.ones([2**17], tf.float16)).numpy()) == {2**-7}


@pytest.mark.parametrize(
    "route",
    ["eager", "graph", "portable eager", "portable graph", "xla", "portable xla"],
)
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_zeros_and_subnormals_do_not_tie(device, route, dtype):
    def gradients(data):
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(data)
            results = unique_reduce([0, 0], (data, data), ("max", "min")).reduced
        return [tape.gradient(result, data) for result in results]

    tiny = np.finfo(dtype).smallest_subnormal
    data = np.array(
        [[0, tiny, -0.0, tiny, np.nan], [tiny, 2 * tiny, 0, tiny, 1]], dtype
    )
    of_max, of_min = (
        t.numpy().tolist() for t in ROUTES[route](gradients, tf.constant(data))
    )
    assert of_max == [[0, 0, 0, 0.5, 0], [1, 1, 1, 0.5, 0]]
    assert of_min == [[1, 1, 1, 0.5, 0], [0, 0, 0, 0.5, 0]]


@pytest.mark.parametrize("route", ["graph", "portable graph", "xla", "portable xla"])
@pytest.mark.parametrize("dtype", [tf.float32, tf.bfloat16], ids=str)
def test_forward_mode_in_a_graph(device, route, dtype):
    def slopes(pair):
        with tf.autodiff.ForwardAccumulator(*pair) as accumulator:
            high, last = unique_reduce([0, 0], (pair[0],) * 2, ("max", "last")).reduced
            y = unique_reduce(pair[0], [0, 0]).y
        return tf.concat(accumulator.jvp([high, last, y]), 0)

    pair = tf.constant([5, 4], dtype), tf.constant([1, 10], dtype)
    assert ROUTES[route](slopes, pair).numpy().tolist() == [1, 10, 1, 10]


@pytest.mark.parametrize("route", ["eager", "xla", "portable graph", "portable xla"])
@pytest.mark.parametrize(
    ("large", "small", "columns"),
    [(2 * 10**6, 0, 1), (3 * 10**5, 10**5, 3), (5000, 50, 600)],
)
def test_the_sum_of_a_large_group_does_not_drift(device, route, large, small, columns):
    if route == "portable xla" and tf.__version__.startswith("2.16."):
        pytest.skip("Its own tf.unique takes quadratic time under XLA")
    x = np.random.default_rng(0).permutation(
        np.r_[np.zeros(large, int), np.arange(small) + 1]
    )
    data = np.full([len(x), columns], 100.1, np.float32)
    means = ROUTES[route](lambda pair: unique_reduce(*pair, "mean").reduced, (x, data))
    np.testing.assert_allclose(means, data[0, 0], rtol=1e-4)


@pytest.mark.parametrize("route", ["eager", "portable eager"])
@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
@pytest.mark.parametrize(("groups", "size"), [(2, None), (256, None), (3900, 3000)])
def test_sums_of_members_that_come_at_a_stride(device, route, dtype, groups, size):
    x = np.arange(2 * 10**6) % groups
    data = (0.1 + x).astype(dtype)
    sums = ROUTES[route](
        lambda pair: unique_reduce(*pair, size=size).reduced, (x, data)
    )
    np.testing.assert_allclose(sums, np.bincount(x, data.real)[:size], rtol=1e-4)


def test_the_gradient_of_large_groups_on_stock_ops(device):
    x, data = np.arange(3000) // 1400, tf.Variable(tf.ones([3000]))
    with tf_unique.portable(), tf.GradientTape() as tape:
        loss = unique_reduce(x, data).reduced * [1.0, 2.0, 3.0]
    assert_same_bits(tape.gradient(loss, data), np.float32(x + 1))


def test_ragged_data_with_dense_keys():
    with pytest.raises(TypeError, match=r"data\[0\] must be dense, as idx is"):
        unique_reduce([7, 7], (tf.ragged.constant([[1], []]),))


def test_structures(run_or_lower):
    Pair = collections.namedtuple("Pair", "low high")
    data = {"range": Pair([1, 2, 3], [1, 2, 3]), "rest": ([1, 2, 3], ([4, 5, 6],))}
    reduction = {"rest": "sum", "range": ["min", "max"]}
    result = run_or_lower(unique_reduce, [7, 5, 7], data=data, reduction=reduction)
    assert isinstance(result.reduced["range"], Pair)
    assert tf.nest.map_structure(lambda t: t.numpy().tolist(), result.reduced) == {
        "range": ([1, 2], [3, 2]),
        "rest": ([4, 2], ([10, 5],)),
    }


def test_static_shapes():
    traced = tf.function(lambda x, data: unique_reduce(x, data, size=4).reduced)
    specs = tf.TensorSpec([None, 5]), tf.TensorSpec([None, None, 3, None])
    assert traced.get_concrete_function(*specs).output_shapes.as_list() == [4, 3, None]


@pytest.mark.parametrize(
    ("data", "reduction", "error", "message"),
    [
        ([1, 2], "product", ValueError, "reduction must be one of 'sum'.*'product'"),
        ([1, 2], ("sum",), ValueError, r"reduction must be one of.*\('sum',\)"),
        ([1, 2], "mean", TypeError, "data must hold floats or.*'mean'.*int32"),
        ([1j, 2], "max", TypeError, "data must hold real numbers.*complex128"),
        ({"a": ["x", "y"]}, "sum", TypeError, r"data\['a'\] must hold numbers.*string"),
        ([True, False], "min", TypeError, "data must hold real numbers.*bool"),
        (([1, 2], [1, 2]), ("sum",), ValueError, "have the structure of data"),
        ({"a": [1, 2]}, {"b": "sum"}, ValueError, "have the structure of data"),
        ({0: [1, 2]}, ("sum",), ValueError, "have the structure of data"),
        (None, "sum", ValueError, "data must convert to a tensor"),
    ],
)
def test_wrong_arguments(run_or_lower, data, reduction, error, message):
    with pytest.raises(error, match=message):
        run_or_lower(unique_reduce, [7, 7], data=data, reduction=reduction)


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("shape", [(), (6,), (3, 2), (2, 4, 1)])
def test_wrong_leading_dimensions(device, route, shape):
    errors = (ValueError, tf.errors.InvalidArgumentError)
    with pytest.raises(
        errors, match=r"data.must.have.the.leading.dimensions|[Rr]eshape"
    ):
        ROUTES[route](
            lambda pair: unique_reduce(*pair), (tf.ones([2, 3]), tf.ones(shape))
        )


@pytest.mark.xla
def test_xla_with_lengths_that_it_learns_at_run_time(device):
    def masked(pair):
        x, data = pair
        with tf.GradientTape() as tape:
            tape.watch(data)
            kept = tf.boolean_mask(x, x > 0), tf.boolean_mask(data, x > 0)
            sums, highs = unique_reduce(kept[0], (kept[1],) * 2, ("sum", "max")).reduced
        return sums, highs, tape.gradient(sums, data)

    pair = tf.constant([0, 7, 5, 0, 7]), tf.constant([[9.0], [1], [-2], [9], [4]])
    assert_same_bits(
        ROUTES["xla"](masked, pair),
        (
            np.float32([[5], [-2]]),
            np.float32([[4], [-2]]),
            np.float32([[0, 1, 1, 0, 1]]).T,
        ),
    )


def test_sum_duplicates_of_a_sparse_tensor(run_or_lower):
    def merge(values):
        with tf.GradientTape() as tape:
            tape.watch(values)
            sparse = tf.SparseTensor([[1, 0], [0, 2], [1, 0], [0, 1]], values, [2, 3])
            merged = sum_duplicates(sparse)
            loss = merged.values * [1.0, 2.0, 3.0]
        assert merged.shape == [2, 3]
        return merged, tape.gradient(loss, values)

    merged, gradient = run_or_lower(merge, tf.constant([1.0, 2.0, 4.0, 8.0]))
    assert merged.indices.numpy().tolist() == [[0, 1], [0, 2], [1, 0]]
    assert merged.values.numpy().tolist() == [8, 2, 5]
    assert gradient.numpy().tolist() == [3, 2, 3, 1]


@pytest.mark.parametrize("route", ["eager", "graph", "xla", "portable xla"])
def test_sum_duplicates_of_an_embedding_gradient(device, route):
    def merge(ids):
        table = tf.ones([5, 2])
        with tf.GradientTape() as tape:
            tape.watch(table)
            rows = tf.gather(table, ids)
        merged = sum_duplicates(tape.gradient(rows, table))
        return merged.indices, merged.values, merged.dense_shape

    actual = ROUTES[route](merge, tf.constant([[4, 1], [4, 4]]))
    assert [t.numpy().tolist() for t in actual] == [[4, 1], [[3, 3], [1, 1]], [5, 2]]


def test_sum_duplicates_refuses_a_dense_tensor():
    with pytest.raises(TypeError, match=r"sparse must be an IndexedSlices or.*list"):
        sum_duplicates([1, 1])
