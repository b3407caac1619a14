"""What the sender's process tells every connection about some frames."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import orjson
from pydantic import BaseModel

from models.domain.scenes import Scenes
from models.preparation.causal_state import LiveFrames
from services.live.totals import RunningTotals

_ARRAY = 1  # This is MessagePack's extension code for a NumPy array.


def message(kind: str, **fields: Any) -> str:
    """Write a message for a connection. NaN becomes null."""
    content = {"type": kind, **fields}
    option = orjson.OPT_SERIALIZE_NUMPY
    return orjson.dumps(content, default=BaseModel.model_dump, option=option).decode()


def _pack_array(array: np.ndarray) -> msgspec.msgpack.Ext:
    parts = array.dtype.str, array.shape, array.tobytes()
    return msgspec.msgpack.Ext(_ARRAY, msgspec.msgpack.encode(parts))


def _unpack_array(_: int, packed: memoryview) -> np.ndarray:
    dtype, shape, data = msgspec.msgpack.decode(packed)
    return np.frombuffer(data, dtype).reshape(shape).copy()


_ENCODER = msgspec.msgpack.Encoder(enc_hook=_pack_array)
_DECODER = msgspec.msgpack.Decoder(ext_hook=_unpack_array)


@dataclass(frozen=True)
class Update:
    frames: LiveFrames
    answers: list[str]  # Each frame's message is written once, however many connections there are.
    threat: list[float | None]
    totals: RunningTotals  # These include the last of the frames.

    def packed(self) -> bytes:
        return _ENCODER.encode(self)

    @classmethod
    def unpacked(cls, data: bytes) -> "Update":
        parts = _DECODER.decode(data)
        frames = LiveFrames(**parts["frames"] | {"scenes": Scenes(**parts["frames"]["scenes"])})
        return cls(frames, parts["answers"], parts["threat"], RunningTotals(**parts["totals"]))
