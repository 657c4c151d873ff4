"""A dict of columns as the key, in every function and on every route."""

import collections

import numpy as np
import pytest
import reference
import tensorflow as tf
from drawing import dtypes_of, for_all
from hypothesis import strategies as st
from reference import assert_same_bits
from routes import BY_RANK, MASKED, ROUTES

import tf_unique

SHAPE_ERRORS = (ValueError, tf.errors.InvalidArgumentError)
VISITS = {"user": ["a", "b", "a"], "item": [1, 1, 1]}


class Table:
    """Drawn columns, whose names are not in sorted order."""

    def __init__(self, drawn):
        self.drawn, draw = drawn, drawn.draw
        # The masked route ties the lengths of two inputs.
        count = 2 if drawn.route in MASKED else draw(st.integers(1, 3))
        others = st.sampled_from(dtypes_of(drawn.route))
        dtypes = [drawn.dtype, *(draw(others) for _ in range(count - 1))]
        self.dtypes = dict(zip("cab", dtypes))
        rows = st.sampled_from([(), (), (2,), (0,), (1, 3)])
        self.row_shapes = {name: draw(rows) for name in self.dtypes}
        self.length = draw(st.sampled_from([20, 6, 1, 0]))
        self.options = drawn.options
        if "portable" in drawn.route and tf.string in dtypes:
            self.options["sorted"] = False

    def draw_size(self):
        draw = self.drawn.draw
        if draw(st.booleans()):
            self.options["size"] = draw(st.integers(0, 12))
            fills = {k: self.drawn.array(t, ()) for k, t in self.dtypes.items()}
            self.options["fill_value"] = fills if draw(st.booleans()) else None

    def prepare(self, function, **options):
        call = self.drawn.prepare(
            lambda columns: function(dict(zip(self.dtypes, columns)), **options),
            tied=[(0, 0)],
        )
        return lambda x: call(tuple(map(tf.constant, x.values(), self.dtypes.values())))

    def __iter__(self):
        for _ in self.drawn.arrays(()):
            yield {
                name: self.drawn.array(dtype, (self.length, *self.row_shapes[name]))
                for name, dtype in self.dtypes.items()
            }


@pytest.mark.parametrize("route", ROUTES)
def test_unique_all(device, route):
    def check(drawn):
        table = Table(drawn)
        table.draw_size()
        call = table.prepare(tf_unique.unique_all, **table.options)
        for x in table:
            assert_same_bits(call(x), reference.unique_all(x, **table.options))

    for_all(route, check)


@pytest.mark.parametrize("route", ["eager", "portable graph", "xla", "portable xla"])
def test_unique_consecutive(device, route):
    def check(drawn):
        table = Table(drawn)
        del table.options["sorted"]
        call = table.prepare(tf_unique.unique_consecutive, **table.options)
        for x in table:
            y, _, idx, count = reference.unique_all(
                x, consecutive=True, **table.options
            )
            assert_same_bits(call(x), (y, idx, count))

    for_all(route, check)


@pytest.mark.parametrize(
    "route", ["eager", "shapeless", "portable graph", "xla", "portable xla"]
)
def test_index_of(device, route):
    def check(drawn):
        table = Table(drawn)
        equal_nan, known = table.options["equal_nan"], table.length // 2

        def halves(x):
            keys = {name: column[:known] for name, column in x.items()}
            return tf_unique.index_of(x, keys, equal_nan=equal_nan)

        call = table.prepare(halves)
        for x in table:
            keys = reference.keys_of(x, 0)
            places = [
                keys.index(key)
                if key in keys[:known] and (equal_nan or reference.NAN not in key)
                else -1
                for key in keys
            ]
            assert_same_bits(call(x), np.int32(places))

    for_all(route, check)


def expected_repeats(x, axis, keep, equal_nan):
    idx = reference.unique_all(x, axis, equal_nan=equal_nan)[2]
    ids = idx.ravel().tolist()
    others = {
        "first": lambda i: ids[:i],
        "last": lambda i: ids[i + 1 :],
        "none": lambda i: ids[:i] + ids[i + 1 :],
    }[keep]
    repeats = [group in others(i) for i, group in enumerate(ids)]
    return np.array(repeats, bool).reshape(idx.shape)


@pytest.mark.parametrize("route", ROUTES)
def test_duplicated(device, route):
    def check(drawn):
        keep = drawn.draw(st.sampled_from(["first", "last", "none"]))
        options = {"keep": keep, "equal_nan": drawn.options["equal_nan"]}
        if drawn.draw(st.integers(0, 2)) == 0:
            axis, inputs = None, Table(drawn)
            call = inputs.prepare(tf_unique.duplicated, **options)
        else:
            shape, axis = drawn.shape_and_axis()
            inputs = drawn.arrays(shape)
            on_route = drawn.prepare(tf_unique.duplicated, axis=axis, **options)
            call = lambda x: on_route(tf.constant(x, drawn.dtype))  # noqa: E731
        for x in inputs:
            assert_same_bits(call(x), expected_repeats(x, axis, **options))

    for_all(route, check)


def lists(structure):
    return tf.nest.map_structure(lambda t: t.numpy().tolist(), structure)


def test_the_worked_cases():
    y, idx = lists(tf_unique.unique(VISITS))
    assert (y, idx) == ({"user": [b"a", b"b"], "item": [1, 1]}, [0, 1, 0])
    assert list(y) == ["user", "item"]
    for keep, repeats in [
        ("first", [0, 0, 1]),
        ("last", [1, 0, 0]),
        ("none", [1, 0, 1]),
    ]:
        assert lists(tf_unique.duplicated([7, 5, 7], keep=keep)) == repeats
    ragged = tf.ragged.constant([[6, 2], [], [2, 8]])
    assert tf_unique.duplicated(ragged).to_list() == [[0, 0], [], [1, 0]]


def test_the_other_functions():
    visits = collections.OrderedDict(VISITS)
    assert lists(tf_unique.unique_with_counts(visits).count) == [2, 1]
    assert lists(tf_unique.unique_with_counts_v2(visits, [0]).count) == [2, 1]
    assert lists(tf_unique.unique_values(visits, tf.constant(0)))["item"] == [1, 1]
    assert lists(tf_unique.unique_reduce(visits, [1, 2, 4]).reduced) == [5, 2]
    assert tf_unique.unique_groups(visits).positions.to_list() == [[0, 2], [1]]
    assert lists(tf_unique.layers.Unique()(lists_to_tensors(VISITS)).idx) == [0, 1, 0]
    keys = {"item": np.uint8([1, 1]), "user": ["c", "b"]}
    assert lists(tf_unique.isin(visits, keys)) == [False, True, False]


def lists_to_tensors(columns):
    return {name: tf.constant(column) for name, column in columns.items()}


def test_nans_tie_and_leave_the_order_to_later_columns():
    x = {"a": [np.nan, np.nan, 0.0, np.nan], "b": [2, 1, 3, 1]}
    assert lists(tf_unique.unique_all(x, sorted=True).indices) == [2, 1, 3, 0]


@pytest.mark.parametrize("size", [None, 1, 4])
@pytest.mark.parametrize(
    "route", ["eager", "portable graph", "xla", "portable xla", *MASKED]
)
def test_the_gradient_reaches_each_float_column(device, route, size):
    def gradients(columns):
        with tf.GradientTape() as tape:
            tape.watch(columns)
            x = {**dict(zip("ab", columns)), "id": tf.cast(columns[0] > 9, tf.int32)}
            y = tf_unique.unique_values(x, size=size)
            loss = tf.reduce_sum(y["a"] ** 2), tf.reduce_sum(3 * y["b"])
        return tape.gradient(loss, columns)

    options = {"tied": [(0, 0)]} if route in MASKED else {}
    columns = tf.constant([1.0, 1, 2]), tf.constant([[5], [5], [5]], tf.float64)
    last = size != 1
    assert_same_bits(
        ROUTES[route](gradients, columns, **options),
        (np.float32([2, 0, 4 * last]), np.float64([[3], [0], [3 * last]])),
    )


@pytest.mark.parametrize("size", [None, 4])
def test_static_shapes(size):
    specs = {"a": tf.TensorSpec([5, 3]), "b": tf.TensorSpec([None], tf.string)}
    traced = tf.function(lambda x: tf_unique.unique_with_counts(x, size=size))
    y, idx, count = traced.get_concrete_function(specs).output_shapes
    shapes = [shape.as_list() for shape in (y["a"], y["b"], idx, count)]
    assert shapes == [[size, 3], [size], [5], [size]]


@pytest.mark.parametrize(
    ("x", "options", "error", "message"),
    [
        ({}, {}, ValueError, "x must have a column"),
        ({"a": [1], "b": [1, 2]}, {}, SHAPE_ERRORS, "share their first dimension"),
        ({"a": 1}, {}, SHAPE_ERRORS, r"first dimension.*'a': \(\)"),
        ({"a": [[1]]}, {"axis": 1}, SHAPE_ERRORS, "axis must be None or a constant 0"),
        ({"a": tf.sparse.from_dense([1])}, {}, TypeError, r"x\['a'\] must be dense"),
        ({"a": [1]}, {"size": 2, "fill_value": 0}, TypeError, "must be a dict"),
        ({"a": [1]}, {"size": 2, "fill_value": {"b": 0}}, ValueError, r"\['a'\]"),
        ((["a"], [1]), {}, (TypeError, ValueError), "or be a dict"),
        ((tf.ones([1]), tf.ones([1], tf.int32)), {}, Exception, "or be a dict"),
    ],
)
def test_wrong_arguments(x, options, error, message):
    with pytest.raises(error, match=message):
        tf_unique.unique_v2(x, **options)


def test_wrong_arguments_of_the_other_functions():
    with pytest.raises(ValueError, match="keep must be 'first', 'last' or 'none'"):
        tf_unique.duplicated([1], keep=False)
    with pytest.raises(
        ValueError, match=r"keys must be a dict with the columns \['a'\]"
    ):
        tf_unique.isin({"a": [1]}, {"b": [1]})
    with pytest.raises(TypeError, match="x must be a dict"):
        tf_unique.isin([1], {"b": [1]})
    with pytest.raises(ValueError, match="x must be one array"):
        tf_unique.unique_per_row({"a": [[1]]})


@pytest.mark.parametrize("route", ["shapeless", "portable shapeless", *BY_RANK])
def test_lengths_that_differ_at_run_time(device, route):
    with pytest.raises(tf.errors.OpError, match=r"share.their.first.dimension"):
        ROUTES[route](lambda x: tf_unique.unique(dict(zip("ab", x))), ([1], [1, 2]))


def test_a_portable_trace_holds_stock_ops_alone():
    with tf_unique.portable():
        traced = tf.function(tf_unique.duplicated).get_concrete_function(
            {"a": tf.TensorSpec([None]), "b": tf.TensorSpec([None], tf.string)}
        )
    assert not any("TfUnique" in op.type for op in traced.graph.get_operations())


def test_numbers_on_a_cpu_take_the_records_op_even_beside_a_gpu(monkeypatch):
    monkeypatch.setattr(tf.config, "get_visible_devices", lambda *_: ["GPU:0"])
    x = {"id": tf.constant([7, 5, 7]), "price": tf.ones([3])}
    graph = tf.function(tf_unique.unique).get_concrete_function(x).graph.as_graph_def()
    ops = {
        function.signature.name: {n.op for n in function.node_def if "TfUnique" in n.op}
        for function in graph.library.function
    }
    (choice,) = (node for node in graph.node if "branches" in node.attr)
    on_cpu, elsewhere = (ops[each.name] for each in choice.attr["branches"].list.func)
    assert (on_cpu, elsewhere) == ({"TfUnique>UniqueRecords"}, {"TfUnique>UniqueV2"})


@pytest.mark.parametrize(
    "is_compiled", [False, pytest.param(True, marks=pytest.mark.xla)]
)
def test_a_saved_graph_of_numbers_has_its_gradient(is_compiled, tmp_path):
    module, prices = tf.Module(), tf.Variable([1.0, 1.0, 2.0])
    module.total = tf.function(
        lambda x: tf.reduce_sum(
            tf_unique.unique({"id": [7, 7, 7], "x": x}).y["x"] ** 2
        ),
        [tf.TensorSpec([3])],
    )
    tf.saved_model.save(module, tmp_path)
    loaded = tf.saved_model.load(tmp_path)

    @tf.function(jit_compile=is_compiled)
    def gradient():
        with tf.GradientTape() as tape:
            total = loaded.total(prices)
        return tape.gradient(total, prices)

    assert gradient().numpy().tolist() == [2, 0, 4]
