"""Whatever a public constructor, call or property is given, it works or raises one of our errors.

Each call gets good arguments but for one. What it accepts is then used, since a value may fail only when it is drawn.
"""

import contextlib
import enum
import inspect
import random
import traceback
from pathlib import Path
from types import FunctionType

import mujoco
import numpy as np
import pytest
import trimesh

import vitrail
from tests.support.car import write_car
from tests.support.stage import QUAD, QUAD_TRIANGLES
from vitrail import Camera

JUNK = (None, -1, 0, 2**70, 0.5, np.nan, "", "x\0", b"x", [], [1, [2]], ["a", "b"], {"a": 1}, object(), np.ones((2, 3)))
SLOW = {"Main.setup": 8, "render": 2, "render_batch": 1}  # so many of the junk, for each argument

FRONT = Camera.look_at((0, 0, 4), (0, 0, 0))
BOX, POINTS, RECT, EYE = [(-1, -1, -1), (1, 1, 1)], [(1, 1), (4, 0), (0, 4)], (0, 0, 4, 4), np.eye(4)
SHADER = """#type vertex
void main() { gl_Position = vec4(0.0); }
#type fragment
out vec4 color;
void main() { color = vec4(1.0); }
"""

MUJOCO_MODEL = mujoco.MjModel.from_xml_string("""<mujoco> <worldbody> <geom size="1"/> </worldbody>
<asset> <texture name="plain" builtin="flat" width="2"/> </asset> </mujoco>""")
mujoco.mj_forward(MUJOCO_MODEL, MUJOCO_DATA := mujoco.MjData(MUJOCO_MODEL))

# Vitrail makes these, and users only get them.
NOT_CONSTRUCTED = """AnimationPlayer AnimationPlayerArray FrameTime Joints
Asset AssetLoader Attempt BatchReport CanvasInfo DisplayServer Main Node NodeArray PassContext
PendingFrame RayHits RenderingInfo RenderingServer Labels Scene Snapshot Startup TextMetrics Timing
WorldJoints WorldNodes Worlds""".split()  # noqa: SIM905
# Users override these, or Vitrail calls them with what it made.
NOT_CALLED = """AssetFormat BitmapDisplayServer DisplayWindow Layer Screen ViewportPass DebugDisplay.draw Grid.draw
DisplayRequest.choose_screen DisplayServer.open_window DisplayServer.window_prepare DisplayServer.window_show_texture
DisplayServer.write_clipboard LoadRequest ProjectSettings.is_set ProjectSettings.value ProjectSettings.where
Scene.load Scene.from_model Scene.replace_model""".split()  # noqa: SIM905
# Interfaces, and what is only handed to users to read or to pass on.
NOT_CALLED += """Adapter AnimationInfo Application CanvasServer Clock Environment LayerStack Loading OpenGLWindowSystem
Pushed RenderingContext RenderingDevice RenderOptions Sampled Setting Snapshot Texture VulkanWindowSystem
AmbientOcclusion Capabilities Fog Glow Photos Stretch Tracing""".split()  # noqa: SIM905
CLOSED_BY_WITH = vitrail.Scene, vitrail.Worlds, vitrail.Asset, vitrail.DisplayServer


class Text(vitrail.AssetFormat):
    extensions = (".txt",)

    def read(self, request):
        return ""


# Good arguments: by the parameter's name, or by that after the call's or the class's.
GOOD = {
    **dict.fromkeys(("aspect", "depths", "down", "far", "forward", "notches", "radius", "right", "top", "up"), 2.0),
    **dict.fromkeys(("bottom", "left", "near", "seconds", "time", "scale"), 0.5),
    **dict.fromkeys(("count", "height", "id", "ids", "layers", "mask", "masks", "samples", "width", "z_index"), 1),
    **dict.fromkeys(("index", "surface", "variant", "x", "y", "z_indices", "Scene.scene"), 0),
    **dict.fromkeys(("active", "enabled", "visible"), True),
    "Joints.positions": {},
    "WorldJoints.positions": {},
    "lights_get_param.parameter": "range",
    **dict.fromkeys(("origins", "directions"), (0, 0, -1)),
    **dict.fromkeys(("center", "delta", "end", "point", "position", "size", "start", "pixel", "pixels"), (4, 4)),
    **dict.fromkeys(("centers", "ends", "points", "starts"), POINTS),
    **dict.fromkeys(("color", "background", "colors"), (1, 0, 0)),
    **dict.fromkeys(("matrix", "transform", "world_to_camera"), EYE),
    **dict.fromkeys(("matrices", "poses", "transforms"), EYE[None]),
    **dict.fromkeys(("name", "text", "title"), "a"),
    **dict.fromkeys(("callback", "create", "get_drivers"), lambda *_: None),
    **dict.fromkeys(("camera", "lens", "camera_set.value"), FRONT),
    **dict.fromkeys(("path", "inputs"), "car.glb"),
    **dict.fromkeys(("image", "panorama"), np.ones((2, 4, 3))),
    **dict.fromkeys(("code", "ShaderLibrary.shader"), SHADER),
    **dict.fromkeys(("draw_arc.start", "draw_arc.end", "record.start", "record.end"), 1.0),
    **dict.fromkeys(("draw_gradient.start", "draw_gradient.end"), (1, 0, 0)),
    **dict.fromkeys(("Painter.transform", "canvas_item_set_transform.transform"), np.eye(3)),
    **dict.fromkeys(("project.points", "metres_per_pixel.points"), QUAD),
    **dict.fromkeys(("light_get_param.parameter", "light_set_param.parameter", "lights_set_param.parameter"), "range"),
    "environment_set_up.up": "z",
    "MujocoScene.model": MUJOCO_MODEL,
    "update_texture.texture": 0,
    "MujocoScene.data": MUJOCO_DATA,
    "K": np.eye(3),
    "arrays": {"color": np.zeros((2, 2, 4), np.uint8)},
    "bones": 1,
    "bounds": BOX,
    "button_index": vitrail.MouseButton.LEFT,
    "controls": vitrail.Controls((4, 4)),
    "event": vitrail.WindowExposed(),
    "expression": "vec4(1.0)",
    "eye": (0, 0, 1),
    "feature": vitrail.Feature.MOUSE,
    "flag": vitrail.WindowFlags.BORDERLESS,
    "format": Text(),
    "fov_y": 45,
    "handle_type": vitrail.HandleType.WINDOW_HANDLE,
    "key": "application/config/name",
    "keycode": vitrail.Key.A,
    "kind": "omni",
    "margins": (1, 1, 1, 1),
    "mode": 0,
    "node": "Body",
    "out": "out",
    "parameter": "metallic",
    "passes": [],
    "paths": ("a",),
    "positions": QUAD[:3],
    "mesh_add_surface_from_gaussians.scales": np.ones((3, 3)),
    "mesh_add_surface_from_gaussians.rotations": np.ones((3, 4)),
    "opacities": np.ones(3),
    "harmonics": np.ones((3, 4, 3)),
    "radii": 1,
    "quality": 2,
    "directional_shadow_atlas_set_size.size": 4096,
    "viewport_set_positional_shadow_atlas_size.size": 4096,
    "rect": RECT,
    "rects": [RECT],
    "request": vitrail.DisplayRequest(),
    "setting": "on",
    "shape": 0,
    "source": trimesh.Trimesh(QUAD, np.reshape(QUAD_TRIANGLES, (-1, 3))),
    "target": (0, 0, 0),
    "tone_mapper": "aces",
    "value": 1,
    "values": 1,
    "weights": [1],
    "what": vitrail.WindowEvent.FOCUS_IN,
    **dict.fromkeys(
        ("action", "negative", "positive", "negative_x", "positive_x", "negative_y", "positive_y"), "ui_up"
    ),
    **dict.fromkeys(
        ("action_add_event.event", "action_erase_event.event", "Input.key", "is_joy_button_pressed.button"), "a"
    ),
    "axis": vitrail.JoyAxis.LEFT_X,
    "amount": 2,
    "clips": {"a": {"Body": {"scale": {0: 1}}}},
    "axis_value": 1,
    "emitting": True,
    "lifetime": 1,
    **dict.fromkeys(("particles_get_param.parameter", "particles_set_param.parameter"), "size"),
    "button": "left",
    "device": 0,
    "action_set_deadzone.deadzone": 0.5,
    "InputEventJoypadButton.button_index": vitrail.JoyButton.A,
    "DebugDisplay.mode": "normals",
    "Frame.path": "a.png",
    "Profiler.path": "a.json",
    "ProjectSettings.path": ".",
    "ProjectSettings.value": "a",
    "add_lines.ends": [BOX],
    "ShaderLibrary.path": "a.glsl",
    "blend.weights": {"Drive": 1},
    "instantiate.source": "Body",
    "reparent.parent": None,
    "reparent.parents": None,
    "look_at.targets": (9, 9, 9),
    "camera_set_orthogonal.height": 1,
    "canvas_items_set_anchors.points": [(0, 0)],
    "canvas_items_set_transforms.transforms": np.eye(3)[None],
    "draw_bezier.points": [*POINTS, (2, 2)],
    "fill.shader": "vec4 paint() { return vec4(1.0); }",
    "instances_set_blend_shape_weights.weights": [[1]],
    "lines.ends": [BOX],
    "multimesh_set_colors.colors": None,
    "multimesh_set_visible_instances.visible": 1,
    "push_blend.mode": "add",
    "push_camera.camera": vitrail.Camera2D(),
    "push_filter.mode": "linear",
    "set_blend_mode.mode": "add",
    "setup.args": ["--headless", "--resolution", "8x8"],
    "render.size": (8, 8),
    "annotate.nodes": ["Body"],
    "annotate.size": (8, 8),
    "unproject.size": (4, 4),
    "project.size": (4, 4),
    "viewport_set_canvas_camera.camera": vitrail.Camera2D(),
    "viewport_set_stretch.mode": "disabled",
    "window_set_max_size.size": (0, 0),
}


def is_swept(name):
    value = getattr(vitrail, name)
    is_builtin = isinstance(value, type) and issubclass(value, enum.Enum | Exception | int | float)
    return not is_builtin and name not in NOT_CALLED


class Subjects:
    """An object of each public class, and the good arguments that belong to their `Main`."""

    def __init__(self, main):
        self.main, server = main, main.rendering_server
        self.scene = scene = main.load_scene("car.glb")
        main.show_scene(scene)
        self.library = vitrail.ShaderLibrary(main)
        self.library.add("a", SHADER)
        made = {kind: getattr(server, f"{kind}_create")() for kind in ("mesh", "multimesh", "skeleton", "viewport")}
        made |= {kind: getattr(server, f"{kind}_create")() for kind in ("material", "environment", "canvas")}
        made["texture"], made["light"] = server.texture_2d_create(GOOD["image"]), server.omni_light_create()
        made["sky"], made["shader"] = server.sky_create(GOOD["panorama"]), server.shader_create(SHADER)
        made["particles"] = server.particles_create(made["mesh"])
        made["item"], made["scenario"] = server.canvas_item_create(), main.scenario
        made["instance"] = server.instance_create(made["mesh"], main.scenario)
        server.mesh_add_surface_from_arrays(made["mesh"], QUAD[:3], material=made["material"], dynamic=True)
        server.skeleton_set_bone_transforms(made["skeleton"], EYE[None])
        server.viewport_set_size(made["viewport"], 8, 8)
        server.viewport_attach_canvas(made["viewport"], made["canvas"])
        server.viewport_draw(made["viewport"])
        self.good = GOOD | made | {f"{kind}s": [made[kind]] for kind in ("instance", "item", "light", "skeleton")}
        self.good |= {"base": made["mesh"], "bases": made["mesh"], "materials": made["material"], "rid": made["mesh"]}
        self.good |= {"environments": [made["environment"]], "environments_copy.source": scene.environment}
        self.good |= {"scenarios": [server.scenario_create()], "sources": made["instance"]}
        self.good |= {"parent": made["canvas"], "rids": [], "RenderingServer.camera": main.camera, "scene": scene}
        self.good |= {"main": main, "server": server, "input": main.input, "layer": vitrail.Layer()}
        self.good["window_id"] = main.display_server.create_sub_window(size=(4, 4))

    def of(self, name):
        main, good = self.main, self.good
        return {
            "AnimationPlayer": lambda: self.scene.animation,
            "AnimationPlayerArray": lambda: self.scene.nodes.animation,
            "Joints": lambda: self.scene.nodes[0].joints,
            "Asset": lambda: main.assets.load("car.glb"),
            "AssetLoader": lambda: main.assets,
            "DisplayServer": lambda: main.display_server,
            "FrameTime": lambda: main.time,
            "Input": lambda: main.input,
            "InputMap": lambda: main.input.map,
            "Labels": lambda: self.scene.annotate(FRONT, self.scene.nodes, size=(4, 4)),
            "Main": lambda: main,
            "Node": lambda: self.scene["WheelFL"],
            "NodeArray": lambda: self.scene.nodes,
            "Painter": lambda: vitrail.Painter(main.rendering_server),
            "PendingFrame": lambda: main.rendering_server.viewport_request_frame(good["viewport"]),
            "Profiler": lambda: main.profiler,
            "RenderingServer": lambda: main.rendering_server,
            "Scene": lambda: self.scene,
            "ShaderLibrary": lambda: self.library,
            "Worlds": lambda: self.scene.replicate(2),
            "WorldNodes": lambda: self.scene.replicate(2)[self.scene.nodes],
            "WorldJoints": lambda: self.scene.replicate(2)[self.scene.nodes].joints,
            "Camera": lambda: FRONT,
        }.get(name, lambda: getattr(vitrail, name)(**self.arguments(name, name, getattr(vitrail, name))))()

    def arguments(self, owner, name, function):
        return {
            each.name: self.good[next((key for key in keys if key in self.good), keys[0])]
            for each in inspect.signature(function).parameters.values()
            if (keys := (f"{name}.{each.name}", f"{owner}.{each.name}", each.name))[0] in self.good
            or (each.default is each.empty and each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL))
        }

    @contextlib.contextmanager
    def ready_for(self, subject, name):
        """Some calls need an open drawing or scene."""
        if isinstance(subject, vitrail.Painter):
            with contextlib.nullcontext() if name == "begin" else subject.begin():
                yield
        elif isinstance(subject, vitrail.Renderer) and name == "submit":
            with subject.begin_scene(FRONT):
                yield
        else:
            yield

    def use(self, value):
        main, server = self.main, self.main.rendering_server
        match value:
            case vitrail.Main():
                with value:
                    value.iteration()
            case vitrail.ViewportPass():
                server.viewport_set_passes(self.good["viewport"], [value])
                server.viewport_render(self.good["viewport"], FRONT)
            case vitrail.Event():
                main.display_server.push_event(value)
                main.iteration()
            case vitrail.Sampler():
                self.use(vitrail.TextureMap(self.good["texture"], sampler=value))
            case vitrail.TextureMap():
                server.material_set_param(self.good["material"], "base_color_map", value)
            case vitrail.BlendShape():
                server.mesh_add_surface_from_arrays(self.good["mesh"], QUAD[:3], blend_shapes=[value])
            case vitrail.Controls():
                self.of("CameraController").update(value, 0.1)
            case vitrail.CameraController():
                value.update(vitrail.Controls((4, 4), pressed=frozenset({vitrail.Key.F})), 0.1)
            case vitrail.Camera() | vitrail.CameraPoses():
                self.scene.render(value, size=(4, 4))
            case vitrail.Camera2D():
                value.transform((4, 4))
            case vitrail.Font():
                value.measure("a")
            case vitrail.Profiler():
                value.table(), value.save_trace("a.json")
            case contextlib.AbstractContextManager() if not isinstance(value, CLOSED_BY_WITH):
                with value:
                    pass
            case vitrail.Painter() | vitrail.Renderer():
                pass
            case _ if hasattr(value, "create_device"):
                value.close()


def junk_for(call):
    return random.Random(call).sample(JUNK, SLOW[call]) if call in SLOW else JUNK


def trials(subjects, owner, subject):
    """Each as a description, and a function of no arguments."""
    public = getattr(vitrail, owner)
    calls = {} if owner in NOT_CONSTRUCTED else {owner: public}
    names = [name for name in dir(subject) if name[0] != "_" or name in ("__getitem__", "__contains__")]
    for name in (name for name in names if subject is not None and f"{owner}.{name}" not in NOT_CALLED):
        member = inspect.getattr_static(subject, name)
        if isinstance(member, property) and member.fset:
            for junk in JUNK:
                yield f"{name} = {junk!r}", lambda name=name, junk=junk: setattr(subject, name, junk)
        elif isinstance(member, classmethod | staticmethod | FunctionType) and member.__module__.startswith("vitrail"):
            calls[name] = getattr(subject, name)

    for name, function in calls.items():
        signature, label = inspect.signature(function), name if name == owner else f"{owner}.{name}"
        good = dict.fromkeys(signature.parameters) if name[0] == "_" else subjects.arguments(owner, name, function)
        for each in signature.parameters.values():
            for junk in () if each.kind is each.VAR_POSITIONAL else junk_for(label):

                def trial(name=name, function=function, signature=signature, given=good | {each.name: junk}):
                    given = dict(given)
                    first = [given.pop(key) for key, p in signature.parameters.items() if p.kind is p.POSITIONAL_ONLY]
                    with subjects.ready_for(subject, name):
                        result = function(*first, **given)
                    subjects.use(result)

                yield f"{name}({each.name}={junk!r})", trial


def faults_of(trials):
    faults, count = {}, 0
    for description, trial in trials:
        count += 1
        try:
            trial()
        except vitrail.VitrailError:
            pass
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = description.partition("=")[0], Path(place.filename).name, place.lineno
            faults.setdefault(where, f"{description}: {error!r} at {where[1]}:{where[2]}")
    assert count
    return list(faults.values())


@pytest.fixture
def subjects(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_car(tmp_path / "car.glb")
    (tmp_path / "a.glsl").write_text(SHADER)
    (tmp_path / "project.cfg").write_text("config_version=5\n")
    with vitrail.Main.setup(["--headless", "--resolution", "8x8"]) as main:
        monkeypatch.setattr(main.rendering_server, "get_rid_counts", dict)  # what the calls make is left to `close`
        yield Subjects(main)
    with contextlib.suppress(vitrail.UsageError):
        vitrail.DisplayServer.unregister_create_function("a")


RECORDS = "Attempt BatchReport CanvasInfo Hit PendingFrame RayHits RenderingInfo Startup TextMetrics Timing".split()  # noqa: SIM905


@pytest.mark.parametrize("name", [name for name in vitrail.__all__ if is_swept(name) and name not in RECORDS])
def test_no_argument_gets_another_error_out_of(subjects, name):
    faults = []

    class Inside(vitrail.ViewportPass):
        def draw(self, context):
            faults.extend(faults_of(trials(subjects, name, context)))

    if name == "PassContext":
        subjects.use(Inside())
    else:
        has_subject = inspect.isclass(getattr(vitrail, name)) and name != "NotebookView"  # which needs a kernel
        subject = subjects.of(name) if has_subject else None
        faults += faults_of(trials(subjects, name, subject))
        if name != "Main":
            faults += faults_of([("afterwards", lambda: subjects.use(subject))])

    assert not faults, "\n".join(faults)
    subjects.main.iteration()
