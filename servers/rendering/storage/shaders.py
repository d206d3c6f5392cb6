"""Users' shaders."""

from typing import TYPE_CHECKING

from ....core.rid import Kind, Owner

if TYPE_CHECKING:
    pass


class Shaders(Owner["ShaderCode"]):
    def __init__(self) -> None:
        super().__init__(Kind.SHADER)
        self.time = 0.0  # `vitrail_time`
