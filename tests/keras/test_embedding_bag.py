"""EmbeddingBag gives what a gather and segment sums give, with their gradients."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from test_lookup_in_models import MOVES

import tf_unique
from tf_unique.layers import EmbeddingBag
from tf_unique.optimizers import Adagrad, LazyAdam, _by_rows

ROWS = 9
START = np.random.default_rng(0).normal(size=[ROWS, 3])


def bag_of(combiner="mean", **options):
    start = keras.initializers.Constant(START)
    return EmbeddingBag(ROWS, 3, combiner, embeddings_initializer=start, **options)


def reference(table, ids, weights, combiner, mask_zero):
    """Takes ragged ids and weights."""
    kept = ids != 0 if mask_zero else ids >= 0
    ids, weights = (tf.ragged.boolean_mask(x, kept) for x in (ids, weights))
    sums = tf.reduce_sum(tf.gather(table, ids) * weights[..., None], 1)
    sizes = tf.reduce_sum(weights ** (2 if combiner == "sqrtn" else 1), 1)[:, None]
    sizes += tf.cast(sizes == 0, sizes.dtype)
    return sums / {"sum": 1, "mean": sizes, "sqrtn": tf.sqrt(sizes)}[combiner]


def traced_and_then_compiled(function):
    def call(*x):
        concrete = tf.function(function).get_concrete_function(*x)
        return tf.function(lambda *x: concrete(*x), jit_compile=True)(*x)

    return call


def compiled(function):
    return tf.function(function, jit_compile=True)


ROUTES = {
    "eager": lambda function: function,
    "graph": tf.function,
    "portable": lambda function: tf_unique.portable()(tf.function(function)),
    "xla": compiled,
    "xla on stock ops": lambda function: tf_unique.portable()(compiled(function)),
    "compiled later": traced_and_then_compiled,
}
MARKS = {"portable": [pytest.mark.portable], "eager": [], "graph": []}
each_way = pytest.mark.parametrize(
    "way", [pytest.param(w, marks=MARKS.get(w, pytest.mark.xla)) for w in ROUTES]
)


@each_way
@pytest.mark.parametrize("form", ["dense", "ragged", "sparse"])
@given(
    data=st.data(),
    combiner=st.sampled_from(["sum", "mean", "sqrtn"]),
    flags=st.tuples(st.booleans(), st.booleans(), st.booleans()),
    dtype=st.sampled_from(["float32", "float64"]),
)
def test_drawn_bags(way, form, device, data, combiner, flags, dtype):
    mask_zero, has_weights, is_narrow = flags
    count, longest = data.draw(st.integers(1, 4)), data.draw(st.integers(1, 5))
    row = st.lists(
        st.integers(0, ROWS - 1), min_size=longest * (form == "dense"), max_size=longest
    )
    rows = [[1] * longest, *data.draw(st.lists(row, min_size=count, max_size=count))]
    ids = tf.ragged.constant(rows, tf.int32 if is_narrow else tf.int64)
    flat = tf.constant(1 + np.arange(len(ids.values)) % 3 * has_weights, dtype)
    layer = bag_of(combiner, mask_zero=mask_zero, dtype=dtype)
    layer.build(None)
    table, scales = layer.embeddings.value, np.arange(3.0 * len(rows)).reshape(-1, 3)
    given = {"dense": ids.to_tensor(), "ragged": ids, "sparse": ids.to_sparse()}[form]

    def with_gradients(pool):
        def call(ids, flat):
            with tf.GradientTape() as tape:
                tape.watch(flat)
                pooled = pool(ids, flat)
                total = tf.reduce_sum(pooled * scales)
            of_table, of_weights = tape.gradient(total, [table, flat])
            assert isinstance(of_table, tf.IndexedSlices)
            results = [pooled, tf.convert_to_tensor(of_table), of_weights]
            return results[: 2 + has_weights], of_table.indices

        return call

    def ours(ids, flat):
        weights = (
            tf.reshape(flat, ids.shape) if form == "dense" else ids.with_values(flat)
        )
        return layer(ids, weights if has_weights else None)

    actual, indices = ROUTES[way](with_gradients(ours))(given, flat)
    expected, _ = with_gradients(
        lambda ids, flat: reference(
            table, ids, ids.with_values(flat), combiner, mask_zero
        )
    )(ids, flat)
    for pair in zip(actual, expected):
        np.testing.assert_allclose(*pair, rtol=1e-4, atol=1e-4)
    used = {*ids.values.numpy()} - ({0} if mask_zero else set())
    assert sorted(indices.numpy()) == sorted(used)


@pytest.mark.parametrize("way", ["eager", "graph", "portable"])
def test_other_ranks_and_empty_input(way):
    layer = bag_of("sum")
    call = ROUTES[way](lambda *x: layer(*x))
    cube = tf.reshape(tf.range(8), [2, 2, 2])
    for ids in (cube[0, 0], cube, cube[:0], cube[..., :0], tf.cast(cube, tf.uint8)):
        np.testing.assert_allclose(call(ids), START[ids].sum(-2), rtol=1e-5)
    np.testing.assert_allclose(call(tf.sparse.from_dense(cube + 1)), call(cube + 1))
    nested = tf.ragged.constant([[[1, 2], []], []])
    pooled = call(nested, tf.cast(nested, tf.float32))
    assert pooled.row_lengths().numpy().tolist() == [2, 0]
    np.testing.assert_allclose(pooled.values, [START[1] + 2 * START[2], [0] * 3], 1e-5)


def test_the_masked_row_is_never_read():
    layer = bag_of(mask_zero=True)
    layer.build(None)
    layer.embeddings.value[0].assign([np.nan] * 3)
    np.testing.assert_allclose(layer(np.array([[0, 4]])), START[[4]], rtol=1e-6)


@pytest.mark.parametrize("way", ["eager", "graph", "portable"])
def test_bad_input_is_refused(way):
    layer = bag_of()
    call, ragged = ROUTES[way](lambda *x: layer(*x)), tf.ragged.constant([[1], [2, 3]])
    errors = (TypeError, ValueError, tf.errors.InvalidArgumentError)
    for inputs, message in [
        ([tf.constant([[ROWS]])], r"\[0, 9\)"),
        ([tf.constant([[-1]])], r"\[0, 9\)"),
        ([tf.ones([1, 1])], "ids must be integers"),
        ([tf.constant(1)], "a last dimension"),
        ([tf.ones([2, 3], tf.int32), tf.ones([3, 2])], "the form of ids"),
        ([ragged, tf.ones([2, 2])], "which are ragged, but are dense"),
        ([ragged, tf.ragged.constant([[1.0, 2], [3]])], "form.of.ids"),
        ([tf.SparseTensor([[1, 0], [0, 0]], [1, 2], [2, 1])], "row.major"),
    ]:
        with pytest.raises(errors, match=message):
            call(*inputs)
    with pytest.raises(ValueError, match="combiner must be"):
        bag_of("max")


IDS = np.random.default_rng(2).integers(ROWS, size=[30, 4])
TARGETS = np.float32(IDS.mean(1, keepdims=True) / ROWS)


def model_of(optimizer="sgd", is_bag=True, **options):
    start = keras.initializers.Constant(START)
    pooled = [
        keras.layers.Embedding(ROWS, 3, start, mask_zero=True),
        keras.layers.GlobalAveragePooling1D(),
    ]
    model = keras.Sequential(
        [
            keras.Input([4], dtype="int64"),
            *([bag_of(mask_zero=True)] if is_bag else pooled),
            keras.layers.Dense(1, kernel_initializer=keras.initializers.Constant(0.1)),
        ]
    )
    model.compile(optimizer, "mse", **options)
    return model


def fitted(model):
    model.fit(IDS, TARGETS, 6, shuffle=False, verbose=0)
    return model.get_weights()[0]


@pytest.mark.medium
@pytest.mark.parametrize("way", ["plain", "mirrored", "xla", "mixed"])
@pytest.mark.parametrize("kind", [LazyAdam, Adagrad, keras.optimizers.Adagrad])
def test_it_trains_as_an_embedding_with_pooling_does(kind, way, strategy, request):
    exact = Adagrad if kind is keras.optimizers.Adagrad else kind
    expected = fitted(model_of(exact(0.1), is_bag=False))
    if way == "mirrored" and kind is not exact:
        expected = fitted(model_of(keras.optimizers.SGD(0.1), is_bag=False))
        kind = keras.optimizers.SGD  # Its Adagrad squares each replica's part alone.
    if way == "mixed":
        keras.mixed_precision.set_global_policy("mixed_bfloat16")
        request.addfinalizer(lambda: keras.mixed_precision.set_global_policy("float32"))
    with (strategy if way == "mirrored" else tf.distribute.get_strategy()).scope():
        model = model_of(kind(0.1), jit_compile=way == "xla")
    tolerance = 2e-2 if way == "mixed" else 1e-4
    np.testing.assert_allclose(fitted(model), expected, atol=tolerance)


def test_the_optimizer_does_not_run_unique_again(monkeypatch):
    monkeypatch.delattr(_by_rows, "sum_duplicates")
    assert not np.allclose(fitted(model_of(Adagrad(0.1))), START)


def test_sums_have_the_same_bits_on_one_thread():
    ids = tf.constant(np.random.default_rng(0).zipf(1.2, [4000, 20]) % 5000)
    layer = EmbeddingBag(5000, 16)
    layer.build(None)

    def step(ids):
        with tf.GradientTape() as tape:
            total = tf.reduce_sum((pooled := layer(ids)) ** 2)
        return pooled, tape.gradient(total, layer.embeddings.value).values

    options = tf.data.Options()
    options.threading.max_intra_op_parallelism = 1
    (alone,) = tf.data.Dataset.from_tensors(ids).map(step).with_options(options)
    assert all(map(np.array_equal, alone, step(ids)))


@pytest.mark.medium
def test_each_kind_of_file(tmp_path):
    def fresh():
        return model_of()

    fresh.dtype, model = "int64", model_of()
    fitted(model)
    for name, move in MOVES.items():
        if name != "saved model":
            (tmp_path / name).mkdir()
            np.testing.assert_allclose(
                move(model, fresh, tmp_path / name)(IDS), model(IDS)
            )
    plain = model_of(is_bag=False)
    plain.set_weights(model.get_weights())
    np.testing.assert_allclose(plain(IDS), model(IDS), atol=1e-6)


@pytest.mark.medium
def test_a_saved_model_serves_and_trains(tmp_path, backend):
    module = tf.Module()
    module.bag = bag_of("sum")
    module.bag.build(None)
    module.table = module.bag.embeddings.value
    module.pool = tf.function(
        lambda x: module.bag(x), [tf.TensorSpec([None, 2], tf.int64)]
    )
    tf.saved_model.save(module, tmp_path)
    assert bool(tf_unique.custom_ops_in(tmp_path)) == (backend == "kernels")
    loaded = tf.saved_model.load(tmp_path)
    with tf.GradientTape() as tape:
        pooled = loaded.pool([[1, 1], [1, 2]])
    np.testing.assert_allclose(pooled, [2 * START[1], START[1] + START[2]], rtol=1e-6)
    gradient = tf.convert_to_tensor(tape.gradient(pooled, loaded.table))
    assert gradient[:4, 0].numpy().tolist() == [0, 3, 1, 0]


def test_a_second_derivative_is_an_error_and_not_zero():
    layer = bag_of("sum")
    layer.build(None)
    with tf.GradientTape() as outer:
        with tf.GradientTape() as inner:
            total = tf.reduce_sum(layer(IDS) ** 2)
        penalty = tf.reduce_sum(inner.gradient(total, layer.embeddings.value).values)
    with pytest.raises(LookupError, match="SumBagsTableGradient"):
        outer.gradient(penalty, layer.embeddings.value)
