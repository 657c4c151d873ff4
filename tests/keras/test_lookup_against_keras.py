"""With the same vocabulary and arguments, Lookup gives Keras's results."""

import inspect

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import assert_same_bits

import tf_unique
from tf_unique.layers import Lookup

numbers = st.integers(-3, 12) | st.integers(-(2**63), 2**63 - 1)


def dense(x):
    if isinstance(x, tf.SparseTensor):
        return tf.sparse.to_dense(tf.sparse.reorder(x))
    return (x.flat_values, x.row_splits) if isinstance(x, tf.RaggedTensor) else x


@st.composite
def arguments(draw):
    mode = draw(st.sampled_from(["int", "int", "one_hot", "multi_hot", "count"]))
    options = {
        "output_mode": mode,
        "num_oov_indices": draw(st.sampled_from([1, 0, 2, 7])),
    }
    options["invert" if mode == "int" else "sparse"] = draw(st.booleans())
    if draw(st.booleans()):
        options.update(max_tokens=20, pad_to_max_tokens=draw(st.booleans()))
    return options


@settings(max_examples=3 * settings().max_examples)
@given(
    st.data(), arguments(), st.booleans(), st.sampled_from(["eager", "graph", "frozen"])
)
def test_drawn_arguments_and_inputs(data, options, is_text, way):
    convert = str if is_text else int
    mask, unknown, *keys = map(
        convert, data.draw(st.lists(numbers, min_size=3, max_size=9, unique=True))
    )
    options["oov_token"] = unknown
    if data.draw(st.booleans()):
        options["mask_token"] = mask
    stock = keras.layers.StringLookup if is_text else keras.layers.IntegerLookup
    theirs = stock(vocabulary=keys, **options)
    ours = Lookup(
        vocabulary=data.draw(st.sampled_from([keys, theirs.get_vocabulary()])),
        **options,
    )
    ours = Lookup.from_config(ours.get_config())
    assert ours.get_vocabulary() == theirs.get_vocabulary()
    assert ours.vocabulary_size() == theirs.vocabulary_size()

    elements = st.sampled_from(keys + [mask] * ("mask_token" in options))
    if options.get("invert"):
        elements = st.integers(-1, 21)
    elif options["num_oov_indices"]:
        elements |= numbers.map(convert)
    shape = data.draw(st.sampled_from([(6,), (2, 3), (6, 1)]))
    values = data.draw(st.lists(elements, min_size=6, max_size=6))
    x = tf.constant(
        values, tf.string if isinstance(values[0], str) else tf.int64, shape
    )
    form = data.draw(st.sampled_from(["dense", "ragged", "sparse"]))
    if len(shape) == 2 and form != "dense" and options["output_mode"] != "one_hot":
        x = tf.RaggedTensor.from_tensor(x, [1, 0, 1, 1, 1, 0][: shape[0]])
        x = x.to_sparse() if form == "sparse" else x

    # Keras's IntegerLookup makes a sparse input dense, and its base class does not.
    expected = keras.src.layers.preprocessing.index_lookup.IndexLookup.call(theirs, x)
    if options.get("sparse"):  # Older Keras leaves the mask's entry out of bounds.
        expected = tf.sparse.retain(expected, expected.indices[:, -1] != tf.int64.max)
    call = ours if way == "eager" else tf.function(lambda x: ours(x))
    actual = (tf_unique.portable()(call) if way == "frozen" else call)(x)
    assert type(actual) is type(expected)
    assert_same_bits(dense(actual), dense(expected))
    if form == "dense":
        symbol = ours(keras.Input(batch_shape=shape, dtype=x.dtype.name))
        assert (symbol.shape, symbol.dtype) == (dense(actual).shape, actual.dtype.name)


@pytest.mark.parametrize("is_text", [False, True])
@pytest.mark.parametrize(
    "options",
    [{}, {"salt": 3}, {"salt": [3, 2**40], "mask_token": 0}],
    ids=str,
)
def test_unknown_keys_are_hashed_as_in_keras(is_text, options):
    stock = keras.layers.StringLookup if is_text else keras.layers.IntegerLookup
    if "salt" not in inspect.signature(stock.__init__).parameters:
        pytest.skip("this Keras has no salt")
    convert = str if is_text else int
    options = {**options, "num_oov_indices": 11, "vocabulary": [convert(7)]}
    options |= {"mask_token": convert(0)} if "mask_token" in options else {}
    options |= {} if is_text else {"oov_method": "farmhash"}
    x = tf.constant([*map(convert, range(-3, 40))], tf.string if is_text else tf.int64)
    ours = Lookup.from_config(Lookup(**options).get_config())
    assert_same_bits(ours(x), stock(**options)(x))


def test_training_adds_keys_to_a_given_vocabulary_only_if_asked():
    def size_after_training(**options):
        lookup = Lookup(vocabulary=[7], **options)
        lookup([5], training=True)
        return lookup.vocabulary_size()

    assert size_after_training() == size_after_training(max_tokens=4) == 2
    assert size_after_training(grow=True) == 3
    counting = {"max_tokens": 4, "output_mode": "count", "grow": True}
    assert size_after_training(**counting) == 2
    assert size_after_training(**counting, pad_to_max_tokens=True) == 3


def test_unknown_floats_are_hashed_by_value():
    lookup = Lookup(vocabulary=np.float32([1]), num_oov_indices=50)
    zero, other_zero, *others = lookup(np.float32([0, -0.0, 2, 3, 4, 1])).numpy()
    assert zero == other_zero and len({*others}) == 4 and others[-1] == 50


def test_with_no_id_for_them_unknown_keys_are_an_error():
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"these are not.*\[5\]"):
        Lookup(vocabulary=[7], num_oov_indices=0)([7, 5])


def test_inside_a_feature_space(tmp_path):
    raw = {"word": ["a", "b", "a", "c", "a", "b"], "id": np.int64([3, 3, 3, 8, 8, 1])}
    data = tf.data.Dataset.from_tensor_slices(raw).batch(2)

    def space_of(words, ids):
        feature = keras.utils.FeatureSpace.feature
        space = keras.utils.FeatureSpace(
            {
                "word": feature("string", words(output_mode="one_hot"), "float"),
                "id": feature("int64", ids(), "int"),
            },
            output_mode="dict",
        )
        space.adapt(data)
        return space

    ours = space_of(Lookup, Lookup)
    theirs = space_of(keras.layers.StringLookup, keras.layers.IntegerLookup)
    batch = {"word": tf.constant(["b", "z"]), "id": tf.constant([1, 9], tf.int64)}
    assert_same_bits(ours(batch), theirs(batch))
    ours.save(tmp_path / "space.keras")
    assert_same_bits(
        keras.saving.load_model(tmp_path / "space.keras")(batch), theirs(batch)
    )


@pytest.mark.parametrize(
    ("dtype", "keys"), [(None, ["é b", " ", "0"]), ("int64", [7, -5])]
)
@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("last_newlines", [0, 1, 2])
def test_a_file_as_people_save_it(tmp_path, dtype, keys, start, newline, last_newlines):
    text = start + newline.join(map(str, keys)) + newline * last_newlines
    (tmp_path / "keys").write_bytes(text.encode())
    lookup = Lookup(vocabulary=tmp_path / "keys", key_dtype=dtype)
    assert lookup.get_vocabulary(include_special_tokens=False) == keys


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (b"a\nb\na\n", {}, "Line 3 .* repeats line 1"),
        (b"7\n07\n", {"key_dtype": "int64"}, "Line 2 .* repeats line 1"),
        (b"7\nseven\n", {"key_dtype": "int64"}, "Line 2 .*'seven', is not a number"),
        (b"7\n300\n", {"key_dtype": "int8"}, "Line 2 .* fits int8"),
        (b"a\n\nb\n", {}, "Line 2 .* is empty"),
        (b"\r\n", {}, "keys is empty"),
        (b"a\nb \n", {}, "Line 2 .* ends with a space"),
        (b"\ta\nb\n", {}, "Line 1 .* or a tab"),
        (b"a\nb\n   \n", {}, "Line 3 .* a space"),
        (b"a\n-\n", {"mask_token": "-"}, "Line 2 .* is the mask_token"),
        ("a\né".encode("latin-1"), {}, "Line 2 .* not UTF-8"),
        ("a\nb".encode("utf-16"), {}, "Line 1 .* UTF-8"),
        (b"a\nb\n", {"max_tokens": 2}, "must fit max_tokens, 2, but needs 3"),
    ],
)
def test_a_wrong_file_changes_nothing(tmp_path, text, options, message):
    (tmp_path / "keys").write_bytes(text)
    lookup = Lookup(**options, vocabulary=[1] if "key_dtype" in options else ["z"])
    before = lookup.get_vocabulary()
    with pytest.raises(ValueError, match=message):
        lookup.set_vocabulary(str(tmp_path / "keys"))
    assert lookup.get_vocabulary() == before


def test_a_saved_model_holds_the_keys_and_reads_no_path(tmp_path):
    file = tmp_path / "keys"
    file.write_text("a\nb")
    lookup = Lookup(vocabulary=file, output_mode="count")
    keras.Sequential([keras.Input([2], dtype="string"), lookup]).save(
        tmp_path / "it.keras"
    )
    with pytest.raises(ValueError, match="never a path"):
        Lookup.from_config({**lookup.get_config(), "vocabulary": str(file)})
    file.unlink()
    loaded = keras.saving.load_model(tmp_path / "it.keras")
    assert loaded(tf.constant([["b", "b"]])).numpy().tolist() == [[0, 0, 2]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vocabulary": [7, 5, 7]}, r"distinct keys.*repeats \[7\]"),
        ({"vocabulary": [7, 0], "mask_token": 0}, "other than the mask_token"),
        ({"vocabulary": [[7]]}, "a vector of keys"),
        ({"output_mode": "tf_idf"}, "output_mode must be"),
        ({"output_mode": "count", "invert": True}, "invert needs"),
        ({"sparse": True}, "sparse needs"),
        ({"oov_method": "mod"}, "oov_method must be"),
        ({"salt": [1, 2, 3]}, "salt must be"),
        ({"salt": 1}, "salt needs oov_method='farmhash'"),
        ({"pad_to_max_tokens": True}, "needs max_tokens"),
        ({"output_mode": "count"}, "needs the width"),
    ],
)
def test_wrong_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        Lookup(**options)([7])
