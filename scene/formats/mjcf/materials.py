"""MuJoCo's Phong materials and texture layers, as the standard material."""

from enum import IntEnum
from functools import cache

import numpy as np

from ....core.arrays import F32, Array, Floats, Ints
from ....core.color import srgb_to_linear
from ....servers.rendering.device.resources import LINEAR_CLAMP, Sampler
from ...model import NONE, Image, ImageMap, Material, Parameter
from .compiled import MjModel, TextureType, names_of, texture_pixels

_UNSET = np.array((0.5, 0.5, 0.5, 1), np.float32)  # a geom's colour, which leaves it to the material
_OPAQUE = 0.995
_REPEAT = Sampler()


class Role(IntEnum):
    """`mjtTextureRole`."""

    RGB = 1
    OCCLUSION = 2
    ROUGHNESS = 3
    METALLIC = 4
    NORMAL = 5
    OPACITY = 6
    EMISSIVE = 7
    RGBA = 8
    ORM = 9


def colors_of(model: MjModel, own: Floats, materials: Ints) -> F32:
    """The linear RGBA of geoms, sites or skins, from their own colours and their materials."""
    inherits = (materials != NONE) & (own == _UNSET).all(axis=1)
    colors = np.array(own, np.float32)
    colors[inherits] = model.mat_rgba[materials[inherits]]
    colors = colors.clip(0, 1)
    colors[:, :3] = srgb_to_linear(colors[:, :3])
    return colors


def opacities_of(colors: Floats) -> Floats:
    """What has none at all is hidden instead, and what has nearly all is opaque."""
    return np.where((colors[..., 3] > 0) & (colors[..., 3] < _OPAQUE), colors[..., 3], 1)


class Materials:
    """They are white, and a geom's colour is its node's tint. So geoms of any colours share their draws."""

    def __init__(self, model: MjModel) -> None:
        self._model, self._names = model, names_of(model, "mat")
        self._texture_names = names_of(model, "tex")
        head = model.vis.headlight  # MuJoCo's lights have a colour of their own for highlights, and ours do not
        highlights, diffuse = (
            np.append(getattr(model, f"light_{n}"), getattr(head, n)) for n in ("specular", "diffuse")
        )
        self._gloss = _share(highlights.sum() / max(diffuse.sum(), 1e-9))
        self._made, self._image = cache(self._make), cache(self._make_image)

    def get(self, index: int, color: Floats) -> Material:
        """`index` may be NONE."""
        glows = index != NONE and self._model.mat_emission[index] > 0
        return self._made(index, float(opacities_of(color)), tuple(color[:3].tolist()) if glows else None)

    def texture(self, index: int) -> int:
        """The texture that decides how a material's images are laid out, or NONE."""
        layers = [] if index == NONE else self._model.mat_texid[index, Role.RGB :].tolist()
        return next((texture for texture in layers if texture != NONE), NONE)

    def _make(self, index: int, alpha: float, glow: tuple[float, ...] | None) -> Material:
        model = self._model
        specular, shininess = (0.5, 0.5) if index == NONE else (model.mat_specular[index], model.mat_shininess[index])
        parameters: dict[str, Parameter] = {
            "base_color": (1.0, 1.0, 1.0, alpha),
            "roughness": (2 / (128 * _share(shininess) + 2)) ** 0.25,  # of the lobe as wide as Blinn's
            "specular": _share(specular * self._gloss * self._brightness(index)),
        }
        if index == NONE:
            return Material("default", parameters)
        parameters |= self._maps(*model.mat_texid[index].tolist())
        for name, value in (("metallic", model.mat_metallic[index]), ("roughness", model.mat_roughness[index])):
            parameters |= {name: _share(value)} if value >= 0 else {}
        if glow and "emissive_map" not in parameters:
            parameters |= {"emissive": glow, "emissive_strength": float(model.mat_emission[index])}
            parameters |= {"emissive_map": parameters["base_color_map"]} if "base_color_map" in parameters else {}
        if alpha < 1:
            parameters["alpha_mode"] = "blend"
        return Material(self._names[index], parameters)

    def _brightness(self, index: int) -> float:
        """MuJoCo multiplies highlights by the texture too."""
        texture = NONE if index == NONE else self._model.mat_texid[index, Role.RGB]
        return 1.0 if texture == NONE else float(texture_pixels(self._model, texture)[::4, ::4].mean() / 255) ** 2.2

    def _maps(self, *layers: int) -> dict[str, Parameter]:
        """`layers` has a texture or NONE for each role."""

        def first(*choices: tuple[Role, int]) -> tuple[int, int] | None:
            return next(((layers[role], channel) for role, channel in choices if layers[role] != NONE), None)

        def rgb(*roles: Role) -> list[tuple[int, int] | None]:
            return [first(*((role, channel) for role in roles)) for channel in range(3)]

        alpha = first((Role.OPACITY, 0), (Role.RGBA, 3))
        roughness, metallic = first((Role.ROUGHNESS, 0), (Role.ORM, 1)), first((Role.METALLIC, 0), (Role.ORM, 2))
        wanted = {
            "base_color_map": (*rgb(Role.RGB, Role.RGBA), *[alpha] * bool(alpha)),
            "normal_map": (*rgb(Role.NORMAL),),
            "emissive_map": (*rgb(Role.EMISSIVE),),
            "occlusion_map": (first((Role.OCCLUSION, 0), (Role.ORM, 0)),) * 3,
            "metallic_roughness_map": (None, roughness, metallic),
        }
        maps: dict[str, Parameter] = {name: self._image(each) for name, each in wanted.items() if any(each)}
        factors = {"roughness": roughness and 1.0, "metallic": metallic and 1.0, "alpha_mode": alpha and "blend"}
        factors["emissive"] = (1.0, 1.0, 1.0) if "emissive_map" in maps else None
        return maps | {name: value for name, value in factors.items() if value}

    def _make_image(self, channels: tuple[tuple[int, int] | None, ...]) -> ImageMap:
        """Each channel is a texture and one of its own channels, or None for white."""
        textures = {each[0]: texture_pixels(self._model, each[0]) for each in channels if each}
        first, shape = next((texture, pixels.shape[:2]) for texture, pixels in textures.items())
        planes = [_plane(textures[each[0]], each[1], shape) if each else np.full(shape, 255) for each in channels]
        is_flat = self._model.tex_type[first] == TextureType.FLAT.value
        image = Image(self._texture_names[first], np.stack(planes, axis=2).astype(np.uint8))
        return ImageMap(image, sampler=_REPEAT if is_flat else LINEAR_CLAMP)


def _plane(pixels: Array, channel: int, shape: tuple[int, ...]) -> Array:
    """One channel, at this size. A grey image has the same in all."""
    rows, columns = (np.arange(count) * own // count for count, own in zip(shape, pixels.shape, strict=False))
    return pixels[..., min(channel, pixels.shape[2] - 1)][rows][:, columns]


def _share(value: float) -> float:
    return min(max(float(value), 0.0), 1.0)
