"""What the renderer must know of a material without reading its shader: its render state, and what it needs."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, get_args

from ....core.checks import as_bool, as_choice

BlendMode = Literal["off", "mix", "add", "multiply"]
CullMode = Literal["back", "front", "none"]
BLEND_MODES: tuple[BlendMode, ...] = get_args(BlendMode)
CULL_MODES: tuple[CullMode, ...] = get_args(CullMode)

# None: as `alpha_mode` and `double_sided` say, and with depth written unless it blends.
STATE: dict[str, str | bool | None] = {
    "blend_mode": None,
    "depth_test": True,
    "depth_write": None,
    "cull_mode": None,
    "billboard": False,
}


class Needs:
    """Flags for what drawing something takes. They are plain integers, on which NumPy is ten times as quick."""

    DRAWING = 1 << 0  # all but lights and empty meshes
    SORTING = 1 << 1  # it is drawn back to front, after what is opaque
    REFRACTION = 1 << 2
    BACKGROUND = 1 << 3  # it adds or multiplies, so the background must be under it already
    ALPHA_MASK = 1 << 4
    MATERIAL_FOR_OUTLINE = 1 << 5  # its shadow, depth and id depend on its material
    INDIRECT_LIGHT = 1 << 6  # even where there is no sky or ambient light
    DEFORMATIONS = 1 << 7
    NO_SHADOW = 1 << 8
    EXACT_COLOR = 1 << 9  # it is unlit, and its colour must not be rounded
    FACE_OFFSET = 1 << 10  # it is lines or points, and may lie on a surface
    BILLBOARD = 1 << 11  # it is turned to face each camera
    UPRIGHT = 1 << 12  # but only about its own Y axis
    BUILTIN_UNIFORMS = 1 << 13  # it has a user's shader, as the next seven have
    TIME = 1 << 14
    LIGHT_LIST = 1 << 15
    SINGLE_VIEW = 1 << 16
    NO_CULLING = 1 << 17  # its shader may put it anywhere
    CLIP_SPACE = 1 << 18  # its shader ignores the camera
    USER_MATRIX = 1 << 19
    COPY_NUMBER = 1 << 20
    SPLATS = 1 << 21  # it is Gaussians, which no pass over meshes draws
    SHADOW_CATCHER = 1 << 22
    TRIANGLE_CULLING = 1 << 23  # it has many triangles, which only its transform moves
    COUNT = 24


_BILLBOARDS: dict[object, int] = {False: 0, True: Needs.BILLBOARD, "y": Needs.BILLBOARD | Needs.UPRIGHT}
_DEFINES = {
    Needs.ALPHA_MASK: "MASK",
    Needs.BUILTIN_UNIFORMS: "CUSTOM_SHADER",
    Needs.CLIP_SPACE: "CLIP_SPACE",
    Needs.USER_MATRIX: "USER_MATRIX",
    Needs.SHADOW_CATCHER: "SHADOW_CATCHER",
}


class MaterialTraits(NamedTuple):
    """A material's render state and needs. Defines are made from it, and never parsed."""

    blend: BlendMode = "off"
    cull: CullMode = "back"
    depth_test: bool = True
    depth_write: bool = True
    shader_needs: int = 0

    @property
    def needs(self) -> int:
        """The shader's, and those that follow from the state."""
        needs = self.shader_needs | Needs.DRAWING
        if self.blend != "off" or not (self.depth_test and self.depth_write):
            needs |= Needs.SORTING
        if self.blend in ("add", "multiply"):
            needs |= Needs.BACKGROUND | Needs.NO_SHADOW
        if needs & (Needs.CLIP_SPACE | Needs.BILLBOARD):  # a shadow map serves all cameras
            needs |= Needs.NO_SHADOW
        if needs & Needs.SHADOW_CATCHER:  # it stands for something whose shadow is in the photo already
            needs |= Needs.NO_SHADOW
        if needs & Needs.USER_MATRIX:
            needs |= Needs.DEFORMATIONS
        cuts = Needs.SORTING | Needs.REFRACTION | Needs.ALPHA_MASK | Needs.BUILTIN_UNIFORMS
        return needs | Needs.MATERIAL_FOR_OUTLINE if needs & cuts or self.cull == "front" else needs

    @property
    def defines(self) -> tuple[str, ...]:
        defines = [define for flag, define in _DEFINES.items() if self.shader_needs & flag]
        if self.blend != "off":
            defines += ["BLEND", f"BLEND_{self.blend.upper()}"]
        return (*defines, "DOUBLE_SIDED") if self.cull != "back" else tuple(defines)

    def with_state(self, state: Mapping[str, object]) -> "MaterialTraits":
        """As overruled by a material's values for `STATE`."""
        blend = as_choice(state["blend_mode"] or self.blend, BLEND_MODES, "blend_mode")
        cull = as_choice(state["cull_mode"] or self.cull, CULL_MODES, "cull_mode")
        writes = blend == "off" if state["depth_write"] is None else state["depth_write"]
        needs = self.shader_needs | _BILLBOARDS[state["billboard"]]
        if needs & Needs.SHADOW_CATCHER:
            return MaterialTraits(cull=cull, shader_needs=needs)
        return MaterialTraits(blend, cull, bool(state["depth_test"]), bool(writes), needs)

    def with_blend(self, blend: BlendMode) -> "MaterialTraits":
        """The traits that the material would have, had it been given this mode."""
        chosen = self.depth_write != (self.blend == "off")
        return self._replace(blend=blend, depth_write=self.depth_write if chosen else blend == "off")


def checked_state(name: str, value: object) -> str | bool | None:
    what = f"The material's {name}"
    if value is None and STATE[name] is None:
        return None
    if name == "billboard" and isinstance(value, str):
        return as_choice(value, ("y",), f"{what}, if not True or False,")
    if name.endswith("_mode"):
        return as_choice(value, BLEND_MODES if name == "blend_mode" else CULL_MODES, what)
    return as_bool(value, what)
