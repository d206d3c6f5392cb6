"""What a render gives back."""

from dataclasses import dataclass

from .arrays import U8


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Frame:
    """A picture. Its arrays belong to the caller."""

    color: U8  # (height, width, 4) sRGB with straight alpha, top row first
