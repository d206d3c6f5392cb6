"""Random calls to a RenderingServer, with a plain record of the scene that they should leave."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest

from tests.support.stage import QUAD, QUAD_TRIANGLES, QUAD_UVS, Stage, place, sphere_arrays
from vitrail import BlendShape, Camera, Renderer, ShaderError, UsageError, transform_2d


class Key(NamedTuple):
    """A thing, by a name that means the same in every world."""

    kind: str
    number: int


class Field(NamedTuple):
    """One call's worth of a thing's state. `call` is a method's name, or takes the server, the RID and the value."""

    choose: Callable
    call: str | Callable
    plural: str | None = None  # the twin that takes many RIDs, and a value for each


POINTS, TRIANGLES = sphere_arrays(4)
UPPER = (POINTS[:, 1:2] + 1) / 2
SHAPES = (
    {"positions": QUAD, "indices": QUAD_TRIANGLES, "uvs": QUAD_UVS},
    {
        "positions": POINTS,
        "indices": TRIANGLES,
        "normals": POINTS,
        "uvs": POINTS[:, :2],
        "joints": [(0, 1, 0, 0)] * len(POINTS),
        "weights": np.hstack((UPPER, 1 - UPPER, 0 * UPPER, 0 * UPPER)),
        "blend_shapes": [BlendShape(POINTS * (1, 0, 0)), BlendShape(POINTS * 0 + (0, 1, 0))],
    },
)
SHADERS = [
    f"#type surface\nuniform vec3 tint;\nvoid surface(inout Surface s) {{ s.{line}; }}"
    for line in ("albedo = tint", "emission = tint * abs(vitrail_user_matrix[3].xyz)")
]
LIGHTS = "omni", "spot", "directional"


def _set_shape(server, mesh, shape):
    server.mesh_clear(mesh)
    server.mesh_add_surface_from_arrays(mesh, **SHAPES[shape], dynamic=True)


def _draw_in(server, item, content):
    rect, color, texture = content
    server.canvas_item_clear(item)
    server.canvas_item_add_rect(item, rect, color)
    if texture is not None:
        server.canvas_item_add_texture_rect(item, np.add(rect, (3, 3, 0, 0)), texture)


def _parameter(kind, name, choose):
    return Field(choose, lambda server, rid, value: getattr(server, f"{kind}_set_param")(rid, name, value))


def _spread(name):
    """For a call whose value is keywords."""
    return lambda server, rid, keywords: getattr(server, name)(rid, **keywords)


# A fresh world sets the fields in this order. Each `choose` takes a `Chooser`, and the thing's present fields.
FIELDS = {
    "texture": {
        "image": Field(lambda c, _: c.integers(0, 256, (*c.integers(1, 4, 2), 4), np.uint8), "texture_2d_update")
    },
    "shader": {"code": Field(lambda c, _: c.one_of(*SHADERS), "shader_set_code")},
    "sky": {},
    "material": {
        "base_color": _parameter("material", "base_color", lambda c, _: c.uniform(0.1, 1, 4)),
        "roughness": _parameter("material", "roughness", lambda c, _: c.uniform(0.4, 1)),
        "alpha_mode": _parameter("material", "alpha_mode", lambda c, _: c.one_of("opaque", "opaque", "mask", "blend")),
        "map": _parameter("material", "base_color_map", lambda c, _: c.one_of(None, c.key("texture"))),
    },
    "own_material": {"tint": _parameter("material", "tint", lambda c, _: c.random(3))},
    "mesh": {
        "shape": Field(lambda c, _: c.one_of(0, 1), _set_shape),
        "material": Field(
            lambda c, _: c.key("material", "own_material"), lambda s, r, v: s.mesh_surface_set_material(r, 0, v)
        ),
        "positions": Field(
            lambda c, now: SHAPES[now["shape"]]["positions"] * c.uniform(0.5, 1.5, 3) + c.uniform(-1, 1, 3),
            lambda s, r, v: s.mesh_surface_update(r, positions=v),
        ),
        "indices": Field(
            lambda c, now: SHAPES[now["shape"]]["indices"][c.integers(2) :],
            lambda s, r, v: s.mesh_surface_update(r, indices=v),
        ),
    },
    "multimesh": {
        "mesh": Field(lambda c, _: c.key("mesh"), "multimesh_set_mesh"),
        "transforms": Field(lambda c, _: c.transforms(c.one_of(0, 2, 2, 3)), "multimesh_set_transforms"),
        "colors": Field(lambda c, now: c.one_of(None, c.random((len(now["transforms"]), 3))), "multimesh_set_colors"),
        "visible": Field(lambda c, _: c.one_of(-1, -1, 1), "multimesh_set_visible_instances"),
    },
    "skeleton": {"bones": Field(lambda c, _: c.transforms(c.one_of(2, 2, 3)), "skeleton_set_bone_transforms")},
    "light": {
        "color": Field(lambda c, _: 2 * c.random(3), "light_set_color"),
        "shadow": Field(lambda c, _: c.often(0.6), "light_set_shadow"),
        "bias": _parameter("light", "shadow_bias", lambda c, _: c.uniform(1, 8)),
        "mask": Field(lambda c, _: c.one_of(1, 3, 3), "light_set_cull_mask"),
    },
    "environment": {
        "ambient": Field(lambda c, _: c.uniform(0.1, 0.5, 3), "environment_set_ambient_light"),
        "background": Field(lambda c, _: c.one_of("environment", c.random(3)), "environment_set_background"),
        "sky": Field(lambda c, _: c.one_of(None, c.key("sky")), "environment_set_sky"),
        "tonemap": Field(lambda c, _: c.one_of("linear", "linear", "neutral"), "environment_set_tonemap"),
        "fog": Field(
            lambda c, _: {"enabled": c.often(0.2), "density": c.uniform(0, 0.1)}, _spread("environment_set_fog")
        ),
        "glow": Field(lambda c, _: c.often(0.2), "environment_set_glow"),
    },
    "scenario": {"environment": Field(lambda c, _: c.key("environment"), "scenario_set_environment")},
    "camera": {
        "pose": Field(lambda c, _: Camera.look_at(c.uniform((-2, -2, 3.5), (2, 2, 5)), (0, 0, 0)), "camera_set"),
        "mask": Field(lambda c, _: c.one_of(1, 3, 3), "camera_set_cull_mask"),
        "environment": Field(lambda c, _: c.one_of(None, c.key("environment")), "camera_set_environment"),
    },
    "instance": {
        "base": Field(lambda c, _: c.key("mesh", "multimesh") if c.often(0.7) else c.key("light"), "instance_set_base"),
        "scenario": Field(
            lambda c, _: Key("scenario", 0) if c.often(0.85) else c.key("scenario"), "instance_set_scenario"
        ),
        "transform": Field(lambda c, _: c.transforms(1)[0], "instance_set_transform", "instances_set_transforms"),
        "visible": Field(lambda c, _: c.often(0.8), "instance_set_visible", "instances_set_visible"),
        "layers": Field(lambda c, _: c.one_of(1, 1, 2, 3), "instance_set_layer_mask", "instances_set_layer_masks"),
        "id": Field(lambda c, _: c.integers(1, 2**32), "instance_set_id", "instances_set_ids"),
        "casting": Field(
            lambda c, _: c.one_of("on", "on", "on", "off", "shadows_only"), "instance_geometry_set_cast_shadows_setting"
        ),
        "material": Field(
            lambda c, _: c.one_of(None, c.key("material", "own_material")), "instance_geometry_set_material_override"
        ),
        "skeleton": Field(lambda c, _: c.one_of(None, c.key("skeleton")), "instance_attach_skeleton"),
        "color": Field(lambda c, _: c.random(4), "instance_set_color", "instances_set_colors"),
        "weights": Field(lambda c, _: c.uniform(-1, 1, c.integers(3)), "instance_set_blend_shape_weights"),
        "user": Field(lambda c, _: c.random((4, 4)), "instance_set_user_matrix", "instances_set_user_matrices"),
    },
    "canvas": {},
    "canvas_item": {
        "parent": Field(lambda c, now: c.parent_for(now["key"]), "canvas_item_set_parent"),
        "content": Field(lambda c, _: (c.uniform(2, 12, 4), c.random(4), c.one_of(None, c.key("texture"))), _draw_in),
        "transform": Field(
            lambda c, _: transform_2d(c.uniform(0, 12, 2)), "canvas_item_set_transform", "canvas_items_set_transforms"
        ),
        "modulate": Field(lambda c, _: c.uniform(0.5, 1, 4), "canvas_item_set_modulate", "canvas_items_set_modulates"),
        "visible": Field(lambda c, _: c.often(0.8), "canvas_item_set_visible", "canvas_items_set_visible"),
        "z": Field(lambda c, _: c.integers(-1, 2), "canvas_item_set_z_index", "canvas_items_set_z_indices"),
    },
    "viewport": {
        "scenario": Field(lambda *_: Key("scenario", 0), "viewport_set_scenario"),
        "camera": Field(lambda *_: Key("camera", 0), "viewport_attach_camera"),
        "canvas": Field(lambda *_: Key("canvas", 0), "viewport_attach_canvas"),
        "size": Field(lambda c, _: c.one_of((48, 36), (41, 43)), lambda s, r, v: s.viewport_set_size(r, *v)),
        "msaa": Field(lambda c, _: c.one_of(1, 1, 1, 4), "viewport_set_msaa_3d"),
    },
}
LASTING = {Key(kind, 0) for kind in ("scenario", "camera", "canvas", "viewport")}  # or there would be nothing to see
AT_FIRST = {"instance": 10, "canvas_item": 3, "light": 3, "mesh": 3, "material": 2, "texture": 2}  # and one of others


class World(Stage):
    """`record` holds the last value of each field, in the order of their setting."""

    def __init__(self, main):
        super().__init__(main)
        self.main, self.rids, self.freed, self.record = main, {}, set(), {}

    def fields_of(self, key):
        return {"key": key} | {name: value for (owner, name), value in self.record.items() if owner == key}

    def create(self, key):
        server, (kind, number) = self.server, key
        match kind:
            case "texture":
                self.rids[key] = server.texture_2d_placeholder_create()
            case "shader":
                self.rids[key] = server.shader_create(SHADERS[0])
            case "sky":
                self.rids[key] = server.sky_create(np.random.default_rng(number).random((4, 8, 3)))
            case "own_material":
                self.rids[key] = server.material_create(shader=self.rids[Key("shader", 0)])
            case "light":
                self.rids[key] = getattr(server, f"{LIGHTS[number % 3]}_light_create")()
            case _:
                self.rids[key] = getattr(server, f"{kind}_create")()
        if key == Key("scenario", 0):  # a wall, for shadows to fall on
            server.instance_set_id(
                server.instance_create(self.quad_mesh(), self.rids[key], place((0, 0, -2), scale=3)), 1
            )

    def set(self, key, name, value):
        call, rid, given = FIELDS[key.kind][name].call, self.rids[key], self._given(value)
        getattr(self.server, call)(rid, given) if isinstance(call, str) else call(self.server, rid, given)
        self._note(key, name, value)

    def set_many(self, keys, name, values):
        getattr(self.server, FIELDS[keys[0].kind][name].plural)([self.rids[key] for key in keys], values)
        for key, value in zip(keys, values, strict=True):
            self._note(key, name, value)

    def free(self, keys):
        self.server.free_rids([self.rids[key] for key in keys])
        self.freed |= set(keys)

    def snapshot(self):
        return list(self.rids), set(self.freed), dict(self.record)

    def build(self, keys, freed, record):
        """Make a snapshot's scene. What was freed is made and freed here too, before anything is drawn."""
        for key in keys:
            self.create(key)
        order = [(kind, name) for kind, fields in FIELDS.items() for name in fields]
        for key, name in sorted(record, key=lambda entry: order.index((entry[0].kind, entry[1]))):
            self.set(key, name, record[key, name])
        self.free(freed)

    def picture(self, manner):
        """The arrays of the viewport as a frame shows it, as a sensor, from two cameras at once, or in each world."""
        server, viewport = self.server, self.rids[Key("viewport", 0)]
        if manner == "worlds":
            worlds = [rid for key, rid in self.rids.items() if key.kind == "scenario" and key not in self.freed]
            cameras = [self.record[Key("camera", 0), "pose"]] * len(worlds)
            return server.viewport_render(viewport, cameras, scenarios=worlds, outputs=("color", "id")).arrays
        if manner == "immediate":
            self._draw_immediately(Renderer(self.main, viewport))
        if manner in ("shown", "immediate"):
            server.viewport_draw(viewport)
            return server.viewport_get_frame(viewport).arrays
        cameras = [Camera.look_at((x, 2, 7), (0, 0, 0)) for x in (-4, 4)] if manner == "views" else None
        return server.viewport_render(viewport, cameras, outputs=("color", "depth", "id")).arrays

    def _draw_immediately(self, renderer):
        """The instances of meshes and lights, as the record has them."""
        instances = [self.fields_of(key) for key in self.rids if key.kind == "instance"]
        placed = [(each["base"], each["transform"]) for each in instances if each["base"] not in {None, *self.freed}]
        lights = [(self.rids[base], transform) for base, transform in placed if base.kind == "light"]
        with renderer.begin_scene(self.record[Key("camera", 0), "pose"], self.environment, lights):
            for nth, (base, transform) in enumerate(placed):
                if base.kind == "mesh":
                    (renderer.submit if nth % 3 else renderer.draw_indexed)(self.rids[base], None, transform)

    def _given(self, value):
        if isinstance(value, Key):
            return self.rids[value]
        return tuple(map(self._given, value)) if type(value) is tuple else value

    def _note(self, key, name, value):
        before = self.record.pop((key, name), ())
        if name == "shape":
            reset = "material", "positions", "indices"
        else:
            reset = ("colors",) * (name == "transforms" and len(value) != len(before))
        for other in reset:
            self.record.pop((key, other), None)
        self.record[key, name] = value


class Chooser(np.random.Generator):
    def __init__(self, seed, world):
        super().__init__(np.random.PCG64(seed))
        self.world = world

    def often(self, share):
        return bool(self.random() < share)

    def one_of(self, *options):
        return options[self.integers(len(options))]

    def alive(self, *kinds):
        return [key for key in self.world.rids if key.kind in kinds and key not in self.world.freed]

    def key(self, *kinds):
        return self.one_of(*self.alive(*kinds) or [None])

    def parent_for(self, item):
        elders = [key for key in self.alive("canvas_item") if key.number < item.number]
        return self.one_of(Key("canvas", 0), self.one_of(None, *elders * 3) if elders else Key("canvas", 0))

    def transforms(self, count):
        def one():
            scale = self.uniform(0.4, 1, 3) * (self.one_of(1, 1, -1), 1, 1)
            return place(self.uniform(-1.5, 1.5, 3), facing=self.normal((0, 0, -1), 0.5), scale=scale)

        return np.reshape([one() for _ in range(count)], (count, 4, 4))

    def value(self, key, name):
        return FIELDS[key.kind][name].choose(self, self.world.fields_of(key))

    def begin(self):
        for kind in FIELDS:
            for _ in range(AT_FIRST.get(kind, 1)):
                self.create(kind)

    def create(self, kind):
        world = self.world
        world.create(key := Key(kind, sum(other.kind == kind for other in world.rids)))
        for name in FIELDS[kind]:
            world.set(key, name, self.value(key, name))

    def act(self):
        """Make one change, or have one refused."""
        world, action = self.world, self.random()
        kind = self.one_of(*FIELDS, *["instance"] * 6, "light", "mesh", "material", "canvas_item")
        if kind == "own_material" and Key("shader", 0) in world.freed:
            return
        keys = [key for key in self.alive(kind) if self.often(0.5)] or self.alive(kind)
        if not keys or action < 0.08:
            self.create(kind)
        elif action < 0.14:
            world.free([key for key in keys[:2] if key not in LASTING])
        elif FIELDS[kind]:
            key, name = self.one_of(*keys), self.one_of(*FIELDS[kind])
            if action < 0.3:
                self.blunder(key, name)
            elif action < 0.5 and FIELDS[kind][name].plural:
                world.set_many(keys, name, [self.value(key, name) for key in keys])
            else:
                world.set(key, name, self.value(key, name))

    def move(self):
        """Only shift the camera or some instances, after which most of a frame's commands are kept."""
        world, camera = self.world, Key("camera", 0)
        if self.often(0.3) or not (keys := [key for key in self.alive("instance") if self.often(0.3)]):
            world.set(camera, "pose", self.value(camera, "pose"))
        else:
            shifted = [place(self.normal(0, 0.5, 3)) @ world.record[key, "transform"] for key in keys]
            world.set_many(keys, "transform", shifted)

    def blunder(self, key, name):
        world, value = self.world, self.value(key, name)
        if name in ("shape", "content", "size", "fog"):  # these are more than one call, or more than one argument
            return
        wrong = [object()]
        if isinstance(value, Key):
            wrong += [Key("viewport", 0), *sorted(other for other in world.freed if other.kind == value.kind)]
        elif isinstance(value, np.ndarray | float) and np.size(value):
            wrong += [value * np.nan, np.zeros((2, 3, 5, 7))]
        elif isinstance(value, str):
            wrong += [value + "?"]
        attempts = [(key, each) for each in wrong]
        attempts += [(other, value) for other in sorted(world.freed) if other.kind == key.kind][:1]
        target, value = self.one_of(*attempts)
        with pytest.raises((UsageError, ShaderError)):
            world.set(target, name, value)
