"""One run through a method's passes: what it looks at, what it works with, and what the passes leave each other."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ....core.arrays import Ints
from ..culling.draw_list import DrawList
from ..culling.viewpoints import WHOLE, Part, Viewpoints
from ..device.commands import Attachment, Draw, RenderPass
from ..device.pipeline import Blend, TargetLayout
from ..device.resources import NEAREST_CLAMP, Format, Sampled, Size, Texture
from ..lighting.light_set import LightSet
from ..options import RenderOptions
from ..shaders.inputs import Inputs
from ..storage.environments import RGBA, Environment, Sky
from ..storage.storage import Storage
from ..storage.viewports import CameraState
from .graph import Slot
from .pipelines import PassKind, Pipelines
from .runs import MeshDraws, Runs, gather_runs
from .workspace import Workspace

MAX_VIEWS = 96  # as many as fit the 16 KiB uniform block that every device has
_VIEWS_BYTES = 16 * (2 + 9 * MAX_VIEWS)


@dataclass(slots=True)
class Tally:
    objects: int = 0
    triangles: int = 0
    draw_calls: int = 0
    shadow_maps: int = 0

    def add(self, other: "Tally") -> None:
        for name in self.__slots__:
            setattr(self, name, getattr(self, name) + getattr(other, name))


class Sketched(NamedTuple):
    picture: Texture
    opaque: bool


class Kit:
    """What all the shots of one server work with."""

    def __init__(self, storage: Storage, options: RenderOptions, *, max_lights: int, packed_color: bool) -> None:
        self.storage, self.queue, self.options = storage, storage.queue, options
        self.max_lights = max_lights
        self.packed_color = packed_color and Format.RG11B10F in self.queue.capabilities.sample_counts
        self.pipelines = Pipelines(self.queue)
        self.mesh_draws = MeshDraws(self.pipelines)
        self.constants: dict[str, Texture] = {}  # made when first needed
        self.tally = Tally()


@dataclass(eq=False, kw_only=True)
class Shot:
    """Its targets hold a column of pictures, one for each eye."""

    kit: Kit
    workspace: Workspace
    draw_list: DrawList
    eyes: Viewpoints
    scenarios: Ints  # of each eye
    camera: CameraState  # for its layers and switches
    environment: Environment
    background: RGBA  # sRGB, where no sky is drawn
    size: Size  # of one picture
    column: int  # how many pictures the targets have room for
    samples: int
    outputs: tuple[Slot, ...]
    part: Part = WHOLE
    backdrop: Texture | None = None  # a picture in place of the background colour
    in_pieces: bool = False  # the scene's light and depth are kept, for the shot that `resumes` it
    resumes: bool = False
    sketched: Sketched | None = None  # what was drawn immediately, in place of the scene's picture
    running: str = ""  # the name of the pass
    due: set[Slot] = field(default_factory=set)  # what the running pass is to write
    inputs: dict[Slot, Inputs] = field(default_factory=dict)
    images: dict[Slot, Texture] = field(default_factory=dict)

    @property
    def extent(self) -> Size:
        """The size of the targets."""
        return self.size[0], self.size[1] * self.column

    @property
    def sky(self) -> Sky | None:
        return self.kit.storage.skies.get(self.environment.sky)

    @property
    def shows_sky(self) -> bool:
        return self.environment.background == "environment" and self.sky is not None

    @property
    def starts_from_background(self) -> bool:
        """What adds or multiplies needs the background under it, and cannot be laid over it afterwards."""
        return self.in_pieces or not self.draw_list.features.isdisjoint(("BLEND_ADD", "BLEND_MULTIPLY"))

    @cached_property
    def visible(self) -> tuple[Ints, Ints | None]:
        """The items in view and, in a column, the eye that sees each."""
        planes, draw_list, mask = (
            self.eyes.planes if self.camera.cull_objects else None,
            self.draw_list,
            self.camera.cull_mask,
        )
        if self.column > 1:
            return draw_list.cull_views(planes, self.scenarios, mask)
        return draw_list.cull(None if planes is None else planes[0], draw_list.seen_on, mask), None

    @cached_property
    def has_blending(self) -> bool:
        items = self.visible[0]
        return bool(len(items) and items[-1] >= self.draw_list.first_blended)

    @cached_property
    def has_transmission(self) -> bool:
        transmissive = self.draw_list.transmissive
        return bool(transmissive.any() and transmissive[self.draw_list.batch[self.visible[0]]].any())

    @cached_property
    def runs(self) -> Runs:
        (items, views), (width, height), tally = self.visible, self.size, self.kit.tally
        scissors = None
        if self.column > 1 and not self.kit.queue.capabilities.clip_distances:
            scissors = [(0, view * height, width, height) for view in range(len(self.eyes))]
        ids = Slot.ID in self.outputs
        runs = gather_runs(
            self.draw_list, items, views, self.eyes, self.workspace, label="scene", ids=ids, scissors=scissors
        )
        tally.objects += len(items)
        tally.triangles += int(self.draw_list.triangles.take(self.draw_list.batch.take(items)).sum())
        return runs

    @cached_property
    def lights(self) -> LightSet:
        return LightSet(self.draw_list, self.eyes, self.scenarios, self.camera, self.kit.max_lights)

    @cached_property
    def views(self) -> Inputs:
        """What `views.glsl` reads."""
        defines = [] if self.eyes.perspective else ["ORTHOGRAPHIC"]
        if self.column > 1:
            defines += [f"MANY_VIEWS {MAX_VIEWS}"] + ["CLIP_TO_VIEW"] * self.kit.queue.capabilities.clip_distances
        block = self.eyes.uniforms(self.size, self.column, self.part)
        return Inputs.of(*defines, Views=self.workspace.stream("views", block, at_least=_VIEWS_BYTES))

    @property
    def behind(self) -> Inputs:
        """What `background.glsl` reads, beside the environment."""
        return Inputs.of("BACKDROP", backdrop=Sampled(self.backdrop, NEAREST_CLAMP)) if self.backdrop else Inputs()

    def read(self, *slots: Slot) -> Inputs:
        joined = Inputs()
        for slot in slots:
            joined |= self.inputs.get(slot, Inputs())
        return joined

    def target(self, label: str, format: Format, *, mips: int = 1) -> Texture:
        return self.workspace.texture(label, self.extent, format, mips=mips)

    def render(self, label: str, colors: Sequence[Attachment], depth: Attachment | None, draws: list[Draw]) -> None:
        self.kit.tally.draw_calls += len(draws)
        self.kit.queue.add(RenderPass(label, tuple(colors), depth, draws))

    def fill(self, shader: str, inputs: Inputs, target: Texture, blend: Blend | None = None) -> None:
        """Run a fragment shader over a whole target."""
        pipeline = self.kit.pipelines.fullscreen(shader, PassKind.of(inputs, TargetLayout((target.format,))), blend)
        attachment = Attachment(target, None if blend else (0, 0, 0, 0))
        self.render(self.running, (attachment,), None, [Draw(pipeline, (inputs.group,), 3)])
