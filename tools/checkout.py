"""The paths of this checkout, and its build code."""

from __future__ import annotations

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OBJECTS = ROOT / "build/objects"  # The wheel, the tests and the stand-ins share them.
sys.path.insert(0, str(ROOT))

from _tf_unique_build import core, cuda, ninja, tools  # noqa: E402

__all__ = ["OBJECTS", "ROOT", "core", "cuda", "ninja", "tools"]
