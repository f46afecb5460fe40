"""What goes over the wire: JSON, msgpack, and for `Client` a msgpack with raw arrays."""

from functools import lru_cache
from typing import Any

import msgspec
import numpy as np

JSON = b"application/json"
JSON_LINES = b"application/x-ndjson"
MSGPACK = b"application/msgpack"
ARRAYS = b"application/vnd.urnstream.arrays+msgpack"

# In ARRAYS an array is a msgpack extension, whose code is the index of its type here.
_ARRAY_TYPES = [np.dtype(name) for name in ("<f8", "<i8", "?")]
_ARRAY_CODES = {dtype.kind: code for code, dtype in enumerate(_ARRAY_TYPES)}


def as_builtin(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} cannot be sent: give a list or an array")


def _pack_array(value: Any) -> Any:
    if not isinstance(value, np.ndarray):
        return as_builtin(value)
    code = _ARRAY_CODES[value.dtype.kind]
    return msgspec.msgpack.Ext(code, value.astype(_ARRAY_TYPES[code], copy=False).tobytes())


def unpack_array(code: int, data: memoryview) -> Any:
    return np.frombuffer(data, _ARRAY_TYPES[code]).copy()


_to_json = msgspec.json.Encoder(enc_hook=as_builtin).encode
_to_arrays = msgspec.msgpack.Encoder(enc_hook=_pack_array).encode


def encode(answer: object, media_type: bytes) -> bytes:
    if media_type == ARRAYS:
        return _to_arrays(answer)
    text = _to_json(answer)
    # By way of JSON, so that the two agree: in both, what is infinite is null.
    return text if media_type == JSON else msgspec.msgpack.encode(msgspec.json.decode(text))


@lru_cache(maxsize=64)
def media_type(header: bytes) -> bytes | None:
    """The first of our types that a Content-Type or Accept header names."""
    for entry in header.lower().split(b","):
        name = entry.partition(b";")[0].strip()
        if name in (JSON, ARRAYS):
            return name
        if name in (MSGPACK, b"application/x-msgpack", b"application/vnd.msgpack"):
            return MSGPACK
    return None
