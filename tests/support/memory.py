"""Measures this process. This file must not import tf_unique."""

import ctypes
import gc


def mapped_bytes():
    """Those of the C library's largest blocks."""
    mallinfo = ctypes.CDLL(None).mallinfo
    mallinfo.restype = type(
        "Info", (ctypes.Structure,), {"_fields_": [("at", ctypes.c_uint * 10)]}
    )
    gc.collect()
    return mallinfo().at[4]
