"""Models that use every op. Run this file to store them in a folder."""

import json
import pathlib
import sys

import expected_outputs
import keras
import tensorflow as tf

import tf_unique

HASHED_DTYPES = [
    *(tf.bool, tf.int8, tf.uint8, tf.int32, tf.int64, tf.uint64),
    *(tf.float16, tf.bfloat16, tf.float32, tf.float64, tf.complex64),
]


class EveryOp(tf.Module):
    def __init__(self):
        # Not a decorator, so that each instance is traced afresh.
        self.run = tf.function(every_op, input_signature=[tf.TensorSpec([None, None])])
        self.jobs = tf.function(
            every_job, input_signature=[tf.TensorSpec([None, None])]
        )


class Visits(tf.Module):
    """It uses the ops that have state."""

    def __init__(self):
        record = {"user": tf.string, "place": tf.TensorSpec([2], tf.float32)}
        self.vocabulary = tf_unique.Vocabulary(record, equal_nan=True, max_size=4)
        self.vocabulary.add(expected_outputs.FIRST_VISITS)

    @tf.function(
        input_signature=[tf.TensorSpec([None], tf.string), tf.TensorSpec([None, 2])]
    )
    def visit(self, user, place):
        x = {"user": user, "place": place}
        return {
            "before": self.vocabulary.index_of(x),
            **self.vocabulary.add(x)._asdict(),
            "size": self.vocabulary.size(),
            "users": self.vocabulary.keys()["user"],
            "counts": self.vocabulary.counts(),
        }


class Streams(tf.Module):
    def __init__(self):
        self.sharded = tf_unique.ShardedVocabulary(tf.string, 3)
        self.sharded.add(["a", "b", "a", "c"])
        self.scratch = tf_unique.Vocabulary(tf.float32)

    @tf.function(input_signature=[])
    def run(self):
        self.scratch.clear()
        ids = self.sharded.index_of(["c", "a"])
        return {
            "keys": self.sharded.keys_of(ids),
            "counts": self.sharded.counts_of(ids),
            "records": tf_unique.unique({"a": ["c", "a", "c"], "b": [1, 1, 1]}).idx,
            "firsts": firsts().unbatch().batch(9).get_single_element(),
        }


class Sequences(tf.Module):
    @tf.function(input_signature=[])
    def run(self):
        rows = tf.ragged.constant([[6, 2], [], [6, 2], [6], [9]])
        pairs = tf.constant([[1, 2], [3, 4], [1, 2]])
        batches = tf.data.Dataset.from_tensor_slices(rows).ragged_batch(3)
        kept = tf_unique.drop_duplicates(
            batches, batched=True, shard=(1, 0), digest=True
        )
        return {
            "values": tf_unique.unique_values(rows, 0).values,
            "rows": tf_unique.index_of(rows, rows[1:], 0),
            "pairs": tf_unique.index_of(pairs, pairs[1:], 0),
            "batch": kept.take(1).get_single_element().row_lengths(),
        }


class Training(tf.Module):
    def __init__(self):
        self.bag = bag_model().layers[1]
        self.optimizer = tf_unique.optimizers.Adagrad(0.5, 0.0, epsilon=0.0)
        self.optimizer.build(self.bag.weights)
        self.state = [
            each.value for each in self.bag.weights + self.optimizer.variables
        ]

    @tf.function(input_signature=[])
    def step(self):
        weights, table = tf.constant([[1.0, 2.0, 1.0]]), self.bag.embeddings.value
        with tf.GradientTape() as tape:
            tape.watch(weights)
            pooled = self.bag(tf.constant([[2, 2, 0]]), weights)
        of_table, of_weights = tape.gradient(pooled, [table, weights])
        self.optimizer.apply([of_table], self.bag.weights)
        return {"pooled": pooled, "of weights": of_weights, "table": table[:, 0]}


def bag_model():
    ids = keras.Input([3], dtype="int64")
    bag = tf_unique.layers.EmbeddingBag(3, 1, "sum", mask_zero=True)
    model = keras.Model(ids, bag(ids))
    model.set_weights([tf.constant([[1.0], [2.0], [4.0]])])
    return model


def trained_model(optimizer):
    ids = keras.Input([], dtype="int64")
    model = keras.Model(ids, Table()(ids))
    model.compile(optimizer, "mse")
    train(model)
    return model


@keras.saving.register_keras_serializable("tests")
class Table(keras.layers.Layer):
    """Keras's Embedding has a config that older releases of it cannot read."""

    def build(self, _):
        self.rows = self.add_weight([3], "zeros")

    def call(self, ids):
        return tf.gather(self.rows, ids)


def train(model):
    model.train_on_batch(tf.constant([1, 1, 2], tf.int64), tf.constant([1.0, 2, 4]))
    return model.get_weights()[0]


def firsts():
    records = tf.data.Dataset.from_tensor_slices([7, 5, 7, 9, 5, 4])
    return tf_unique.drop_duplicates(records.batch(2), batched=True)


def shards_of_sample_keys():
    numbers = tf.constant([0, 1, 7, -3, 100], tf.int64)
    samples = {dtype.name: tf.cast(numbers, dtype) for dtype in HASHED_DTYPES}
    samples["string"] = tf.constant(["", "a", "\0é", "long" * 20])
    samples["nan"] = tf.constant([float("nan"), float("inf")])
    samples["record"] = {"a": numbers, "b": tf.fill([5, 2], "x")}

    def shards_of(x):
        spec = tf.nest.map_structure(lambda c: tf.TensorSpec(c.shape[1:], c.dtype), x)
        return (tf_unique.ShardedVocabulary(spec, 61).add(x).idx % 61).numpy().tolist()

    return {name: shards_of(x) for name, x in samples.items()}


def lookup_model():
    words = keras.Input([2], dtype="string")
    model = keras.Model(words, tf_unique.layers.Lookup(5, mask_token="")(words))
    model(tf.constant([[b"b", b"\0\xff"]]), training=True)
    return model


def every_op(x):
    rows = tf_unique.unique_per_row(x, sorted=True)
    ragged = tf_unique.unique_per_row(tf.RaggedTensor.from_tensor(x, padding=1.0))
    return {
        "strings": tf_unique.unique(tf.strings.as_string(x[0], precision=0)).y,
        "columns": tuple(tf_unique.unique_all(x, 1, tf.int64, size=4, fill_value=-1)),
        "sorted": tf_unique.unique_values(
            x, sorted=True, equal_nan=True, algorithm="sort"
        ),
        "runs": tf_unique.unique_consecutive(x).count,
        "rows": (rows.y.values, rows.y.row_splits, rows.idx),
        "ragged": ragged.count.values,
    }


def every_job(x):
    names = ("sum", "mean", "min", "max", "first", "last")
    weights = tf.cumsum(tf.ones_like(x), axis=1)
    groups = tf_unique.unique_groups(x, out_idx=tf.int64).positions
    pairs = tf_unique.unique_per_row(
        tf.reshape(x, [2, -1, 2]), axis=1, size=3, fill_value=9
    )
    return {
        "reduced": tf_unique.unique_reduce(x, (weights,) * 6, names, size=4).reduced,
        "groups": (groups.values, groups.row_splits),
        "places": tf_unique.index_of(x, [2.0, 3.0]),
        "id places": tf_unique.index_of(tf.cast(x, tf.int32), [2, 3]),
        "pairs": pairs.y,
    }


if __name__ == "__main__":
    model = EveryOp()
    model.visits, model.streams = Visits(), Streams()
    model.sequences, model.training = Sequences(), Training()
    tf.saved_model.save(model, f"{sys.argv[1]}/model")
    tf.train.Checkpoint(seen=model.visits.vocabulary).write(f"{sys.argv[1]}/checkpoint")
    lookup_model().save(f"{sys.argv[1]}/lookup.keras")
    lookup_model().save_weights(f"{sys.argv[1]}/lookup.weights.h5")
    bag_model().save(f"{sys.argv[1]}/bag.keras")
    for name in tf_unique.optimizers.__all__:
        optimizer = getattr(tf_unique.optimizers, name)(0.5)
        trained_model(optimizer).save(f"{sys.argv[1]}/{name}.keras")
    iterator = iter(firsts())
    next(iterator)
    state = tf.train.Checkpoint(iterator=iterator, sharded=model.streams.sharded)
    state.write(f"{sys.argv[1]}/streams")
    shards = json.dumps(shards_of_sample_keys(), indent=1)
    pathlib.Path(sys.argv[1], "shards.json").write_text(shards)
