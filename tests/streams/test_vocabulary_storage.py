"""Checkpoints and SavedModels bring a vocabulary back whole, or change nothing."""

import copy
import os
import pickle
import threading

import expected_outputs
import numpy as np
import pytest
import strategies
import tensorflow as tf
from every_op import Visits
from processes import run_python
from reference import assert_same_bits

import tf_unique
from tf_unique import Vocabulary

SUPPORT = os.path.join(os.path.dirname(__file__), "../support")


def holding(spec, keys, **options):
    vocabulary = Vocabulary(spec, **options)
    vocabulary.add(keys)
    return vocabulary


def state(vocabulary):
    return vocabulary.keys(), vocabulary.counts()


def write(vocabulary, folder, options=None):
    return tf.train.Checkpoint(seen=vocabulary).write(str(folder / "it"), options)


def read(vocabulary, path):
    tf.train.Checkpoint(seen=vocabulary).read(
        path
    ).assert_existing_objects_matched().expect_partial()
    return vocabulary


@pytest.mark.parametrize("dtype", strategies.ALL, ids=lambda dtype: dtype.name)
def test_a_checkpoint_keeps_every_bit(tmp_path, dtype):
    bits = np.random.default_rng(0).choice(np.uint8([0, 1, 128, 255]), [60, 2, 16])
    if dtype == tf.string:
        x = tf.constant([[bytes(part[: part[0] % 17]) for part in row] for row in bits])
    else:
        x = (bits % 2 if dtype == tf.bool else bits).view(dtype.as_numpy_dtype)[..., 0]
    spec = tf.TensorSpec([2], dtype)
    saved = holding(spec, x)
    restored = read(holding(spec, x[::-1]), write(saved, tmp_path))
    assert_same_bits(restored.add(x), saved.add(x))
    assert_same_bits(state(restored), state(saved))


def test_a_checkpoint_holds_plain_tensors(tmp_path):
    reader = tf.train.load_checkpoint(write(holding(tf.int64, [7, 5, 7]), tmp_path))
    stored = {
        name.rpartition("/")[2]: np.asarray(reader.get_tensor(name)).tolist()
        for name in reader.get_variable_to_shape_map()
        if name.startswith("seen/")
    }
    assert stored == {
        "keys_0": [7, 5],
        "counts": [2, 1],
        "key_spec": b'{"names": null, "columns": [["int64", []]], "equal_nan": false}',
    }


def test_a_deferred_restore(tmp_path):
    saved = holding(tf.string, ["a", "b", "a"])
    checkpoint = tf.train.Checkpoint()
    status = checkpoint.read(write(saved, tmp_path))
    checkpoint.seen = Vocabulary(tf.string)
    status.assert_consumed()
    assert_same_bits(state(checkpoint.seen), state(saved))


def test_an_asynchronous_checkpoint(tmp_path):
    vocabulary = holding(tf.int64, [7])
    checkpoint = tf.train.Checkpoint(seen=vocabulary)
    options = tf.train.CheckpointOptions(enable_async=True)
    for key in (5, 9):
        path = checkpoint.write(str(tmp_path / "it"), options)
        expected = state(vocabulary)
        vocabulary.add([key])
        checkpoint.sync()
        assert_same_bits(state(read(Vocabulary(tf.int64), path)), expected)


def test_a_save_during_adds_holds_one_state(tmp_path):
    """Each call adds the key 0 and a thousand new ones."""
    vocabulary, stop = Vocabulary(tf.int64), threading.Event()

    def add(calls):
        for call in calls:
            vocabulary.add(np.append(0, np.arange(1, 1001) + 1000 * call))
            if stop.wait(1e-4):
                return

    add([0])
    thread = threading.Thread(target=add, args=[range(1, 5000)])
    thread.start()
    try:
        states = [
            state(read(Vocabulary(tf.int64), write(vocabulary, tmp_path)))
            for _ in range(10)
        ]
    finally:
        stop.set()
        thread.join()
    assert len({len(keys) for keys, _ in states}) > 1
    for keys, counts in states:
        assert np.array_equal(keys, np.arange(1000 * int(counts[0]) + 1))


@pytest.mark.parametrize(
    ("spec", "keys", "options", "message"),
    [
        ({"a": tf.float64}, {"a": [4]}, {}, "dtype"),
        ({"b": tf.float32}, {"b": [4]}, {}, r"Vocabulary of.*\Wb\W.*one of.*\Wa\W"),
        ({"a": tf.TensorSpec([1])}, {"a": [[4]]}, {}, "must hold a Vocabulary of"),
        ({"a": tf.float32, "b": tf.bool}, {"a": [4], "b": [True]}, {}, "keys_1"),
        ({"a": tf.float32}, {"a": [4]}, {"max_size": 1}, "must fit max_size, 1"),
    ],
)
def test_a_checkpoint_of_something_else(tmp_path, spec, keys, options, message):
    path = write(holding({"a": tf.float32}, {"a": [7, 5]}), tmp_path)
    vocabulary = holding(spec, keys, **options)
    before = state(vocabulary)
    with pytest.raises(tf.errors.OpError, match=message):
        read(vocabulary, path)
    assert_same_bits(state(vocabulary), before)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"keys_0": [7, 7]}, "must be distinct"),
        ({"keys_0": [[7, 5]]}, "one dimension"),
        ({"counts": [1]}, "one entry for each key"),
        ({"counts": [1, -1]}, "must not be negative"),
        ("a flipped bit", "Checksum"),
        ("a short file", "Read less bytes|Out of range|Requested"),
    ],
)
def test_a_damaged_checkpoint(tmp_path, changes, message):
    path = write(holding(tf.int64, [7, 5]), tmp_path)
    if isinstance(changes, dict):
        reader = tf.train.load_checkpoint(path)
        names = list(reader.get_variable_to_shape_map())
        tensors = [
            np.int64(changes[last]) if last in changes else reader.get_tensor(name)
            for name in names
            for last in [name.rpartition("/")[2]]
        ]
        tf.raw_ops.SaveV2(
            prefix=path,
            tensor_names=names,
            shape_and_slices=[""] * len(names),
            tensors=list(map(tf.constant, tensors)),
        )
    else:
        (file,) = tmp_path.glob("*.data*")
        data = file.read_bytes()
        flipped = data.replace(np.int64([7, 5]).tobytes(), np.int64([6, 5]).tobytes())
        file.write_bytes(flipped if changes == "a flipped bit" else data[:9])
    vocabulary = holding(tf.int64, [4])
    with pytest.raises((tf.errors.OpError, IndexError), match=message):
        read(vocabulary, path)
    assert vocabulary.keys().numpy().tolist() == [4]


def test_a_saved_model_gives_a_vocabulary_back(tmp_path):
    tf.saved_model.save(Visits(), tmp_path / "a")
    first, second = (tf.saved_model.load(tmp_path / "a") for _ in range(2))
    assert isinstance(first.vocabulary, Vocabulary)
    tf.saved_model.save(first, tmp_path / "b")
    path = write(first.vocabulary, tmp_path)
    for model in (first, second, tf.saved_model.load(tmp_path / "b")):
        expected_outputs.check_visit(model.visit)
        assert model.vocabulary.counts().numpy().tolist() == [3, 1, 1, 1]
    read(first.vocabulary, path)
    expected_outputs.check_visit(first.visit)


def through_a_saved_model(vocabulary, folder):
    tf.saved_model.save(tf.train.Checkpoint(seen=vocabulary), folder)
    return tf.saved_model.load(folder).seen


@pytest.mark.parametrize("equal_nan", [False, True])
@pytest.mark.parametrize(
    "clone",
    [
        lambda vocabulary, _: copy.copy(vocabulary),
        lambda vocabulary, _: copy.deepcopy(vocabulary),
        lambda vocabulary, _: pickle.loads(pickle.dumps(vocabulary)),
        through_a_saved_model,
    ],
    ids=["copy", "deepcopy", "pickle", "saved model"],
)
def test_a_copy_is_whole_and_separate_and_keeps_its_rule(tmp_path, clone, equal_nan):
    spec = {"name": tf.string, "at": tf.TensorSpec([2], tf.bfloat16)}
    x = {"name": [b"\0"] * 2, "at": [[np.nan, 1]] * 2}
    path = write(holding(spec, x, equal_nan=equal_nan), tmp_path)
    restored = read(Vocabulary(spec, equal_nan=not equal_nan), path)
    before, other = state(restored), clone(restored, tmp_path / "model")
    assert_same_bits(state(other), before)
    assert other.add(x).idx.numpy().tolist() == ([0, 0] if equal_nan else [2, 3])
    assert_same_bits(state(restored), before)


@pytest.mark.slow
def test_a_host_with_the_library_alone_frees_a_dropped_model(tmp_path):
    module = tf.Module()
    module.seen = Vocabulary(tf.int64)
    module.add = tf.function(module.seen.add, [tf.TensorSpec([None], tf.int64)])
    tf.saved_model.save(module, tmp_path)
    run_python(
        """
        import gc, sys, tensorflow as tf
        tf.load_op_library(sys.argv[1])
        sys.path.append(sys.argv[3])
        from memory import mapped_bytes
        model = tf.saved_model.load(sys.argv[2])
        keys = tf.range(5_000_000, dtype=tf.int64)
        model.add(keys)
        held = mapped_bytes()
        del model
        assert held - mapped_bytes() >= 24 * len(keys)
        """,
        *(tf_unique.library_path(), tmp_path, SUPPORT),
    )


@pytest.mark.slow
def test_a_host_with_the_library_alone_goes_on_adding(tmp_path):
    visits = Visits()
    tf.saved_model.save(visits, tmp_path / "a", visits.visit)
    run_python(
        """
        import sys, tensorflow as tf
        library, folder, support = sys.argv[1:]
        tf.load_op_library(library)
        sys.path.append(support)
        from expected_outputs import NEXT_VISITS, VISIT, check_visit

        first, second = (tf.saved_model.load(f"{folder}/a") for _ in range(2))
        tf.saved_model.save(first, f"{folder}/b", first.signatures)
        check_visit(first.visit)
        check_visit(second.signatures["serving_default"])

        # A session loads it as TensorFlow Serving does.
        for name in "ab":
            with tf.Graph().as_default(), tf.compat.v1.Session() as session:
                path = f"{folder}/{name}"
                graph = tf.compat.v1.saved_model.load(session, ["serve"], path)
                signature = graph.signature_def["serving_default"]
                feeds = {signature.inputs[k].name: x for k, x in NEXT_VISITS.items()}
                for counts in (VISIT["counts"], [4, 1, 2, 2]):
                    found = session.run(signature.outputs["counts"].name, feeds)
                    assert found.tolist() == counts, found
        assert "tf_unique" not in sys.modules
        """,
        *(tf_unique.library_path(), tmp_path, SUPPORT),
    )


@pytest.mark.slow
@pytest.mark.release
@pytest.mark.parametrize("dtype", ["string", "int64"])
def test_more_than_2_gib_of_keys_in_a_new_process(tmp_path, dtype):
    setup = f"""
        import sys, numpy as np, tensorflow as tf, tf_unique
        COUNT, BYTES = 2100, 2**20

        def key(i):
            row = np.full([1, BYTES // 8], i)
            return [row.tobytes()] if "{dtype}" == "string" else row
    """
    run_python(
        setup
        + """
        model = tf.Module()
        spec = tf.TensorSpec.from_tensor(tf.constant(key(0))[0])
        model.seen = tf_unique.Vocabulary(spec)
        for i in range(COUNT):
            model.seen.add(tf.constant(key(i)), [i])
        tf.saved_model.save(model, sys.argv[1])
        """,
        tmp_path,
    )
    run_python(
        setup
        + """
        seen = tf.saved_model.load(sys.argv[1]).seen
        assert np.array_equal(seen.counts(), np.arange(COUNT))
        for i in (0, COUNT - 1, COUNT):
            assert seen.add(tf.constant(key(i))).idx == i
        """,
        tmp_path,
    )
    tf.io.gfile.rmtree(tmp_path)
