"""Asterisk's AudioSocket frames: a type byte, a two-byte length and a payload."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID, uuid4

HANG_UP, IDENTITY, DTMF, ERROR = 0x00, 0x01, 0x03, 0xFF
RATES = dict(enumerate((8000, 12000, 16000, 24000, 32000, 44100, 48000, 96000, 192000), 0x10))
AUDIO_8K = 0x10
_HEADER = struct.Struct(">BH")
# The protocol has no room for a flag, so a test call is known by how its UUID begins.
_TEST_PREFIX = bytes.fromhex("7e57ca117e57")


class MalformedFrame(ValueError):
    pass


@dataclass(frozen=True, slots=True)
class Frame:
    kind: int
    payload: bytes = b""

    def __bytes__(self) -> bytes:
        return _HEADER.pack(self.kind, len(self.payload)) + self.payload


class FrameParser:
    def __init__(self) -> None:
        self._unread = bytearray()

    def feed(self, data: bytes) -> Iterator[Frame]:
        """Yields every whole frame up to the first malformed one."""
        self._unread += data
        while len(self._unread) >= _HEADER.size:
            kind, length = _HEADER.unpack_from(self._unread)
            _check(kind, length)
            end = _HEADER.size + length
            if len(self._unread) < end:
                return
            frame = Frame(kind, bytes(self._unread[_HEADER.size : end]))
            del self._unread[:end]
            yield frame


def _check(kind: int, length: int) -> None:
    if kind in RATES:
        fits = length % 2 == 0
    elif kind in (HANG_UP, IDENTITY, DTMF, ERROR):
        fits = length == {IDENTITY: 16, DTMF: 1}.get(kind, length)
    else:
        raise MalformedFrame(f"unknown frame type {kind:#04x}")
    if not fits:
        raise MalformedFrame(f"{length} bytes in a frame of type {kind:#04x}")


def new_test_identity() -> UUID:
    return UUID(bytes=_TEST_PREFIX + uuid4().bytes[len(_TEST_PREFIX) :])


def is_test(identity: UUID) -> bool:
    return identity.bytes.startswith(_TEST_PREFIX)
