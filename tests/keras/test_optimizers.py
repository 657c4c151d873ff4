"""LazyAdam and Adagrad, against NumPy and against Keras on dense gradients."""

import importlib.util
import json
import threading

import keras
import numpy as np
import pytest
import tensorflow as tf
from processes import run_python

import tf_unique
from tf_unique.optimizers import Adagrad, LazyAdam

ROWS, RATE = 12, 0.1
START = np.float32(np.random.default_rng(1).normal(size=[ROWS, 3]))
STOCK = {LazyAdam: keras.optimizers.Adam, Adagrad: keras.optimizers.Adagrad}
each_kind = pytest.mark.parametrize("kind", STOCK)


def gradients(steps=6):
    """Each has repeats and leaves rows out, and the third is empty."""
    random = np.random.default_rng(0)
    for step in range(steps):
        rows = random.choice(random.choice(ROWS, 4), 0 if step == 2 else 9)
        yield np.float32(random.normal(size=[len(rows), 3])), rows


def summed(values, rows):
    total = np.zeros([ROWS, 3], np.float32)
    np.add.at(total, rows, values)
    return total


def clipped(total, clipnorm=None, global_clipnorm=None, clipvalue=None):
    if limit := clipnorm or global_clipnorm:
        return total * limit / max(np.linalg.norm(total), limit)
    return np.clip(total, -clipvalue, clipvalue) if clipvalue else total


def expected(kind, amsgrad=False, loss_scale_factor=1, **clipping):
    table, (first, second, most) = np.float64(START), np.zeros([3, ROWS, 3])
    for step, (values, rows) in enumerate(gradients(), 1):
        at = np.unique(rows)
        g = clipped(summed(values, rows) / loss_scale_factor, **clipping)[at]
        if kind is Adagrad:
            second[at] += g**2
            table[at] -= RATE * g / np.sqrt(0.1 + second[at] + 1e-7)
            continue
        first[at] = 0.9 * first[at] + 0.1 * g
        second[at] = 0.999 * second[at] + 0.001 * g**2
        most = np.maximum(most, second) if amsgrad else second
        rate = RATE * np.sqrt(1 - 0.999**step) / (1 - 0.9**step)
        table[at] -= rate * first[at] / (np.sqrt(most[at]) + 1e-7)
    return table


def trained(optimizer, wrap=lambda step: step, dense=False, dtype="float32"):
    table = keras.Variable(START.astype(dtype), dtype=dtype)
    optimizer.build([table])

    @wrap
    def step(values, rows):
        gradient = tf.IndexedSlices(
            tf.cast(values, dtype), rows, tf.constant([ROWS, 3])
        )
        optimizer.apply(
            [tf.convert_to_tensor(gradient) if dense else gradient], [table]
        )

    for values, rows in gradients():
        step(tf.constant(values), tf.constant(rows))
    return table.numpy()


def assert_close(actual, wanted):
    np.testing.assert_allclose(actual, wanted, rtol=1e-4, atol=1e-5)


def compiled(step):
    return tf.function(step, jit_compile=True)


def traced_and_then_compiled(step):
    spec = tf.TensorSpec([None, 3]), tf.TensorSpec([None], tf.int64)
    concrete = tf.function(step).get_concrete_function(*spec)
    return compiled(lambda *x: concrete(*x))


def in_a_loop(step):
    """As with `steps_per_execution`. Grappler may prune a side effect from a loop."""

    def body(done, *x):
        step(*x)
        return [done + 1, *x]

    return tf.function(lambda *x: tf.while_loop(lambda i, *_: i < 1, body, [0, *x]))


@each_kind
@pytest.mark.parametrize(
    "wrap",
    [
        lambda step: step,
        tf.function,
        in_a_loop,
        pytest.param(compiled, marks=pytest.mark.xla),
        pytest.param(
            lambda f: tf_unique.portable()(compiled(f)), marks=pytest.mark.xla
        ),
        tf_unique.portable(),
        pytest.param(traced_and_then_compiled, marks=pytest.mark.xla),
        pytest.param(
            tf_unique.portable()(traced_and_then_compiled), marks=pytest.mark.xla
        ),
    ],
    ids=["eager", "graph", "loop", "xla", "stock xla", "stock", "later", "stock later"],
)
def test_it_agrees_with_numpy(kind, wrap):
    assert_close(trained(kind(RATE), wrap), expected(kind))


@each_kind
@pytest.mark.parametrize(
    "options",
    [
        {"clipnorm": 1.5},
        {"global_clipnorm": 1.5},
        {"clipvalue": 0.7},
        {"loss_scale_factor": 8.0},
    ],
    ids=str,
)
def test_clipping_and_scaling_act_on_the_sums_and_leave_other_rows(kind, options):
    assert_close(trained(kind(RATE, **options)), expected(kind, **options))


def test_amsgrad_and_float64(backend):
    optimizer = LazyAdam(RATE, amsgrad=True)
    assert_close(trained(optimizer, dtype="float64"), expected(LazyAdam, amsgrad=True))


@each_kind
@pytest.mark.parametrize(
    "options",
    [
        {"weight_decay": 0.3},
        {"gradient_accumulation_steps": 2, "clipnorm": 1.0},
        {"use_ema": True, "ema_momentum": 0.5, "ema_overwrite_frequency": 2},
    ],
    ids=lambda options: next(iter(options)),
)
def test_an_option_that_touches_every_row_gives_keras_result(kind, options):
    wanted = trained(STOCK[kind](RATE, **options), dense=True)
    assert_close(trained(kind(RATE, **options), tf.function), wanted)


@each_kind
def test_on_dense_gradients_it_is_keras_own(kind):
    rate = keras.optimizers.schedules.ExponentialDecay(RATE, 1, 0.5)
    ours, theirs = (trained(each(rate), dense=True) for each in (kind, STOCK[kind]))
    assert np.array_equal(ours, theirs)
    assert_close(trained(Adagrad(rate)), trained(STOCK[Adagrad](rate), dense=True))


def ones_at(rows, width=3):
    return tf.IndexedSlices(tf.ones([len(rows), width]), tf.constant(rows))


@each_kind
def test_a_tensor_that_was_read_never_changes(kind, backend):
    table, optimizer = tf.Variable(START), kind(RATE)
    for _ in range(2):
        read, before = table.read_value(), table.numpy().copy()
        optimizer.apply([ones_at([1])], [table])
        assert np.array_equal(read, before) and not np.array_equal(table, before)


@each_kind
@pytest.mark.parametrize("gradient", [([1, ROWS], 3), ([1, -1], 3), ([1], 2)], ids=str)
def test_a_wrong_gradient_changes_nothing(kind, gradient):
    table, optimizer = tf.Variable(START), kind(RATE)
    optimizer.build([table])
    before = [variable.numpy() for variable in (table, *optimizer.variables)]
    with pytest.raises(tf.errors.InvalidArgumentError, match="The gradient's"):
        optimizer.apply([ones_at(*gradient)], [table])
    assert all(map(np.array_equal, before, (table, *optimizer.variables)))


def test_the_op_checks_its_variables():
    op = tf.load_op_library(tf_unique.library_path()).tf_unique_update_rows
    table = tf.Variable(START)
    for slot in (table, tf.Variable(START[1:]), tf.Variable(np.float64(START))):
        with pytest.raises(tf.errors.InvalidArgumentError, match="slot"):
            op([table.handle, slot.handle], [1], tf.ones([1, 3]), tf.ones([4]))


def test_steps_on_many_threads_lose_no_update():
    table, optimizer = tf.Variable(tf.zeros([2000, 8])), Adagrad(RATE, 0.0)
    optimizer.build([table])
    gradient = ones_at(range(2000), 8)
    step = tf.function(
        lambda: optimizer.apply([gradient], [table])
    ).get_concrete_function()
    threads = [
        threading.Thread(target=lambda: [step() for _ in range(100)]) for _ in range(4)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert np.all(optimizer.variables[-1].numpy() == 400)


def test_stock_ops_add_to_the_slots_and_never_overwrite_them():
    for kind in STOCK:
        table, optimizer = tf.Variable(START), kind(RATE)
        optimizer.build([table])
        with tf_unique.portable():
            step = tf.function(
                lambda o=optimizer, t=table: o.apply([ones_at([1])], [t])
            )
            ops = {
                op.type for op in step.get_concrete_function().graph.get_operations()
            }
        assert {op for op in ops if "Scatter" in op} == {
            "ResourceScatterAdd",
            "ResourceScatterSub",
        }


@pytest.mark.parametrize(
    "regularizer", ["embeddings_regularizer", "activity_regularizer"]
)
def test_a_regularizer_that_makes_steps_dense_is_logged_once(regularizer, caplog):
    layer = keras.layers.Embedding(
        ROWS, 3, "ones", name=regularizer, **{regularizer: "l2"}
    )
    model = keras.Sequential([keras.Input([1], dtype="int64"), layer])
    model.compile(Adagrad(RATE), "mse", run_eagerly=True)
    model.fit(np.int64([[1], [1]]), np.ones([2, 1, 3]), 1, verbose=0)
    is_dense = regularizer == "embeddings_regularizer"
    assert caplog.text.count("makes its gradient dense") == is_dense
    changed = np.flatnonzero(layer.get_weights()[0][:, 0] != 1).tolist()
    assert changed == ([*range(ROWS)] if is_dense else [1])


@pytest.mark.slow
def test_lazy_adam_is_pytorchs_sparse_adam():
    code = f"""
        import json, torch
        table = torch.tensor({START.tolist()}, requires_grad=True)
        optimizer = torch.optim.SparseAdam([table], {RATE}, eps=1e-7)
        for values, rows in {[(v.tolist(), r.tolist()) for v, r in gradients()]}:
            values = torch.tensor(values).reshape(-1, 3)
            table.grad = torch.sparse_coo_tensor([rows], values, table.shape)
            optimizer.step()
        print(json.dumps(table.tolist()))
    """
    if not importlib.util.find_spec("torch"):
        pytest.skip("PyTorch is not installed")
    assert_close(trained(LazyAdam(RATE)), json.loads(run_python(code).splitlines()[-1]))


IDS = np.random.default_rng(2).integers(ROWS - 1, size=[32, 4])  # Not the last row.
IDS[8:] %= 5
TARGETS = np.float32(IDS.mean(1, keepdims=True) / ROWS)


def model_with(optimizer, **options):
    model = keras.Sequential(
        [
            keras.Input([4], dtype="int64"),
            keras.layers.Embedding(ROWS, 3, keras.initializers.Constant(START)),
            keras.layers.Flatten(),
            keras.layers.Dense(1, kernel_initializer=keras.initializers.Constant(0.1)),
        ]
    )
    model.compile(optimizer, "mse", **options)
    return model


def fitted(model, rows=slice(None), batch_size=8):
    model.fit(IDS[rows], TARGETS[rows], batch_size, shuffle=False, verbose=0)
    return model.get_weights()[0]


@each_kind
@pytest.mark.xla
def test_fit_under_xla(kind):
    assert_close(
        fitted(model_with(kind(RATE), jit_compile=True)), fitted(model_with(kind(RATE)))
    )


@each_kind
@pytest.mark.medium
def test_mixed_precision_stays_lazy(kind, request):
    exact = fitted(model_with(kind(0.01)))
    keras.mixed_precision.set_global_policy("mixed_float16")
    request.addfinalizer(lambda: keras.mixed_precision.set_global_policy("float32"))
    scaled = keras.optimizers.LossScaleOptimizer(kind(0.01), initial_scale=64.0)
    model = model_with(scaled)
    after_one_step = fitted(model, slice(8))
    table = fitted(model, slice(8, None))
    assert np.array_equal(table[5:], after_one_step[5:])
    np.testing.assert_allclose(table, exact, atol=2e-3)


@each_kind
@pytest.mark.medium
def test_mirrored_replicas_sum_each_others_duplicates(kind, strategy):
    with strategy.scope():
        model = model_with(kind(RATE))
    evenly = slice(30), 6  # Keras needs as many rows on each replica.
    assert_close(fitted(model, *evenly), fitted(model_with(kind(RATE)), *evenly))
    first, *others = model.layers[0].embeddings.value.values
    assert all(np.array_equal(first, copy) for copy in others)


def through_a_keras_file(model, _, folder):
    model.save(folder / "it.keras")
    return keras.saving.load_model(folder / "it.keras")


def through_a_weights_file(model, target, folder):
    model.save_weights(folder / "it.weights.h5")
    target.load_weights(folder / "it.weights.h5")
    return target


def through_a_checkpoint(model, target, folder):
    path = tf.train.Checkpoint(model, state=model.optimizer.variables).write(
        f"{folder}/it"
    )
    tf.train.Checkpoint(target, state=target.optimizer.variables).read(path)
    return target


@each_kind
@pytest.mark.parametrize(
    "move", [through_a_keras_file, through_a_weights_file, through_a_checkpoint]
)
@pytest.mark.medium
def test_training_resumes(kind, move, tmp_path):
    model, target = model_with(kind(RATE)), model_with(kind(RATE))
    fitted(model, slice(16))
    target.optimizer.build(target.trainable_variables)
    resumed = move(model, target, tmp_path)
    assert type(resumed.optimizer) is kind
    assert_close(fitted(resumed, slice(16, None)), fitted(model, slice(16, None)))
