"""Models convert to ONNX, and ONNX Runtime gives the reference's bits."""

import numpy as np
import pytest
import reference
import strategies
import tensorflow as tf
from drawing import for_all
from hypothesis import strategies as st
from processes import run_python
from reference import assert_same_bits

import tf_unique

pytestmark = pytest.mark.medium

# The version matrix leaves them out, as they do not install beside every TensorFlow.
tf2onnx = pytest.importorskip("tf2onnx")
onnxruntime = pytest.importorskip("onnxruntime")
pytest.importorskip("tf_unique.onnx")

DTYPES = [tf.bool, *strategies.INTEGERS, tf.float16, tf.float32, tf.float64, tf.string]
IDS = tf.TensorSpec([None], tf.int64, "x")


def convert(function, spec, **options):
    """Returns a call that runs in ONNX Runtime, and gives a tuple."""
    traced = tf.function(lambda x: tf.nest.flatten(function(x), True), [spec])
    model, _ = tf2onnx.convert.from_function(traced, [spec], **options)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return lambda x: tuple(session.run(None, {"x": x}))


def as_text(x):
    """ONNX's strings are Unicode. This keeps the equality and the order of bytes."""
    if x.dtype != object:
        return x
    return np.array([s.decode("latin-1") for s in x.flat], object).reshape(x.shape)


@pytest.mark.parametrize("dtype", DTYPES, ids=lambda dtype: dtype.name)
def test_drawn_calls(dtype):
    def check(drawn):
        shape, axis = drawn.shape_and_axis()
        options = {**drawn.options, **drawn.draw(strategies.sizes(dtype))}
        if dtype == tf.string and options.get("fill_value") is not None:
            options["fill_value"] = np.array(b"fill", object)
        known = drawn.draw(st.sampled_from([shape, [None] * len(shape)]))
        call = convert(
            lambda x: tf_unique.unique_all(x, axis, **options),
            tf.TensorSpec(known, dtype, "x"),
        )
        for x in drawn.arrays(shape):
            y, *numbers = reference.unique_all(x, axis, **options)
            assert_same_bits(call(as_text(x)), (as_text(y), *numbers))

    for_all("onnx", check, [dtype])


@pytest.mark.parametrize(
    "function",
    [
        tf_unique.unique,
        tf_unique.unique_with_counts,
        tf_unique.unique_v2,
        tf_unique.unique_with_counts_v2,
        tf_unique.unique_values,
        lambda x: tf.cond(tf.size(x) > 0, lambda: tf_unique.unique(x).y, lambda: x),
    ],
)
def test_other_functions(function):
    call = convert(function, tf.TensorSpec([None], tf.float32, "x"))
    x = np.float32([1, np.nan, 2, np.nan, -0.0, 1, 0, 1e-40])
    for keys in (x, x[:0]):
        assert_same_bits(call(keys), tuple(tf.nest.flatten(function(keys))))


@pytest.mark.parametrize(
    "dtype", [tf.bool, tf.uint16, tf.float16, tf.float64, tf.string]
)
def test_index_of_where_it_is_built_from_unique(dtype):
    def function(x):
        return tf_unique.index_of(x, x[2:]), tf_unique.isin(x, x[2:])

    x = np.array([0, 3, 5, 3]).astype(bytes if dtype == tf.string else dtype.name)
    x = x.astype(dtype.as_numpy_dtype)
    call = convert(function, tf.TensorSpec([None], dtype, "x"))
    assert_same_bits(call(as_text(x)), function(x))


def test_a_lookup_of_rows_in_a_nested_function():
    find = tf.function(lambda x: tf_unique.index_of(x, x[1:], 0))
    call = convert(find, tf.TensorSpec([3, 2], tf.float32, "x"))
    assert call(np.float32([[1, 2], [3, 4], [1, 2]]))[0].tolist() == [1, 0, 1]


def test_a_saved_model_with_an_axis(tmp_path):
    module = tf.Module()
    spec = tf.TensorSpec([None, None], tf.int32, "x")
    module.run = tf.function(lambda x: tf_unique.unique_v2(x, axis=1), [spec])
    tf.saved_model.save(module, tmp_path)
    code = "import tf_unique.onnx, tf2onnx.convert; tf2onnx.convert.main()"
    run_python(code, "--saved-model", tmp_path, "--output", tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    x = np.int32([[1, 0, 0], [1, 0, 0], [2, 0, 0]])
    y, idx = session.run(["y", "idx"], {"x": x})
    assert y.tolist() == [[1, 0], [1, 0], [2, 0]] and idx.tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    ("function", "right", "wrong"),
    [
        (tf_unique.unique, [[4, 4, 2]], [[1, 1], [1, 1]]),
        (lambda x: tf_unique.unique_v2(x, 1), [[4, 4], [2, 2]], [[1, 1]]),
        (lambda x: tf_unique.unique_v2(x, -2), [[4, 2], [4, 2]], [[1, 1]]),
    ],
)
def test_a_rank_that_is_known_only_at_run_time(function, right, wrong):
    spec = tf.TensorSpec([None, None], tf.int64, "x")
    call = convert(lambda x: function(tf.squeeze(x)), spec)
    right = np.int64(right)
    assert_same_bits(call(right), tuple(function(right.squeeze())))
    errors = onnxruntime.capi.onnxruntime_pybind11_state
    with pytest.raises((errors.Fail, errors.InvalidArgument, errors.RuntimeException)):
        call(np.int64(wrong))


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (tf_unique.unique_consecutive, "unique_consecutive"),
        (lambda x: tf_unique.unique_per_row(x[None]), "unique_per_row"),
        (lambda x: tf_unique.unique_reduce(x, x), "unique_reduce"),
        (tf_unique.unique_groups, "unique_groups"),
        (tf_unique.duplicated, "duplicated"),
        (lambda x: tf_unique.unique_all({"a": x, "b": x > 1}), "unique_records"),
        (lambda x: tf_unique.isin(x, x[1:]), "isin"),
        (lambda x: tf_unique.unique_v2(x[None], x[:1]), "axis that is not a constant"),
        (lambda x: tf_unique.unique(tf.cast(x, tf.bfloat16)), "bfloat16"),
        (lambda x: tf_unique.unique(tf.cast(x, tf.complex64)), "complex64"),
        (
            lambda x: tf.cond(
                x[0] > 0, lambda: tf_unique.unique_consecutive(x).y, lambda: x
            ),
            "unique_consecutive",
        ),
    ],
)
def test_the_rest_fails_while_converting(function, name):
    with pytest.raises(ValueError, match=f"Cannot convert to ONNX: .*{name}"):
        convert(function, IDS)


def test_a_vocabulary_fails_while_converting():
    vocabulary = tf_unique.Vocabulary(tf.int64)
    with pytest.raises(ValueError, match=r"Cannot convert to ONNX: .*Vocabulary"):
        convert(vocabulary.index_of, IDS)


def test_an_old_opset_fails_while_converting():
    with pytest.raises(ValueError, match="needs opset 14"):
        convert(tf_unique.unique, IDS, opset=13)
