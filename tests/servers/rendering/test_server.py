"""Whatever calls led to a scene, valid or not, it looks as if it had been built afresh."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.stage import QUAD, QUAD_TRIANGLES, QUAD_UVS, Stage, place, share_differing, sphere_arrays
from vitrail import Camera, UsageError

POINTS, TRIANGLES = sphere_arrays(4)
SHAPES = (
    {"positions": QUAD, "indices": QUAD_TRIANGLES, "uvs": QUAD_UVS},
    {"positions": POINTS, "indices": TRIANGLES, "normals": POINTS, "uvs": POINTS[:, :2]},
)
KINDS = "texture", "material", "mesh", "multimesh", "light", "instance"  # each refers only to earlier ones
SIZE = 48, 36


class World:
    """A stage, with a plain record of what should be on it. A record's fields are set one call at a time."""

    def __init__(self, stage):
        self.stage, self.server = stage, stage.server
        self.rids = {}  # by key; those of freed things stay
        self.records = {}  # by key, which is a kind and a number

    def create(self, key, fields):
        server, kind = self.server, key[0]
        if kind == "texture":
            self.rids[key] = server.texture_2d_placeholder_create()
        elif kind == "light":
            self.rids[key] = getattr(server, ("omni", "spot", "directional")[key[1] % 3] + "_light_create")()
        else:
            self.rids[key] = getattr(server, f"{kind}_create")()
        self.records[key] = {}
        for name, value in fields.items():
            self.set(key, name, value)

    def set(self, key, name, value):
        server, rid = self.server, self.rids[key]
        given = self.rids.get(value) if name in ("base", "mesh", "material", "base_color_map") else value
        match key[0], name:
            case "texture", _:
                server.texture_2d_update(rid, given)
            case "material" | "light", _:
                getattr(server, f"{key[0]}_set_param")(rid, name, given)
            case "mesh", "shape":
                server.mesh_clear(rid)
                server.mesh_add_surface_from_arrays(rid, **SHAPES[given])
                self.records[key].pop("material", None)
            case "mesh", "material":
                server.mesh_surface_set_material(rid, 0, given)
            case "instance", "material":
                server.instance_geometry_set_material_override(rid, given)
            case "instance", "placed":
                server.instance_set_scenario(rid, self.stage.scenario if given else None)
            case kind, _:
                getattr(server, f"{kind}_set_{name}")(rid, given)
        self.records[key][name] = value

    def free(self, key):
        self.server.free_rid(self.rids[key])
        del self.records[key]

    def copy_to(self, other):
        """Freed things are made and freed there too, before anything is drawn."""
        for key in sorted(self.rids, key=lambda key: KINDS.index(key[0])):
            other.create(key, self.records.get(key, {}))
        for key in self.rids.keys() - self.records.keys():
            other.free(key)


class Chooser:
    def __init__(self, seed, world):
        self.random, self.world = np.random.default_rng(seed), world

    def one_of(self, options):
        return options[self.random.integers(len(options))]

    def key(self, *kinds):
        """Now and then a freed one, or none."""
        pool = self.world.rids if self.random.random() < 0.1 else self.world.records
        return self.one_of([key for key in pool if key[0] in kinds] or [None])

    def transform(self):
        scale = self.random.uniform(0.3, 1, 3) * (self.one_of((1, 1, -1)), 1, 1)
        return place(self.random.uniform(-1.5, 1.5, 3), facing=self.random.normal((0, 0, -1), 0.5), scale=scale)

    def fields(self, kind):
        random = self.random
        return {
            "texture": lambda: {"image": random.integers(0, 256, (*random.integers(1, 4, 2), 4), np.uint8)},
            "material": lambda: {
                "base_color": random.random(4),
                "roughness": random.uniform(0.4, 1),
                "alpha_mode": self.one_of(("opaque", "opaque", "mask", "blend")),
                "base_color_map": self.one_of((None, self.key("texture"))),
            },
            "mesh": lambda: {"shape": self.one_of((0, 1)), "material": self.key("material")},
            "multimesh": lambda: {
                "mesh": self.key("mesh"),
                "transforms": [self.transform() for _ in range(random.integers(3))],
            },
            "light": lambda: {"color": 2 * random.random(3), "shadow": random.random() < 0.4},
            "instance": lambda: {
                "base": self.key("mesh", "multimesh") if random.random() < 0.75 else self.key("light"),
                "placed": random.random() < 0.9,
                "transform": self.transform(),
                "visible": random.random() < 0.8,
                "material": self.one_of((None, self.key("material"))),
            },
        }[kind]()


def act(world, choose):
    """Make one change, or have one refused."""
    kind = choose.one_of(KINDS + ("instance",) * 3)
    key, fields, action = choose.key(kind), choose.fields(kind), choose.random.random()
    freed = world.rids.keys() - world.records.keys()
    if key is None or action < 0.25:
        valid = {name: value for name, value in fields.items() if not (isinstance(value, tuple) and value in freed)}
        world.create((kind, len(world.rids)), valid)
        return
    name, value = choose.one_of(list(fields.items()))
    if key in freed or (isinstance(value, tuple) and value in freed):
        with pytest.raises(UsageError, match="freed"):
            world.set(key, name, value)
    elif action < 0.3:
        world.free(key)
    elif action < 0.4 and isinstance(value, np.ndarray | float):
        with pytest.raises(UsageError):
            world.set(key, name, value * np.nan)
    else:
        world.set(key, name, value)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(1, 8))])
def test_history_leaves_no_trace_in_the_picture(main, seed):
    camera = Camera.look_at((1, 1, 5), (0, 0, 0))
    with Stage(main) as stage, Stage(main) as fresh:
        world = World(stage)
        choose = Chooser(seed, world)
        for each in stage, fresh:
            each.server.environment_set_ambient_light(each.environment, (0.3, 0.3, 0.3))
        for kind in (*sorted(2 * KINDS, key=KINDS.index), *["instance"] * 8):
            world.create((kind, len(world.rids)), choose.fields(kind))
        for step in range(160):
            act(world, choose)
            if step % 8 == 0 or step > 150:
                stage.draw(SIZE, cameras=camera)
        world.copy_to(World(fresh))

        lived, built = (each.draw(SIZE, ("color", "depth"), cameras=camera) for each in (stage, fresh))

    assert built.depth.any()
    assert_allclose(lived.depth, built.depth, rtol=1e-5)
    assert share_differing(lived.color, built.color, levels=1) == 0
