"""A series of `add` calls equals one unique of the joined batches."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import reference
import strategies
import tensorflow as tf
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from memory import mapped_bytes
from reference import assert_same_bits

import tf_unique
from tf_unique import Vocabulary

Invalid = tf.errors.InvalidArgumentError
SHAPE_ERRORS = (ValueError, Invalid)
key_shapes = st.sampled_from([(), (), (2,), (0,), (3, 2)])
column_specs = st.builds(tf.TensorSpec, key_shapes, st.sampled_from(strategies.ALL))
leading_shapes = st.lists(st.sampled_from([4, 3, 1, 0]), max_size=2).map(tuple)


class Series(RuleBasedStateMachine):
    """Batches come from one pool of records, and the model is their positions."""

    POOL = 30

    @initialize(
        specs=st.lists(column_specs, min_size=1, max_size=3),
        equal_nan=st.booleans(),
        max_size=st.none() | st.integers(0, 8),
        in_graphs=st.booleans(),
        data=st.data(),
    )
    def start(self, specs, equal_nan, max_size, in_graphs, data):
        self.specs = dict(zip("cab", specs))
        self.pool = {
            name: data.draw(strategies.arrays(spec.dtype, (self.POOL, *spec.shape)))
            for name, spec in self.specs.items()
        }
        self.equal_nan, self.max_size, self.in_graphs = equal_nan, max_size, in_graphs
        self.vocabulary = self.new()
        self.picks, self.weights = [], []

    def new(self):
        spec = self.as_keys(self.specs)
        return Vocabulary(spec, equal_nan=self.equal_nan, max_size=self.max_size)

    def as_keys(self, columns):
        return columns if len(columns) > 1 else columns["c"]

    def batch(self, picks):
        return self.as_keys(
            {
                name: tf.gather(tf.constant(self.pool[name], spec.dtype), picks)
                for name, spec in self.specs.items()
            }
        )

    def call(self, method, *arguments):
        if not self.in_graphs:
            return method(*arguments)
        return tf.function(method, autograph=False)(*arguments)

    def one_unique(self, picks):
        """Returns the keys that fit, their first positions, and each pick's id."""
        joined = {name: column[np.int64(picks)] for name, column in self.pool.items()}
        y, first, idx, _ = reference.unique_all(
            joined, out_idx=tf.int64, equal_nan=self.equal_nan
        )
        first = first[: self.max_size]
        keys = self.as_keys({name: column[: len(first)] for name, column in y.items()})
        return keys, first, np.where(idx < len(first), idx, -1)

    def counts(self):
        _, first, idx = self.one_unique(self.picks)
        return np.int64(
            [np.int64(self.weights)[idx == i].sum() for i in range(len(first))]
        )

    @rule(shape=leading_shapes, seed=st.integers(0, 999), has_weights=st.booleans())
    def add(self, shape, seed, has_weights):
        random = np.random.default_rng(seed)
        picks = np.asarray(random.integers(self.POOL, size=shape))
        weights = np.asarray(random.integers(4, size=shape) ** has_weights)
        counts = tf.constant(weights) if has_weights else None
        added = self.call(self.vocabulary.add, self.batch(picks), counts)
        start = len(self.picks)
        self.picks += picks.ravel().tolist()
        self.weights += weights.ravel().tolist()
        _, first, idx = self.one_unique(self.picks)
        is_first = np.isin(np.arange(start, len(idx)), first)
        assert_same_bits(added, (idx[start:].reshape(shape), is_first.reshape(shape)))

    @rule()
    def index_of(self):
        _, first, _ = self.one_unique(self.picks)
        idx = self.one_unique([*self.picks, *range(self.POOL)])[2][-self.POOL :]
        found = self.call(self.vocabulary.index_of, self.batch(np.arange(self.POOL)))
        assert_same_bits(found, np.where(idx < len(first), idx, -1))

    @rule(k=st.none() | st.integers(0, 5), min_count=st.integers(0, 3))
    def most_common(self, k, min_count):
        counts = self.counts()
        order = np.argsort(-counts, kind="stable")
        order = order[counts[order] >= min_count][:k]
        keys = tf.nest.map_structure(lambda c: c[order], self.one_unique(self.picks)[0])
        found = self.call(self.vocabulary.most_common, k, min_count)
        assert_same_bits(found, (keys, counts[order]))

    @rule(clears=st.integers(0, 3))
    def merge_into_another(self, clears):
        old, self.vocabulary = self.vocabulary, self.new()
        self.vocabulary.add(old.keys(), old.counts())
        if clears == 0:
            self.call(self.vocabulary.clear)
            self.picks, self.weights = [], []

    @invariant()
    def holds_what_one_unique_gives(self):
        counts = self.counts()
        assert_same_bits(self.vocabulary.keys(), self.one_unique(self.picks)[0])
        assert_same_bits(self.vocabulary.counts(), counts)
        assert_same_bits(self.vocabulary.size(), np.int64(len(counts)))


TestSeries = Series.TestCase
TestSeries.settings = settings(
    max_examples=max(settings().max_examples, 40), stateful_step_count=12
)


def lists(structure):
    return tf.nest.map_structure(lambda t: t.numpy().tolist(), structure)


def test_the_worked_case():
    vocabulary = Vocabulary(tf.int64)
    vocabulary.add([7, 5, 7])
    keys, counts = vocabulary.keys(), vocabulary.counts()
    assert lists(vocabulary.add([9, 5])) == ([2, 1], [True, False])
    assert lists((vocabulary.keys(), vocabulary.counts())) == ([7, 5, 9], [2, 2, 1])
    assert lists((keys, counts)) == ([7, 5], [2, 1])


@pytest.mark.parametrize("dtype", [tf.int64, tf.float32, tf.string], ids=repr)
def test_a_long_stream_agrees_with_one_call(dtype):
    ids = np.random.default_rng(strategies.SEED).zipf(1.05, 600_000)
    x = tf.strings.as_string(ids) if dtype == tf.string else tf.cast(ids, dtype)
    vocabulary = Vocabulary(dtype)
    idx = [vocabulary.add(part).idx for part in tf.split(x, [9, 5000, 400_000, -1])]
    assert_same_bits(
        (vocabulary.keys(), tf.concat(idx, 0), vocabulary.counts()),
        tf.unique_with_counts(x, tf.int64),
    )


def test_ragged_batches():
    vocabulary = Vocabulary({"word": tf.string, "at": tf.TensorSpec([2], tf.int32)})
    words = tf.ragged.constant([["a", "b"], [], ["a"]])
    x = {"word": words, "at": words.with_flat_values(tf.ones([3, 2], tf.int32))}
    idx, is_first = vocabulary.add(x, counts=tf.ragged.constant([[1, 2], [], [4]]))
    assert idx.to_list() == vocabulary.index_of(x).to_list() == [[0, 1], [], [0]]
    assert is_first.to_list() == [[True, True], [], [False]]
    assert lists(vocabulary.counts()) == [5, 2]
    with pytest.raises(Invalid, match="row splits"):
        vocabulary.add({**x, "word": tf.ragged.constant([["a"], ["b"], ["a"]])})


def test_static_shapes():
    vocabulary = Vocabulary(tf.TensorSpec([2], tf.int32))
    traced = tf.function(
        lambda x: (
            *vocabulary.add(x),
            vocabulary.index_of(x),
            *vocabulary.most_common(),
        )
    )
    shapes = traced.get_concrete_function(tf.TensorSpec([5, None, 2], tf.int32))
    assert [shape.as_list() for shape in shapes.output_shapes] == [
        *[[5, None]] * 3,
        *([None, 2], [None]),
    ]


def test_calls_in_a_graph_keep_their_order():
    vocabulary = Vocabulary(tf.int64)

    @tf.function
    def calls():
        for key in tf.range(3, dtype=tf.int64):
            vocabulary.add(key)
        size = vocabulary.size()
        vocabulary.clear()
        return size, vocabulary.add([2]).idx

    assert lists(calls()) == (3, [0])


def test_one_that_a_function_makes_lasts_as_a_variable_does():
    module = tf.Module()

    @tf.function
    def add(x):
        if not hasattr(module, "seen"):
            module.seen = Vocabulary(tf.int32)
        return module.seen.add(x).is_first

    assert lists([add(tf.constant([4])) for _ in "ab"]) == [[True], [False]]
    with pytest.raises(ValueError, match="created on the first call"):
        tf.function(lambda: Vocabulary(tf.int32).size())()


@pytest.mark.parametrize("dtype", strategies.ALL, ids=lambda dtype: dtype.name)
@pytest.mark.parametrize("row", [(), (3,)])
def test_keys_and_counts_of_ids(run, dtype, row):
    x = np.random.default_rng(0).integers(400, size=[900, *row])
    x = tf.strings.as_string(x, width=30) if dtype == tf.string else tf.cast(x, dtype)
    vocabulary = Vocabulary(tf.TensorSpec(row, dtype))
    ids = tf.reshape(vocabulary.add(x).idx, [2, -1])
    keys, counts = vocabulary.keys().numpy(), vocabulary.counts().numpy()
    assert_same_bits(run(vocabulary.keys_of, ids), keys[ids])
    assert_same_bits(run(vocabulary.counts_of, ids), counts[ids])


def test_ids_in_any_form_and_wrong_ones():
    vocabulary = Vocabulary({"name": tf.string})
    vocabulary.add({"name": ["a", "b", "a"]})
    ragged = tf.ragged.constant([[1], [], [0]])
    assert vocabulary.keys_of(ragged)["name"].to_list() == [[b"b"], [], [b"a"]]
    assert vocabulary.counts_of(0) == 2
    for method in (vocabulary.keys_of, vocabulary.counts_of):
        for unknown in (-1, 2):
            with pytest.raises(Invalid, match=rf"in \[0, 2\).*holds {unknown}"):
                method([0, unknown])
        with pytest.raises(TypeError, match="ids must"):
            method(tf.ones([1]))


def test_a_session_keeps_it_between_steps():
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        vocabulary = Vocabulary(tf.int64)
        session.run(vocabulary.add([7, 5]))
        assert session.run(vocabulary.add([9, 5]).idx).tolist() == [2, 1]


def test_threads_and_tf_data_act_as_if_in_some_order():
    vocabulary = Vocabulary(tf.int64)
    x = np.random.default_rng(0).integers(50_000, size=[64, 5000])
    batches = tf.data.Dataset.from_tensor_slices(x[:32]).map(vocabulary.add, 4)
    with ThreadPoolExecutor(4) as pool:
        others = pool.map(vocabulary.add, x[32:])
        idx, is_first = map(np.stack, zip(*batches, *others))
    keys = vocabulary.keys().numpy()
    assert np.array_equal(keys[idx], x) and np.array_equal(
        np.sort(x[is_first]), np.unique(x)
    )
    assert np.array_equal(vocabulary.counts(), np.bincount(x.ravel())[keys])


def test_its_memory_goes_with_the_last_reference():
    vocabulary, keys = Vocabulary(tf.int64), tf.range(5_000_000, dtype=tf.int64)
    vocabulary.add(keys)
    size = tf.function(vocabulary.size).get_concrete_function()
    held = mapped_bytes()
    del vocabulary
    assert size() == len(keys)
    del size
    assert held - mapped_bytes() >= 24 * len(keys)


@pytest.mark.parametrize(
    ("spec", "options", "error", "message"),
    [
        ("nothing", {}, TypeError, "key_spec must be a dtype"),
        (tf.TensorSpec([None]), {}, ValueError, "known shape"),
        (tf.resource, {}, TypeError, "key_spec must be bool"),
        ({}, {}, ValueError, "must have columns"),
        ({1: tf.int32}, {}, ValueError, "strings for names"),
        (tf.TensorSpec([2**40]), {}, Invalid, "A key may have up to"),
        (tf.int32, {"max_size": -1}, ValueError, "max_size must be from 0"),
        (tf.int32, {"equal_nan": 1}, TypeError, "equal_nan must be True or False"),
    ],
)
def test_wrong_arguments(spec, options, error, message):
    with pytest.raises(error, match=message):
        Vocabulary(spec, **options)


@pytest.mark.parametrize(
    ("changes", "counts", "error", "message"),
    [
        (
            {"id": np.int64([1])},
            None,
            TypeError,
            r"x\['id'\] must have the dtype.*int8",
        ),
        ({"id": [300]}, None, ValueError, "must fit the dtype of key_spec, int8"),
        ({"more": [1]}, None, ValueError, "must be a dict with the columns"),
        ({"id": [1, 2]}, None, SHAPE_ERRORS, "same leading dimensions"),
        ({"at": [[1.0]]}, None, SHAPE_ERRORS, r"must end in .* a key, \(2,\)"),
        ({}, [-1], Invalid, "counts must not be negative"),
        ({}, [1, 1], Invalid, "counts must have one entry for each key"),
        ({}, np.float32([1]), TypeError, "counts must hold integers"),
        ({"id": [0]}, [2**63 - 1], Invalid, r"below 2\^63"),
    ],
)
@pytest.mark.parametrize("in_graph", [False, True])
def test_a_wrong_batch_changes_nothing(in_graph, changes, counts, error, message):
    vocabulary = Vocabulary({"id": tf.int8, "at": tf.TensorSpec([2])})
    vocabulary.add({"id": [0], "at": [[1, 2]]})

    def add():
        return vocabulary.add({"id": [1], "at": [[1, 2]], **changes}, counts)

    with pytest.raises(error, match=message):
        (tf.function(add) if in_graph else add)()
    assert lists(vocabulary.counts()) == [1]


def test_the_ops_check_what_tracing_could_not():
    ops = tf.load_op_library(tf_unique.library_path())
    vocabulary = Vocabulary(tf.TensorSpec([2], tf.int32))
    handle, none = vocabulary.resource_handle, tf.zeros([0], tf.int64)
    add = tf.function(vocabulary.add, [tf.TensorSpec(None, tf.int32)])
    for call, message in [
        (lambda: add(1), "end in the shape of a key"),
        (lambda: add([[1, 2, 3]]), "end in the shape of a key"),
        (lambda: ops.tf_unique_vocabulary_index_of(handle, [[1.0, 2.0]]), "be int32"),
        (lambda: ops.tf_unique_vocabulary_index_of(handle, [[1, 2]] * 2), "1 columns"),
        (lambda: ops.tf_unique_vocabulary_export(handle, [tf.string]), "Tkeys must"),
        (lambda: ops.tf_unique_vocabulary_import(handle, [[1, 2]], none), "one dim"),
        (lambda: ops.tf_unique_vocabulary_size(tf.stack([handle])), "be a scalar"),
        (lambda: ops.tf_unique_vocabulary_size(tf.Variable(1).handle), "wrong type"),
        (lambda: ops.tf_unique_vocabulary([tf.int32], [[], []]), "a shape for each"),
        (lambda: vocabulary.most_common(tf.constant(-1)), "k must be one integer"),
    ]:
        with pytest.raises(Invalid, match=message):
            call()
    empty_keys = Vocabulary(tf.TensorSpec([0]))
    with pytest.raises(Invalid, match="at most 2147483647 keys"):
        empty_keys.add(tf.zeros([2**16, 2**15, 0]))


def test_xla_and_portable_name_the_way_out():
    vocabulary = Vocabulary(tf.int64)
    with pytest.raises(ValueError, match=r"XLA cannot compile.*jit_compile=False"):
        tf.function(vocabulary.index_of, jit_compile=True)([1])
    with tf_unique.portable():
        with pytest.raises(ValueError, match=r"no stock op.*index_of, keys_of"):
            vocabulary.add([1])
        with pytest.raises(ValueError, match="must have integers or strings"):
            Vocabulary(tf.float32).index_of([1])


@pytest.mark.parametrize("dtype", [tf.int8, tf.uint64])
def test_a_portable_trace_holds_the_keys_as_they_were(tmp_path, dtype):
    module, last = tf.Module(), dtype.max
    module.seen = seen = Vocabulary(dtype)

    def trace():
        function = tf.function(
            lambda x: (seen.index_of(x), seen.keys_of([0]), seen.size()),
            [tf.TensorSpec([None], dtype)],
        )
        tf_unique.portable()(function.get_concrete_function)()
        return function

    seen.add([last])
    earlier = trace()
    seen.add([5])
    module.run = trace()
    tf_unique.portable()(tf.saved_model.save)(module, tmp_path)
    gc.collect()
    assert tf_unique.custom_ops_in(tmp_path) == []
    x, loaded = tf.constant([5, last], dtype), tf.saved_model.load(tmp_path)
    assert lists(earlier(x)) == ([-1, 0], [last], 1)
    assert lists(loaded.run(x)) == ([1, 0], [last], 2)
