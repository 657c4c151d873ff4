"""Pipelines whose iterators are stored. Run this file with a folder and their names."""

import sys

import tensorflow as tf

import tf_unique

# More than any buffer holds, and the first keys come again at the end.
IDS = [7, -5, 7, *range(10, 200), 9, -5, 7, 12, 11, 10, 8]
FIRSTS = [at for at, each in enumerate(IDS) if each not in IDS[:at]]


def records():
    """Each field is equal just where the ids are."""
    ids = tf.constant(IDS)
    tokens = tf.ragged.range(ids, ids + ids % 3 + 1)
    return tf.data.Dataset.from_tensor_slices(
        {
            "at": tf.range(len(IDS)),
            "id": ids,
            "tokens": tokens,
            "floats": tf.cast(tokens, tf.float16) / 4,
            "words": tokens.with_flat_values(tf.strings.as_string(tokens.flat_values)),
            "tags": tf.sparse.from_dense(tf.one_hot(ids % 4, 4)),
        }
    )


def dedup(names, batched=True, **options):
    return lambda dataset: tf_unique.drop_duplicates(
        dataset, lambda x: [x[name] for name in names], batched=batched, **options
    )


def dense():
    return records().map(lambda x: {"at": x["at"], "id": x["id"]})


def flat(batch):
    return tf.nest.map_structure(lambda x: tf.reshape(x, [-1]), batch)


PIPELINES = {
    "dense": lambda: dense().batch(3).apply(dedup(["id"])),
    "ragged": lambda: records().ragged_batch(3).apply(dedup(["tokens"])),
    "nans_apart": lambda: (
        records().ragged_batch(3).apply(dedup(["floats", "words"], equal_nan=False))
    ),
    "records": lambda: records().apply(dedup(["words", "id"], batched=False)),
    "digest": lambda: records().ragged_batch(3).apply(dedup(["words"], digest=True)),
    "padded": lambda: dense().map(flat).padded_batch(3).map(flat).apply(dedup(["id"])),
    "grown": lambda: (
        dense().batch(9).ragged_batch(2).map(lambda x: {k: x[k].values for k in x})
    ).apply(dedup(["id"])),
}


def positions(elements):
    return [int(at) for x in elements for at in tf.reshape(x["at"], [-1])]


if __name__ == "__main__":
    for name in sys.argv[2:]:
        iterator = iter(PIPELINES[name]())
        given = tf.Variable(len(positions([next(iterator), next(iterator)])))
        state = tf.train.Checkpoint(iterator=iterator, given=given)
        state.write(f"{sys.argv[1]}/{name}")
