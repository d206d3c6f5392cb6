"""Materials, and keeping their shading up to date."""

import logging
from dataclasses import field

import numpy as np

from ....core.arrays import U8, Ints
from ....core.dataclass import dataclass
from ....core.rid import RID, Kind, Owner
from ..device.commands import WriteBuffer
from ..device.queue import CommandQueue
from ..device.resources import Buffer, Sampled, Sampler, TextureKind
from ..materials.parameters import TextureMap
from ..materials.shading import Shading, ShadingPlan
from ..materials.standard import PER_INSTANCE, outline_textures, plan_shading
from ..materials.values import DEFAULTS, Uniforms, Value, Values, numbers
from ..shaders.bindings import Bindings
from .changes import Change, Changes
from .shaders import Shaders
from .textures import MAGENTA, Image, Textures

log = logging.getLogger("vitrail")

ENGINE_TEXTURE_UNITS = 8
_LOST = TextureMap(RID(0))


@dataclass(slots=True, eq=False)
class Material:
    """A material's values, and its shading once it has been drawn."""

    label: str
    values: Values
    shader: int = 0  # a user's; unless it is a surface shader, only the render state among `values` then counts
    custom: Uniforms = field(default_factory=dict)
    has_alpha_mode: bool = False  # until it is given one, that follows the base colour's alpha
    shading: Shading | None = None  # made when first drawn
    blocks: dict[str, Buffer] = field(default_factory=dict)  # of uniforms
    warned: frozenset[str] = frozenset()

    def release(self, queue: CommandQueue) -> None:
        while self.blocks:
            queue.free(self.blocks.popitem()[1])


class Materials(Owner[Material]):
    """The table of materials. Edits take effect at the next `refresh`."""

    def __init__(
        self, queue: CommandQueue, changes: Changes, textures: Textures, shaders: Shaders, anisotropy: int
    ) -> None:
        super().__init__(Kind.MATERIAL)
        self.factors = self.column("factors", np.float32, np.zeros(8))  # as `passes/instancing.py` streams them
        self._queue, self._changes, self._anisotropy = queue, changes, anisotropy
        self._textures, self._shaders = textures, shaders
        self._edited: set[int] = set()  # rows
        self._stale: set[int] = set()  # those whose shading must be made again
        for sources in textures, shaders:
            sources.replaced = self._stale
        self._lost_image, self._white = Image("magenta", MAGENTA), Image("white", np.full_like(MAGENTA, 255))
        self.missing = self.create("missing", {"base_color": (1, 0, 1, 1), "unlit": True, "double_sided": True})

    def __len__(self) -> int:
        return super().__len__() - 1  # `missing` is ours

    def create(self, label: str, values: dict[str, Value], custom: Uniforms | None = None, shader: int = 0) -> RID:
        rid = self.add(Material(label, dict(DEFAULTS)))
        self.set_shader(rid.row, shader)
        self.edit(rid.row, values, custom)
        return rid

    def set_shader(self, row: int, shader: int) -> None:
        material = self.by_row[row]
        material.shader = shader
        if shader:
            self._shaders.users.setdefault(shader, set()).add(row)
        if material.shading:
            self._stale.add(row)

    def edit(self, row: int, values: dict[str, Value], custom: Uniforms | None = None) -> None:
        material = self.by_row[row]
        material.has_alpha_mode |= "alpha_mode" in values
        if "base_color" in values and not material.has_alpha_mode:
            mode = "blend" if numbers(values, "base_color")[3] < 1 else "opaque"
            if mode != material.values["alpha_mode"]:
                values = values | {"alpha_mode": mode}
        material.values.update(values)
        material.custom.update(custom or {})
        for value in (*values.values(), *(custom or {}).values()):
            if isinstance(value, TextureMap):
                self._textures.users.setdefault(value.texture, set()).add(row)
        self.factors[row, :6] = [number for name in PER_INSTANCE for number in numbers(material.values, name)]
        if material.shading:
            (self._stale if custom or not values.keys() <= set(PER_INSTANCE) else self._edited).add(row)

    def free(self, rows: Ints) -> None:
        for row in rows.tolist():
            self.by_row[row].release(self._queue)
        self._changes.note_resources(Change.REPLACED, self.rids[rows])
        self.release(rows)

    def refresh(self) -> None:
        """Apply the edits, and note them as changes."""
        if self._textures.updated:
            self._follow_textures()
        if not (self._stale or self._edited):
            return
        for row in list(self._stale):
            material = self.by_row.get(row)
            if material and material.shading:
                old, material.shading = material.shading, self.shade(material)
                self._edited.add(row)
                if material.shading != old:
                    self._changes.note_resources(Change.REPLACED, self.rids.item(row))
            self._stale.remove(row)
        self._changes.note_resources(Change.RESTYLED, self.rids[list(self._edited & self.by_row.keys())])
        self._edited.clear()

    def _follow_textures(self) -> None:
        for texture, replaced in list(self._textures.updated.items()):
            for row in self._textures.users.get(texture, ()):
                if not (material := self.by_row.get(row)) or not material.shading or row in self._stale:
                    continue
                if material.shader or texture in outline_textures(material.values, material.shading.key.traits):
                    (self._stale if replaced else self._edited).add(row)
                    continue
                if replaced:
                    material.shading = self.shade(material)
                self._changes.note_resources(Change.REBOUND if replaced else Change.REPAINTED, self.rids.item(row))
            del self._textures.updated[texture]

    def shading(self, row: int) -> Shading:
        material = self.by_row[row]
        material.shading = material.shading or self.shade(material)
        return material.shading

    def shade(self, material: Material) -> Shading:
        plan = self._plan(material)
        if plan.dropped:
            self._warn(
                material,
                f"has more maps than this device has texture units, so {', '.join(plan.dropped)} "
                "will be left out. Use fewer maps, or another driver.",
            )
        resources: dict[str, Buffer | Sampled] = {
            name: self._sampled(material, source, srgb, plan.kinds.get(name, "2d"), name == plan.premultiplied)
            for name, (source, srgb) in plan.textures.items()
        }
        resources |= {name: self._uploaded(material, name, block) for name, block in plan.blocks.items() if block.size}
        bindings = Bindings.of(**resources)
        return Shading(plan.key._replace(layout=bindings.layout), bindings.group)

    def _uploaded(self, material: Material, name: str, block: U8) -> Buffer:
        buffer = material.blocks.get(name)
        if buffer is None or buffer.size != block.size:
            material.blocks[name] = self._queue.create(Buffer(label=material.label, size=block.size, usage="uniform"))
            self._queue.free(buffer)
        self._queue.add(WriteBuffer(material.blocks[name], block))
        return material.blocks[name]

    def _plan(self, material: Material) -> ShadingPlan:
        units = self._queue.capabilities.max_texture_units - ENGINE_TEXTURE_UNITS
        if code := self._shaders.get(material.shader):
            from ..materials.custom import plan_custom_shading

            return plan_custom_shading(code, material.values, material.custom, units)
        if material.shader:
            self._warn(material, "has a shader that was freed, and shows magenta. Free the material first.")
            return plan_shading(DEFAULTS | {"unlit": True, "double_sided": True, "base_color_map": _LOST}, 1)
        return plan_shading(material.values, units)

    def _sampled(
        self, material: Material, source: TextureMap | None, srgb: bool, kind: TextureKind, premultiplied: bool
    ) -> Sampled:
        if source is None or source is _LOST:
            return Sampled((self._lost_image if source else self._white).texture(self._queue, srgb, kind), Sampler())
        image, sampler = self._textures.get(source.texture), source.sampler
        if image is None:
            self._warn(material, "uses a texture that was freed, and shows magenta. Set another, or None.")
        elif wanted := image.unfit_as(kind):
            self._warn(material, f"reads {image.label!r} in layers, and shows magenta. Put {wanted} in a row.")
            image = None
        if sampler.min_filter == sampler.mag_filter == sampler.mip_filter == "linear":
            sampler = sampler._replace(anisotropy=max(sampler.anisotropy, self._anisotropy))
        return Sampled((image or self._lost_image).texture(self._queue, srgb, kind, premultiplied), sampler)

    def _warn(self, material: Material, message: str) -> None:
        if message not in material.warned:
            material.warned |= {message}
            log.warning("Material %r %s", material.label, message)
