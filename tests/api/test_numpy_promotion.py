"""Runs other tests again in a process of their own, after a switch (switches.py)."""

import pytest


@pytest.mark.parametrize(
    "files",
    [
        ("properties", "gradient", "derivatives", "rows", "records"),
        ("xla", "xla_masks", "accelerate_xla", "keras", "reduce", "lookup"),
    ],
    ids="-".join,
)
def test_after_accelerate_xla(run_pytest, files):
    run_pytest("accelerate_xla", "xla or keras", files, share=0.5)


@pytest.mark.parametrize(
    "mode", ["all", pytest.param("legacy", marks=pytest.mark.slow)]
)
def test_with_numpy_promotion(run_pytest, mode):
    selection = "not shapeless and not without and not masks and not agrees"
    run_pytest(
        f"numpy {mode}",
        selection,
        ["properties", "reduce", "lookup", "rows"],
        share=0.1,
    )
