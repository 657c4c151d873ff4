"""Cases in which XLA learns a length at run time. The property tests draw more."""

import numpy as np
import pytest
import tensorflow as tf
from reference import assert_same_bits
from routes import ROUTES, xla

import tf_unique

mask = tf.boolean_mask
pytestmark = pytest.mark.xla


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_masked_dimension_of_one_between_two_others(device, backend, axis):
    def y_of(pair):
        x, keep = pair
        kept = tf.size(tf.where(keep))
        return tf_unique.unique_v2(x[:, : kept - 1, :kept], axis).y

    x = np.int32([[[4, 5, 9]], [[6, 7, 9]]])
    assert_same_bits(xla(y_of, (x, [True, True, False])), x[:, :, :2])


def test_a_masked_dimension_of_one_within_the_slices(device, backend):
    def calls(pair):
        x = mask(*pair, axis=1)
        return tf_unique.unique_v2(x, 0).y, tf_unique.unique_reduce(
            x, x, axis=0
        ).reduced

    y, sums = xla(calls, ([[3], [1], [3]], [True]))
    assert (y.numpy().tolist(), sums.numpy().tolist()) == ([[3], [1]], [[6], [1]])


def test_one_slice_between_other_dimensions(device, backend):
    assert_same_bits(
        xla(tf_unique.unique_v2, tf.ones([2, 1, 2]), axis=1).y, np.ones([2, 1, 2], "f")
    )


def test_masked_keys_with_data_that_is_not(device, backend):
    def sums(x):
        return tf_unique.unique_reduce(mask(x, x > 1), tf.ones([3, 2])).reduced

    with pytest.raises(
        tf.errors.OpError, match=r"data.must.have.the.leading.dimensions"
    ):
        xla(sums, [1, 2, 2]).numpy()


OF_TWO_LENGTHS = {
    "reduce": lambda a, b: tf_unique.unique_reduce(a, b).reduced,
    "records": lambda a, b: tf_unique.unique({"a": a, "b": b}).idx,
    "duplicated": lambda a, b: tf_unique.duplicated({"a": a, "b": b}),
    "index_of": lambda a, b: tf_unique.index_of(a[None], b[None], axis=0),
    "index_of records": lambda a, b: tf_unique.index_of(
        {"a": a, "b": b}, {"a": [2], "b": [2]}
    ),
}
each_call = pytest.mark.parametrize("name", OF_TWO_LENGTHS)


@each_call
@pytest.mark.parametrize("is_traced_first", [False, True])
def test_two_masks_that_differ_fail_at_run_time(device, name, is_traced_first):
    inner = tf.function(OF_TWO_LENGTHS[name], [tf.TensorSpec([None], tf.int32)] * 2)
    if is_traced_first:
        inner([1], [1])

    def call(x):
        return inner(mask(x, x > 1), mask(x, x > 0))

    compiled = tf.function(call, jit_compile=True)
    x = tf.constant([2, 0, 3, 2])
    assert_same_bits(compiled(x), OF_TWO_LENGTHS[name](x[x > 1], x[x > 0]))
    with pytest.raises(
        tf.errors.OpError, match=r"lengths differ|[Ss]hapes|[Dd]imension"
    ):
        compiled(tf.constant([2, 1, 3, 2])).numpy()


@each_call
def test_stock_ops_refuse_two_masks_while_compiling(device, name):
    def call(x):
        return OF_TWO_LENGTHS[name](mask(x, x > 1), mask(x, x > 0))

    with (
        tf_unique.portable(),
        pytest.raises(tf.errors.OpError, match=r"apply.one.mask"),
    ):
        xla(call, [2, 2, 2])


@each_call
@pytest.mark.parametrize(
    "pair_of",
    [
        lambda x: (mask(x, x > 1), mask(x + 1, x > 1)),
        lambda x: (x[x > 1], 2 * x[x > 1] + 1),
        lambda x: (x[x > 1], tf.ones([tf.shape(x[x > 1])[0]], tf.int32)),
        lambda x: (x[: x[0]], (x + 1)[: x[0]]),
        lambda x: tf_unique.unique_with_counts(x)[::2],
        lambda x: (x[x > 1], tf_unique.unique(x[x > 1]).idx),
    ],
    ids=["mask", "arithmetic", "shape", "slice", "results", "idx"],
)
def test_stock_ops_compile_what_has_one_length(device, name, pair_of):
    def call(x):
        return OF_TWO_LENGTHS[name](*pair_of(x))

    x = tf.constant([2, 0, 3, 2])
    assert_same_bits(ROUTES["portable xla"](call, x), call(x))


def test_one_key_masked_to_none_with_data_masked_twice(device):
    """The second mask loses the first one's length. On stock ops, XLA refuses it."""

    def reduce(inputs):
        x, data, rows, columns = inputs
        return tf_unique.unique_reduce(
            mask(x, rows), mask(mask(data, rows), columns, axis=1)
        )

    results = xla(reduce, ([7], [[1.0, 2.0, 3.0]], [False], [True, False, True]))
    assert [result.shape for result in results] == [[0], [0], [0], [0, 2]]


def test_masked_rows_with_a_size_of_zero(device):
    results = xla(
        lambda pair: tf_unique.unique_per_row(mask(*pair), size=0),
        ([[1, 1, 2], [3, 3, 3]], [True, False]),
    )
    assert [result.shape for result in results] == [[1, 0], [1, 3], [1, 0]]


def test_an_axis_that_a_mask_leaves_empty(device, backend):
    y = xla(lambda x: tf_unique.unique_v2(x, mask([0], [False])).y, [4, 4, 5])
    assert y.numpy().tolist() == [4, 5]


def test_constant_keys(device, backend):
    """Tracing can work their lengths out, and XLA still has only the bounds."""

    def gradient(data):
        with tf.GradientTape() as tape:
            tape.watch(data)
            reduced = tf_unique.unique_reduce([4, 4, 5], data, "last").reduced
        return reduced, tape.gradient(reduced, data)

    assert_same_bits(
        xla(gradient, [1.0, 2, 3]), (np.float32([2, 3]), np.float32([0, 1, 1]))
    )


def test_known_lengths_stay_known_to_the_compiler(device, backend):
    """tf.linspace takes only a constant."""
    compiled = tf.function(
        lambda x: tf.linspace(0.0, 1.0, tf.shape(tf_unique.unique_v2(x, 1).y)[0]),
        [tf.TensorSpec([None, None])],
        jit_compile=True,
    )
    assert compiled(tf.ones([3, 2])).numpy().tolist() == [0, 0.5, 1]


@pytest.mark.parametrize("is_masked", [False, True])
@pytest.mark.parametrize("reduction", ["max", "mean", "last", None])
def test_a_tape_outside_a_compiled_or_saved_trace(
    device, backend, tmp_path, caplog, reduction, is_masked
):
    """Its forward pass returns more tensors. XLA corrupts one that comes twice."""

    def call(x):
        x = mask(x, x > 0) if is_masked else x
        if reduction is None:
            return tuple(tf_unique.unique_all(x))
        return tuple(tf_unique.unique_reduce(x, x, reduction))[::-1]

    def with_gradient(function):
        x = tf.Variable([4.0, 5.0, -1.0, 4.0])
        with tf.GradientTape() as tape:
            outputs = function(x)
            loss = tf.gather(outputs[0], [1, 0, 1]) * [2.0, 3.0, 4.0]
        return *outputs, tf.convert_to_tensor(tape.gradient(loss, x))

    module = tf.Module()
    module.run = tf.function(call, [tf.TensorSpec([None])], jit_compile=True)
    tf.saved_model.save(module, tmp_path)
    for model in (module, tf.saved_model.load(tmp_path)):
        assert_same_bits(with_gradient(model.run), with_gradient(call))
    assert "unsaved custom gradients" not in caplog.text


def gradient_of(function):
    def gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            squares = function(x) ** 2
        return tf.convert_to_tensor(tape.gradient(squares, x))

    return gradient


TRACED_FIRST = {
    "duplicated": lambda x: tf_unique.duplicated(x, keep="last"),
    "records": lambda x: tf_unique.unique_all({"a": x, "b": x[:, 0]}, sorted=True),
    "index_of": lambda x: tf_unique.index_of(x + 1, x),
    "index_of slices": lambda x: tf_unique.index_of(x, x * x, 0),
    "gradient": gradient_of(lambda x: tf_unique.unique_v2(x).y),
    "gradient of slices": gradient_of(lambda x: tf_unique.unique_v2(x, 1).y),
    "gradient of max": gradient_of(lambda x: tf_unique.unique_reduce(x, x, "max")[3]),
}


@pytest.mark.parametrize("name", TRACED_FIRST)
@pytest.mark.parametrize("axis", [0, 1])
def test_a_function_first_traced_outside_xla(device, name, axis):
    x = tf.constant([[1.0, 2, 1, 3], [9, 9, 9, 9], [2, 2, 4, 1], [1, 2, 1, 3]])
    keep = [True, False, True, True]
    spec = tf.TensorSpec([4, None] if axis else [None, 4])
    inner = tf.function(TRACED_FIRST[name], [spec], autograph=False)
    expected = inner(mask(x, keep, axis))
    assert_same_bits(xla(lambda pair: inner(mask(*pair, axis)), (x, keep)), expected)
