"""Reads a vocabulary file, which has a key on each line."""

from __future__ import annotations

import codecs
import os
from typing import Any

import tensorflow as tf


def read(path: str | os.PathLike[str], dtype: tf.DType, mask_token: Any) -> list[Any]:
    """Returns the keys as Python values. An error names the line that is at fault."""
    with tf.io.gfile.GFile(os.fspath(path), "rb") as file:
        lines = file.read().removeprefix(codecs.BOM_UTF8).rstrip(b"\r\n").splitlines()
    if not lines:
        raise ValueError(f"The vocabulary file {path} is empty")
    mask = mask_token.decode() if isinstance(mask_token, bytes) else mask_token
    line_of_key: dict[Any, int] = {}
    for number, line in enumerate(lines, 1):
        try:
            key = _parse(line, dtype)
            if key in line_of_key:
                raise ValueError(f"repeats line {line_of_key[key]}")
            if key == mask:
                raise ValueError("is the mask_token, which has its own id")
        except ValueError as error:
            shown = line[:80].decode(errors="backslashreplace")
            raise ValueError(f"Line {number} of {path}, {shown!r}, {error}") from None
        line_of_key[key] = number
    return list(line_of_key)


def _parse(line: bytes, dtype: tf.DType) -> Any:
    if not line:
        raise ValueError("is empty. Remove it.")
    try:
        text = line.decode()
    except UnicodeDecodeError:
        raise ValueError("is not UTF-8. Save the file as UTF-8.") from None
    if "\0" in text:
        raise ValueError("has a NUL byte, as UTF-16 does. Save the file as UTF-8.")
    if dtype == tf.string:
        # A vocabulary of characters has the space as a key.
        if text != " " and text != text.strip(" \t"):
            raise ValueError(
                "starts or ends with a space or a tab. Remove it, or if it is part of "
                "the key, pass the keys as a list."
            )
        return text
    kind = float if dtype.is_floating else complex if dtype.is_complex else int
    try:
        number = kind(text)
        if dtype.is_integer and not dtype.min <= number <= dtype.max:
            raise ValueError
    except ValueError:
        raise ValueError(f"is not a number that fits {dtype.name}") from None
    return number
