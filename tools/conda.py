"""Fetches compilers and Pythons from conda-forge, and keeps them under build/."""

from __future__ import annotations

from pathlib import Path

from checkout import ROOT, run, tools

_PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}


def fetch(*packages: str, machine: str | None = None) -> Path:
    """Returns a folder that holds these packages, by default for this machine."""
    options = ["--platform", _PLATFORMS[machine]] if machine else []
    prefix = ROOT / "build/conda" / tools.digest([*options, *packages])
    if not (prefix / "complete").exists():
        create = ["micromamba", "create", "--yes", "--quiet", "-c", "conda-forge"]
        run(*create, "--prefix", prefix, *options, *packages)
        (prefix / "complete").touch()
    return prefix
