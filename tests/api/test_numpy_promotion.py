"""Runs other tests again, after TensorFlow has switched to NumPy's type promotion."""

import pytest


@pytest.mark.slow
@pytest.mark.parametrize(
    "mode", ["all", pytest.param("legacy", marks=pytest.mark.release)]
)
def test_with_numpy_promotion(run_pytest, mode):
    files = ["properties", "reduce", "index_of", "groups", "per_row"]
    run_pytest(f"numpy {mode}", "not run_time_shapes and not slow", files, share=0.1)
