"""Materials, and keeping their shading up to date."""

import logging
from dataclasses import dataclass

import numpy as np

from ....core.rid import RID, Kind, Owner
from ..device.commands import WriteBuffer
from ..device.queue import CommandQueue
from ..device.resources import Buffer, Sampled
from ..materials.parameters import TextureMap
from ..materials.shading import PER_INSTANCE, Shading, plan_shading
from ..materials.values import DEFAULTS, Value, Values, numbers
from ..shaders.inputs import Inputs
from .textures import MAGENTA, Image

log = logging.getLogger("vitrail")

ENGINE_TEXTURE_UNITS = 8


@dataclass(slots=True, eq=False)
class Material:
    label: str
    values: Values
    shading: Shading | None = None  # made when first drawn
    uniforms: Buffer | None = None
    warned: frozenset[str] = frozenset()


class Materials(Owner[Material]):
    def __init__(self, queue: CommandQueue, textures: Owner[Image], anisotropy: int) -> None:
        super().__init__(Kind.MATERIAL)
        self.factors = self.column("factors", np.float32, np.zeros(8))  # as `passes/runs.py` streams them
        self.edits = 0  # counts them, for what caches a material's outline
        self._queue, self._textures, self._anisotropy = queue, textures, anisotropy
        self._stale: set[int] = set()
        self._lost_image = Image("magenta", MAGENTA)
        self.missing = self.create("missing", {"base_color": (1, 0, 1, 1), "unlit": True, "double_sided": True})

    def __len__(self) -> int:
        return super().__len__() - 1  # `missing` is ours

    def create(self, label: str, values: dict[str, Value]) -> RID:
        rid = self.add(Material(label, dict(DEFAULTS)))
        self.edit(rid.row, values)
        return rid

    def edit(self, row: int, values: dict[str, Value]) -> None:
        material = self.by_row[row]
        material.values.update(values)
        self.factors[row, :6] = [number for name in PER_INSTANCE for number in numbers(material.values, name)]
        self.edits += 1
        if material.shading and not values.keys() <= set(PER_INSTANCE):
            self._stale.add(row)

    def textures_replaced(self) -> None:
        self.edits += 1
        self._stale.update(row for row, material in self.by_row.items() if material.shading and material.shading.group)

    def refresh(self) -> bool:
        """Apply the edits, and tell whether any material now needs another pipeline or other resources."""
        changed = False
        for row in self._stale & self.by_row.keys():
            material = self.by_row[row]
            if old := material.shading:
                material.shading = None
                try:
                    changed |= self.shading(row) != old
                except BaseException:
                    material.shading = old
                    raise
        self._stale.clear()
        return changed

    def shading(self, row: int) -> Shading:
        material = self.by_row[row]
        material.shading = material.shading or self._shade(material)
        return material.shading

    def _shade(self, material: Material) -> Shading:
        plan = plan_shading(material.values, self._queue.capabilities.max_texture_units - ENGINE_TEXTURE_UNITS)
        if plan.dropped:
            self._warn(
                material,
                f"has more maps than this device has texture units, so {', '.join(plan.dropped)} "
                "will be left out. Use fewer maps, or another driver.",
            )
        resources: dict[str, Buffer | Sampled] = {
            name: self._sampled(material, source, srgb) for name, (source, srgb) in plan.textures.items()
        }
        if plan.uniforms.size:
            if material.uniforms is None or material.uniforms.size != plan.uniforms.size:
                resized = self._queue.create(Buffer(label=material.label, size=plan.uniforms.size, usage="uniform"))
                self._queue.free(material.uniforms)
                material.uniforms = resized
            self._queue.add(WriteBuffer(material.uniforms, plan.uniforms))
            resources["Material"] = material.uniforms
        inputs = Inputs.of(**resources)
        return Shading(plan.kind._replace(layout=inputs.layout), inputs.group)

    def _sampled(self, material: Material, source: TextureMap, srgb: bool) -> Sampled:
        image, sampler = self._textures.get(source.texture), source.sampler
        if image is None:
            self._warn(material, "uses a texture that was freed, and shows magenta. Set another, or None.")
        if sampler.min_filter == sampler.mag_filter == sampler.mip_filter == "linear":
            sampler = sampler._replace(anisotropy=max(sampler.anisotropy, self._anisotropy))
        return Sampled((image or self._lost_image).texture(self._queue, srgb), sampler)

    def _warn(self, material: Material, message: str) -> None:
        if message not in material.warned:
            material.warned |= {message}
            log.warning("Material %r %s", material.label, message)
