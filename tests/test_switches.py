"""Runs other tests again in a process of their own, after a switch (switches.py)."""

from pathlib import Path

import pytest
from hypothesis import settings
from processes import run_python

TESTS = Path(__file__).parent


def run_pytest(request, switch, selection, files, share):
    sample = ["--sample"] if request.config.getoption("sample") else []
    output = run_python(
        "import sys, pytest; sys.exit(pytest.main(sys.argv[1:]))",
        *("-q", "-p", "no:cacheprovider", "-k", selection, *sample),
        *(TESTS / f"test_{name}.py" for name in files),
        TF_UNIQUE_TEST_SWITCH=switch,
        TF_UNIQUE_TEST_EXAMPLES=max(int(share * settings().max_examples), 10),
    )
    assert " passed" in output


@pytest.mark.parametrize(
    "files",
    [
        ("properties", "gradient", "rows"),
        ("xla", "accelerate_xla", "keras", "reduce", "lookup"),
    ],
    ids="-".join,
)
def test_after_accelerate_xla(request, files):
    run_pytest(request, "accelerate_xla", "xla or keras", files, share=0.5)


@pytest.mark.parametrize(
    "mode", ["all", pytest.param("legacy", marks=pytest.mark.slow)]
)
def test_with_numpy_promotion(request, mode):
    selection = "not shapeless and not without and not agrees"
    run_pytest(
        request,
        f"numpy {mode}",
        selection,
        ["properties", "reduce", "lookup", "rows"],
        share=0.1,
    )
