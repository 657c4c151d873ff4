"""No function would move a long tensor from a GPU to the host.

TensorFlow's CUDA build lists its GPU kernels even where there is no GPU. So each graph
runs on the CPU, and every op that touches a long tensor is looked up in that list.
"""

import functools
import types

import numpy as np
import pytest
import strategies
import tensorflow as tf
from tensorflow.python.framework.kernels import get_registered_kernels_for_op

import tf_unique
from tf_unique._embeddings import location
from tf_unique._tensors import placement

pytestmark = pytest.mark.skipif(
    not tf.test.is_built_with_cuda(), reason="This TensorFlow has no GPU kernels."
)
LONG = 50
IDS = np.random.default_rng(0).integers(120, size=[LONG, 2, 4])


@pytest.fixture(autouse=True)
def with_the_routes_of_a_gpu(monkeypatch):
    monkeypatch.setattr(tf, "switch_case", lambda _, branches, name: branches[-1]())
    monkeypatch.setattr(location, "suits_cpu_ops", lambda table: False)


@functools.cache
def gpu_kernels(op_type):
    kernels = get_registered_kernels_for_op(op_type).kernel
    return [k for name in ("GPU", "DEFAULT") for k in kernels if k.device_type == name]


def long_arguments_on_host(op, is_long):
    """Returns the names of the long arguments that the op's kernel has on the host."""
    tensors = {}
    for arguments, values in [
        (op.op_def.input_arg, list(op.inputs)),
        (op.op_def.output_arg, list(op.outputs)),
    ]:
        for argument in arguments:
            count = op.get_attr(argument.number_attr) if argument.number_attr else 1
            tensors[argument.name], values = values[:count], values[count:]
    names = {name for name, values in tensors.items() if any(map(is_long, values))}
    for kernel in gpu_kernels(op.type):
        if all(
            op.get_attr(limit.name).as_datatype_enum in limit.allowed_values.list.type
            for limit in kernel.constraint
            if limit.allowed_values.list.type
        ):
            return names & {*kernel.host_memory_arg}
    return names  # The op runs on the CPU.


def host_copies(function, x):
    """Returns the ops that would copy, forward and in two orders of gradient."""
    with tf.Graph().as_default() as graph, tf.compat.v1.Session() as session:
        keys = tf.compat.v1.placeholder(x.dtype, x.shape)
        outputs = tf.nest.flatten(function(keys), expand_composites=True)
        for _ in range(2):
            if floats := [
                t for t in outputs if t.dtype.is_floating or t.dtype.is_complex
            ]:
                slopes = tf.gradients(floats, keys, grad_ys=floats)
                outputs += [tf.convert_to_tensor(t) for t in slopes if t is not None]
        ops, unseen = set(), [output.op for output in outputs]
        while unseen:
            if (op := unseen.pop()) not in ops:
                ops.add(op)
                unseen += [tensor.op for tensor in op.inputs]
        tensors = [t for op in ops for t in op.outputs if graph.is_fetchable(t)]
        values = session.run(tensors, {keys: x})
    long = {t.ref() for t, value in zip(tensors, values) if np.size(value) >= LONG}
    return [
        f"{op.type} of {[t.dtype.name for t in op.inputs]} in {op.name}"
        for op in ops
        if not op.type.startswith(("TfUnique>", "Placeholder"))
        and long_arguments_on_host(op, lambda tensor: tensor.ref() in long)
    ]


def flat(x):
    return placement.reshape(x, [-1])


def ragged(x):
    return tf.RaggedTensor.from_row_splits(
        flat(x), np.arange(0, IDS.size + 1, 4), validate=False
    )


def across_replicas(x):
    """The collectives themselves are TensorFlow's affair."""
    replicas = types.SimpleNamespace(
        strategy=None,
        num_replicas_in_sync=2,
        replica_id_in_sync_group=1,
        all_gather=lambda value, axis: tf.concat([value, value], axis),
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tf.distribute, "get_replica_context", lambda: replicas)
        return [tf_unique.unique_across_replicas(x, axis) for axis in (None, 0)]


def reductions(x):
    names = ("first", "last") + ("sum",) * (x.dtype != tf.bool)
    names += ("min", "max") * (x.dtype.is_integer or x.dtype.is_floating)
    names += ("mean",) * (x.dtype.is_floating or x.dtype.is_complex)
    return [
        tf_unique.unique_reduce(x, (x,) * len(names), names, size=LONG),
        tf_unique.unique_reduce(x, (x,) * len(names), names, axis=0),
        tf_unique.unique_reduce(ragged(x), ragged(x), "last"),
    ]


def with_and_without_size(function, x, **options):
    return [function(x, size=size, **options) for size in (None, LONG)]


CALLS = {
    "unique": lambda x: with_and_without_size(tf_unique.unique, flat(x)),
    "unique_with_counts": lambda x: tf_unique.unique_with_counts(flat(x)),
    "unique_v2": lambda x: with_and_without_size(tf_unique.unique_v2, x, axis=0),
    "unique_with_counts_v2": lambda x: tf_unique.unique_with_counts_v2(ragged(x)),
    "unique_all": lambda x: with_and_without_size(tf_unique.unique_all, x),
    "unique_values": lambda x: tf_unique.unique_values(x, -1, sorted=True),
    "unique_consecutive": tf_unique.unique_consecutive,
    "unique_per_row": lambda x: [
        with_and_without_size(tf_unique.unique_per_row, keys, axis=axis)
        for keys, axis in [(x, 1), (x, 2), (ragged(x), None)]
    ],
    "unique_across_replicas": across_replicas,
    "unique_reduce": reductions,
    "unique_groups": tf_unique.unique_groups,
    "sum_duplicates": lambda x: (
        tf_unique.sum_duplicates(
            tf.IndexedSlices(tf.cast(x, tf.float32), tf.cast(IDS[:, 0, 0], tf.int32))
        ).values
    ),
    "index_of": lambda x: [tf_unique.index_of(x, x, axis) for axis in (None, 0)],
    "isin": lambda x: [tf_unique.isin(x, x, axis) for axis in (None, 0)],
    "duplicated": lambda x: [
        tf_unique.duplicated(x, keep=keep) for keep in ("first", "last", "none")
    ],
    "records": lambda x: [
        tf_unique.unique_all({"a": x, "b": x}),
        with_and_without_size(tf_unique.unique_all, {"a": x, "b": x}, sorted=True),
        tf_unique.index_of({"a": x, "b": x}, {"a": x, "b": x}),
    ],
}


def test_every_function_is_listed():
    functions = {name for name in tf_unique.__all__ if name[0] in "uis"}
    assert {*CALLS} == functions | {"duplicated", "records"}


def test_the_search_finds_both_kinds_of_copy():
    (copy,) = host_copies(lambda x: x >= 0, np.int32(IDS))
    assert copy.startswith("GreaterEqual")
    (copy,) = host_copies(tf.strings.as_string, IDS)
    assert copy.startswith("AsString")
    assert not host_copies(lambda x: x >= 0, IDS)


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize(
    "dtype", strategies.REAL + strategies.COMPLEX, ids=lambda dtype: dtype.name
)
@pytest.mark.medium
def test_long_tensors_stay_on_the_device(name, dtype):
    copies = host_copies(CALLS[name], IDS.astype(dtype.as_numpy_dtype))
    assert not copies, "\n".join(copies)


@pytest.mark.parametrize("name", tf_unique.optimizers.__all__)
@pytest.mark.parametrize("dtype", [tf.int32, tf.int64], ids=lambda dtype: dtype.name)
def test_an_optimizer_updates_its_rows_on_the_device(name, dtype):
    table, optimizer = (
        tf.Variable(tf.zeros([120, 2])),
        getattr(tf_unique.optimizers, name)(),
    )
    optimizer.build([table])

    @tf.function
    def step(values, rows):
        optimizer.apply([tf.IndexedSlices(values, rows)], [table])

    specs = tf.TensorSpec([None, 2]), tf.TensorSpec([None], dtype)
    ops = step.get_concrete_function(*specs).graph.get_operations()
    assert any(op.type.startswith("ResourceScatter") for op in ops)
    assert not copies_in(ops)


@pytest.mark.parametrize("dtype", [tf.int32, tf.int64], ids=lambda dtype: dtype.name)
def test_an_embedding_bag_stays_on_the_device(dtype):
    bag = tf_unique.layers.EmbeddingBag(120, 2, mask_zero=True)
    bag.build(None)

    @tf.function
    def step(ids, weights):
        pooled = bag(ids, weights)
        return pooled, tf.gradients(pooled, [bag.embeddings.value, weights])[1]

    specs = tf.TensorSpec([LONG, 4], dtype), tf.TensorSpec([LONG, 4])
    ops = step.get_concrete_function(*specs).graph.get_operations()
    assert any(op.type == "UnsortedSegmentSum" for op in ops)
    assert not copies_in(ops)


def copies_in(ops):
    def may_be_long(x):
        is_a_shape = x.op.type == "BroadcastGradientArgs"
        return not is_a_shape and x.shape.num_elements() not in range(LONG)

    return [
        f"{op.type} of {[t.dtype.name for t in op.inputs]} in {op.name}"
        for op in ops
        if not op.type.startswith(("TfUnique>", "Placeholder"))
        and long_arguments_on_host(op, may_be_long)
    ]
