"""A 64-bit number for each trigram, made for a megabyte of text at a time, and the same in every process.

Words count by their first eight bytes. So a signature that is absent proves that its trigram is, and one
that is present proves nothing: signatures only rule places out, and the scanner decides about the rest.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Numbers = NDArray[Any]

_ALL_BITS = (1 << 64) - 1
_BYTES = 8


def of_tokens(tokens: Sequence[str]) -> list[int]:
    """For a few tokens, where loading numpy would take longer than the work."""
    words = [int.from_bytes(token.encode()[:_BYTES], "little") for token in tokens]
    return list(map(_mixed, words, words[1:], words[2:]))


def of_text(folded: bytes) -> tuple["Numbers", "Numbers"]:
    """The same for folded text, and the offset of each token."""
    import numpy as np

    padded = b" %b%b" % (folded, b" " * _BYTES)
    in_token = np.frombuffer(padded, np.uint8) > ord(" ")
    edges = np.flatnonzero(in_token[1:] != in_token[:-1])
    starts, lengths = edges[::2], edges[1::2] - edges[::2]
    from_each_byte = np.ndarray(len(folded), "<u8", padded, offset=1, strides=(1,))
    masks = np.array([(1 << 8 * length) - 1 for length in range(_BYTES + 1)], np.uint64)
    words = from_each_byte[starts] & masks.take(lengths, mode="clip")
    return _mixed(words[:-2], words[1:-1], words[2:]), starts


def _mixed(first: Any, second: Any, third: Any) -> Any:
    """Three words, or three arrays of them. The factors are large odd numbers with no pattern."""
    total = first * 0x9E3779B97F4A7C15
    total += second * 0xC2B2AE3D27D4EB4F
    total += third * 0xD6E8FEB86659FD93
    total &= _ALL_BITS
    total ^= total >> 32
    total *= 0xFF51AFD7ED558CCD
    total &= _ALL_BITS
    return total
