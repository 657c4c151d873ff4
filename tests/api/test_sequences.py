"""The rows of a ragged tensor as keys, against Python's tuples."""

import numpy as np
import pytest
import reference
import tensorflow as tf
from drawing import for_all
from hypothesis import strategies as st
from reference import assert_same_bits

import tf_unique

ERRORS = (ValueError, tf.errors.InvalidArgumentError)
ROWS = [[6, 2], [], [6], [6, 2]]
each_route = pytest.mark.parametrize(
    "route", ["eager", "graph", "portable eager", "portable graph"]
)


def ragged(rows, **options):
    return tf.ragged.constant(rows, **options)


def draw_rows(drawn):
    """Returns a source of ragged tensors of one spec, in which rows repeat."""
    draw = drawn.draw
    levels, inner = draw(st.integers(1, 2)), draw(st.sampled_from([(), (), (2,), (0,)]))
    splits_dtype = draw(st.sampled_from([tf.int32, tf.int64]))
    for _ in drawn.arrays(()):
        random = np.random.default_rng(draw(st.integers(0, 2**16)))
        count, nested = draw(st.sampled_from([14, 3, 1, 0])), []
        for _ in range(levels):
            lengths = random.integers(random.choice([2, 3, 9]), size=count)
            nested.append(tf.constant(lengths, splits_dtype))
            count = lengths.sum()
        values = tf.constant(drawn.array(drawn.dtype, (count, *inner)), drawn.dtype)
        x = tf.RaggedTensor.from_nested_row_lengths(values, nested)
        yield tf.gather(x, random.integers(max(len(nested[0]), 1), size=len(nested[0])))


def on_route(route, function):
    function = (
        function if "eager" in route else tf.function(function, reduce_retracing=True)
    )
    return tf_unique.portable()(function) if "portable" in route else function


def keys_of(x):
    """Returns nested tuples, and whether each holds a NaN."""
    if not isinstance(x, tf.RaggedTensor):
        keys = reference.keys_of(x.numpy(), 0)
        return keys, [reference.NAN in key for key in keys]
    keys, nans = keys_of(x.values)
    bounds = [*zip(x.row_splits.numpy(), x.row_splits.numpy()[1:])]
    return [tuple(keys[a:b]) for a, b in bounds], [any(nans[a:b]) for a, b in bounds]


def leaders_of(x, equal_nan):
    keys, nans = keys_of(x)
    return [
        at if nans[at] and not equal_nan else keys.index(key)
        for at, key in enumerate(keys)
    ]


def parts_of(x):
    return x.flat_values, *x.nested_row_splits


@each_route
def test_unique_all(route):
    def check(drawn):
        options = drawn.options
        options["sorted"] &= "portable" not in route
        size = drawn.draw(st.none() | st.integers(0, 9))
        call = on_route(
            route, lambda x: tf_unique.unique_all(x, 0, size=size, **options)
        )
        for x in draw_rows(drawn):
            leaders = leaders_of(x, options["equal_nan"])
            first = sorted({*leaders})
            first.sort(key=keys_of(x)[0].__getitem__ if options["sorted"] else None)
            y, indices, idx, counts = call(x)
            assert idx.numpy().tolist() == [*map(first.index, leaders)]
            first = first[:size]
            padding = [0] * ((size or 0) - len(first))
            assert indices.numpy().tolist() == first + padding
            assert counts.numpy().tolist() == [*map(leaders.count, first), *padding]
            assert y.row_lengths()[len(first) :].numpy().tolist() == padding
            expected = tf.gather(x, np.int32(first))
            assert_same_bits(parts_of(y[: len(first)]), parts_of(expected))

    for_all(route, check, share=0.5)


@each_route
def test_index_of_and_duplicated(route):
    def check(drawn):
        equal_nan, known = drawn.options["equal_nan"], drawn.draw(st.integers(0, 14))

        def both(x):
            records = {"rows": x, "length": x.row_lengths()}
            return (
                tf_unique.index_of(x[known:], x[:known], 0, equal_nan=equal_nan),
                tf_unique.duplicated(records, equal_nan=equal_nan),
            )

        call = on_route(route, both)
        for x in draw_rows(drawn):
            leaders = leaders_of(x, equal_nan)
            places, repeats = (result.numpy().tolist() for result in call(x))
            assert places == [at if at < known else -1 for at in leaders[known:]]
            assert repeats == [leader != at for at, leader in enumerate(leaders)]

    for_all(route, check, share=0.5)


def lists(structure):
    return tf.nest.map_structure(
        lambda t: t.to_list() if hasattr(t, "to_list") else t.numpy().tolist(),
        structure,
    )


def test_the_worked_cases(backend):
    assert lists(tuple(tf_unique.unique_v2(ragged(ROWS), 0))) == (
        ROWS[:3],
        [0, 1, 2, 0],
    )
    for rows in ([[1], [1, 0]], [["ab", "c"], ["a", "bc"]], [[[1], [2]], [[1, 2]]]):
        assert lists(tf_unique.duplicated(ragged(rows), 0)) == [False, False]


def test_the_other_functions(backend):
    x = ragged(ROWS)
    assert lists(tf_unique.unique_values(x, -2)) == ROWS[:3]
    assert lists(tf_unique.unique_consecutive(x[::3], 0).count) == [2]
    assert lists(tf_unique.unique_reduce(x, [1, 2, 4, 8], axis=0).reduced) == [9, 2, 4]
    assert lists(tf_unique.unique_groups(x, 0).positions) == [[0, 3], [1], [2]]
    assert lists(tf_unique.duplicated(x, 0, keep="last")) == [True, False, False, False]
    assert lists(tf_unique.layers.Unique(0)(x).y) == ROWS[:3]
    assert lists(tf_unique.isin(x, [[6, 2]], 0)) == [True, False, False, True]
    assert lists(tf_unique.index_of([[[6], [7]]], x, 0)) == [[2, -1]]
    assert lists(tf_unique.index_of(ragged([[[6], []], []]), x, 0)) == [[2, 1], []]


def test_a_ragged_column(backend):
    x = {"tokens": ragged(ROWS), "label": ["a", "a", "a", "a"]}
    assert lists(tf_unique.unique(x).y) == {"tokens": ROWS[:3], "label": [b"a"] * 3}
    y = tf_unique.unique_values(x, size=4, fill_value={"label": "-"})
    assert lists(y) == {"tokens": [*ROWS[:3], []], "label": [b"a"] * 3 + [b"-"]}
    keys = {"tokens": ragged([[6], []], row_splits_dtype=tf.int32), "label": ["a", "b"]}
    assert lists(tf_unique.index_of(x, keys)) == [-1, -1, 0, -1]


@each_route
@pytest.mark.parametrize("size", [None, 4])
def test_the_gradient_reaches_each_first_occurrence(route, size):
    def gradients(values, scores):
        with tf.GradientTape() as tape:
            tape.watch([values, scores])
            rows = tf.RaggedTensor.from_row_lengths(values, [2, 1, 2])
            y = tf_unique.unique_values({"rows": rows, "score": scores}, size=size)
            loss = tf.reduce_sum(y["rows"].values ** 2) + tf.reduce_sum(y["score"])
        return tuple(tape.gradient(loss, [values, scores]))

    found = on_route(route, gradients)(tf.constant([1.0, 2, 3, 1, 2]), tf.ones([3]))
    assert_same_bits(found, (np.float32([2, 4, 6, 0, 0]), np.float32([1, 1, 0])))


def test_a_saved_model(tmp_path, backend):
    module = tf.Module()
    module.run = tf.function(
        lambda x: (tf_unique.unique_values(x, 0), tf_unique.index_of(x, x[1:], 0)),
        [tf.RaggedTensorSpec([None, None], tf.int32)],
    )
    tf.saved_model.save(module, tmp_path)
    assert bool(tf_unique.custom_ops_in(tmp_path)) == (backend == "kernels")
    assert lists(tf.saved_model.load(tmp_path).run(ragged(ROWS))) == (
        ROWS[:3],
        [2, 0, 1, 2],
    )


@pytest.mark.parametrize(
    "splits", [[1, 2, 3], [0, 2, 1, 3], [0, 9], [0, 2], [0, -1, 3]]
)
@pytest.mark.parametrize("is_inner", [False, True])
def test_bad_row_splits(backend, splits, is_inner):
    x = tf.RaggedTensor.from_row_splits([7, 5, 7], splits, validate=False)
    if is_inner:
        x = tf.RaggedTensor.from_row_splits(x, [0, len(splits) - 1], validate=False)
    for call in (tf_unique.unique_v2, tf_unique.duplicated):
        with pytest.raises(ERRORS, match=r"row_splits|RaggedTensor"):
            call(x, 0)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda x: tf_unique.unique_v2(x, 1),
            TypeError,
            "or a constant 0 for its rows",
        ),
        (tf_unique.unique, TypeError, "need axis=None or axis=0"),
        (lambda x: tf_unique.unique_v2(ROWS, 0), ValueError, "tf.ragged.constant"),
        (
            lambda x: tf_unique.unique_v2(x, 0, size=2, fill_value=0),
            ValueError,
            "empty",
        ),
        (lambda x: tf_unique.unique({"a": x, "b": [1]}), ERRORS, "their first dim"),
        (lambda x: tf_unique.index_of([6], x, 0), ERRORS, "must have x's shape"),
        (lambda x: tf_unique.unique_across_replicas(x, 0), TypeError, "ragged rows"),
        (
            lambda x: tf_unique.Vocabulary(tf.type_spec_from_value(x)),
            TypeError,
            "A Vocabulary cannot hold ragged rows",
        ),
        (
            tf.function(lambda x: tf_unique.unique_v2(x, 0), jit_compile=True),
            ValueError,
            "XLA cannot compile a call with ragged rows",
        ),
        (
            tf_unique.portable()(lambda x: tf_unique.unique_v2(x, 0, sorted=True)),
            ValueError,
            "sorted=True on ragged rows",
        ),
    ],
)
def test_what_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call(ragged(ROWS))


def test_ragged_data_for_ragged_rows_names_the_cause():
    rows = tf.ragged.constant([[1], [2, 3]])
    with pytest.raises(TypeError, match="must be dense, as idx is"):
        tf_unique.unique_reduce(rows, rows, axis=0)
