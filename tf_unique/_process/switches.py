"""The state behind `portable`."""

from __future__ import annotations

# One entry for each open portable(), on any thread.
portable_scopes: list[None] = []
