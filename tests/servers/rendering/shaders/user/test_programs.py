"""Ordinary GLSL draws what OpenGL's specification says, on every driver."""

import numpy as np
import pytest

from tests.support.optics import decode, encode, point_light, unit
from tests.support.shaders import PLACED, assert_levels, own_quad, pixel_centers, program
from tests.support.stage import QUAD, QUAD_TRIANGLES, place
from vitrail import Camera, Renderer, Sampler, TextureMap, UsageError

TEXTURED = """
// As tutorials write it.
#type vertex
#version 330 core
layout(location = 0) in vec3 a_Position;
layout(location = 1) in vec2 a_TexCoord;
uniform mat4 u_ViewProjection;
uniform mat4 u_Transform;
out vec2 v_TexCoord;
void main()
{
    v_TexCoord = a_TexCoord;
    gl_Position = u_ViewProjection * u_Transform * vec4(a_Position, 1.0);
}

#type fragment
#version 330 core
layout(location = 0) out vec4 color;
in vec2 v_TexCoord;
uniform vec4 u_Color = vec4(1);
uniform sampler2D u_Texture;
void main()
{
    color = texture(u_Texture, v_TexCoord) * u_Color;
}
"""
CORNERS = np.array([[(200, 30, 30), (30, 200, 30)], [(30, 30, 200), (128, 128, 128)]], np.uint8)
NEAREST = Sampler("nearest", "nearest", None)
ENGINE = '#include "vitrail.glsl"'


def test_a_tutorial_shader_shows_its_texture_upright_and_unchanged(stage):
    stage.look(Camera.orthographic(place((0, 0, 5)), height=4))
    texture = TextureMap(stage.server.texture_2d_create(CORNERS), sampler=NEAREST)
    own_quad(stage, TEXTURED, place((1, 1, 0)), u_Texture=texture)

    expected = np.zeros((4, 4, 3))
    expected[:2, 2:] = CORNERS / 255
    assert_levels(stage.draw((4, 4)).color, expected, atol=0)


def test_the_usual_matrices_are_the_engines_until_they_are_set(stage):
    stage.look(Camera.orthographic(place((0, 0, 5)), height=4))
    material, _ = own_quad(stage, TEXTURED, place((100, 0, 0)))
    assert not stage.draw((4, 4)).color[..., :3].any()

    stage.server.material_set_params(material, u_Transform=place((-1, -1, 0)))
    assert np.argwhere(stage.draw((4, 4)).color[..., 0]).tolist() == [[2, 0], [2, 1], [3, 0], [3, 1]]
    stage.server.material_set_params(material, u_ViewProjection=np.diag((0.25, -0.5, 1, 1)))
    assert np.argwhere(stage.draw((2, 2)).color[..., 0]).tolist() == [[0, 0]]
    stage.server.material_set_params(material, u_Transform=None, u_ViewProjection=None)
    assert not stage.draw((4, 4)).color[..., :3].any()


@pytest.mark.parametrize(
    ("declarations", "product"),
    [
        ("uniform mat4 M, V, P;", "P * V * M"),
        ("uniform mat4 MV, matProjection;", "matProjection * MV"),
        ("layout(std140) uniform Camera { mat4 view, proj, model; } ubo;", "ubo.proj * ubo.view * ubo.model"),
        ("in mat4 aInstanceMatrix; uniform mat4 VP; out gl_PerVertex { vec4 gl_Position; };", "VP * aInstanceMatrix"),
    ],
)
def test_other_tutorials_names_for_the_matrices(one_stage, declarations, product):
    one_stage.look(Camera.orthographic(place((1, 0, 5)), height=4))
    vertex = f"in vec3 position; {declarations} void main() {{ gl_Position = {product} * vec4(position, 1.0); }}"
    own_quad(one_stage, program("1.0", vertex=vertex), place((2, 1, 0)))
    assert np.argwhere(one_stage.draw((2, 2)).color[..., 0]).tolist() == [[0, 1]]


def test_a_cube_has_its_faces_as_opengl_lays_them_out(stage):
    majors = "vec3[](vec3(1, v, -u), vec3(-1, v, u), vec3(u, 1, -v), vec3(u, -1, v), vec3(u, v, 1), vec3(-u, v, -1))"
    declarations = f"""uniform samplerCube sky;
    vec3 ray(float x, float v) {{ float u = 2.0 * fract(x) - 1.0; vec3 rays[6] = {majors}; return rays[int(x)]; }}"""
    faces = np.random.default_rng(0).integers(0, 256, (6, 2, 2, 3), np.uint8)
    material, _ = own_quad(stage, program("texture(sky, ray(3.0 * place.x + 3.0, place.y))", declarations))
    assert stage.draw((12, 2)).color.min() == 255

    for strip in (np.hstack(faces), np.vstack(faces)):
        stage.server.material_set_params(
            material, sky=TextureMap(stage.server.texture_2d_create(strip), sampler=NEAREST)
        )
        assert_levels(stage.draw((12, 2)).color, np.hstack(faces) / 255, atol=0)


def test_squares_in_a_strip_are_the_layers_of_an_array_and_the_slices_of_a_volume(stage):
    slices = np.random.default_rng(0).integers(0, 256, (3, 2, 2, 3), np.uint8)
    at = "0.5 + 0.5 * vec2(place.x, -place.y)"
    for kind, depth, expected in [
        ("sampler2DArray", 2.0, slices[2]),
        ("sampler3D", 0.5, slices[1]),
        ("sampler3D", 1 / 3, slices[:2].mean(axis=0)),
        ("sampler3D", 1.0, slices[::2].mean(axis=0)),  # it repeats
    ]:
        material, instance = own_quad(
            stage, program(f"textureLod(map, vec3({at}, {depth}), 0.0)", f"uniform {kind} map;")
        )
        assert stage.draw((2, 2)).color.min() == 255
        for strip in (np.hstack(slices), np.vstack(slices)):
            stage.server.material_set_param(material, "map", stage.server.texture_2d_create(strip))
            assert_levels(stage.draw((2, 2)).color, expected / 255, atol=1.5)
        stage.server.instance_set_visible(instance, False)


def test_an_array_has_mipmaps_and_what_is_no_strip_shows_magenta(stage, caplog):
    code = program("textureLod(map, vec3(0.5, 0.5, 1.0), 1.0)", "uniform sampler2DArray map;")
    texture = stage.server.texture_2d_create(np.array([(0, 0, 40, 0), (0, 0, 200, 160)], np.uint8))
    own_quad(stage, code, map=TextureMap(texture, sampler=NEAREST._replace(mip_filter="nearest")))
    assert_levels(stage.draw((2, 2)).color, [100 / 255] * 3)
    stage.server.texture_2d_update(texture, np.zeros((2, 5), np.uint8))
    assert_levels(stage.draw((2, 2)).color, (1, 0, 1))
    assert "up to 256 squares in a row" in caplog.text


def test_a_texture_is_picked_by_any_constant_expression(stage):
    declarations = """#define LAST (COUNT - 1)
    const int COUNT = 4, FIRST = 0;
    struct S { sampler2D map; }; uniform S s[2]; uniform sampler2D maps[COUNT];
    float inner() {
        const int A = 1, FIRST = A + 1;
        { const int FIRST = 0; }
        return texture(maps[FIRST], place).r * texture(s[A * 1].map, place).r;
    }"""
    color = "texture(maps[LAST], place).r, texture(maps[FIRST + int(1u)], place).r, inner(), 1"
    levels = {"maps[1]": 51, "maps[2]": 102, "maps[3]": 153, "s[1].map": 204}
    textures = {name: stage.server.texture_2d_create(np.uint8([[level]])) for name, level in levels.items()}
    own_quad(stage, program(color, declarations), **textures)
    assert_levels(stage.draw((2, 2)).color, (0.6, 0.2, 0.4 * 0.8))


def test_the_instance_id_counts_the_copies_of_a_multimesh_and_of_a_submission(main, stage):
    vertex = """in vec3 position; out vec2 place; uniform mat4 model;
    void main() {
        place = vec2(float(gl_InstanceID) / 5.0);
        gl_Position = vec4((model * vec4(position.x / 4.0, position.yz, 1.0)).xy, 0.0, 1.0);
    }"""
    server, transforms = stage.server, np.tile(np.eye(4), (4, 1, 1))
    transforms[:, 0, 3] = 0.75, -0.75, 0.25, -0.25
    material, instance = own_quad(stage, program("place, 1, 1", vertex=vertex), transforms[0])
    assert stage.draw((4, 1)).color[0, 3, :3].tolist() == [0, 0, 255]

    mesh, multimesh = stage.mesh(QUAD, QUAD_TRIANGLES, material=material), server.multimesh_create()
    server.multimesh_set_mesh(multimesh, mesh)
    server.multimesh_set_transforms(multimesh, transforms)
    server.instance_set_visible(instance, False)
    copies = stage.add(multimesh)
    assert stage.draw((4, 1)).color[0, :, 0].tolist() == [51, 153, 102, 0]

    server.instance_set_visible(copies, False)
    server.viewport_set_size(stage.viewport, 4, 1)
    renderer = Renderer(main, stage.viewport)
    with renderer.begin_scene(Camera.look_at((0, 0, 5), (0, 0, 0))):
        renderer.submit(mesh, transform=transforms[3])
        renderer.submit(mesh, transform=transforms[:3])
    assert stage.draw((4, 1)).color[0, :, 0].tolist() == [51, 0, 102, 0]


def test_elements_of_arrays_are_set_by_their_opengl_names(stage):
    declarations = "struct S { sampler2D map; }; uniform S s[2]; uniform sampler2D maps[2]; uniform float gains[3];"
    color = "texture(s[1].map, place).r, texture(maps[0], place).g * texture(maps[1], place).g, gains[0] + gains[2], 1"
    server, texture = stage.server, stage.server.texture_2d_create(CORNERS[:1, :1])
    material, _ = own_quad(stage, program(color, declarations), **{"s[1].map": texture, "maps[1]": texture})
    server.material_set_param(material, "gains[0]", 0.25)
    server.material_set_params(material, **{"gains[1]": 9, "gains[2]": 0.5})

    assert_levels(stage.draw((2, 2)).color, (200 / 255, 30 / 255, 0.75))
    assert server.material_get_param(material, "gains[1]") == 9
    with pytest.raises(UsageError, match=r"the array is float\[3\]"):
        server.material_set_param(material, "gains[3]", 1)


def test_built_in_variables_follow_opengl(stage):
    vertex = "in vec3 position; void main() { gl_Position = vec4(2.0 * position.xy, 1.0, 2.0); }"
    color = "gl_FragCoord.xy / 8.0, gl_FragCoord.z * gl_FragCoord.w, float(gl_FrontFacing) * dFdy(gl_FragCoord.y)"
    own_quad(stage, program(color, vertex=vertex), blend_mode="mix")

    expected = np.dstack(((pixel_centers(8, 8) + 1) / 2, np.full((8, 8), 0.75 * 0.5)))
    assert_levels(stage.draw((8, 8)).color, expected)


def test_point_coordinates_start_at_the_top_left(stage):
    vertex = "in vec3 position; void main() { gl_Position = vec4(position, 1.0); gl_PointSize = 4.0; }"
    material = stage.server.material_create(
        shader=stage.server.shader_create(program("gl_PointCoord, 0, 1", "", vertex))
    )
    stage.add(stage.mesh([(0, 0, 0)], primitive="points", material=material))
    assert_levels(stage.draw((4, 4)).color, (pixel_centers(4, 4) * (1, -1) + 1) / 2)


@pytest.mark.usefixtures("fine_raster")
def test_a_program_hides_and_is_hidden_by_standard_meshes(stage):
    stage.look(Camera.look_at((0, 0, 5), (0, 0, 0), fov_y=10))
    stage.wall(unlit=True, base_color=(0, 0, 1))
    _, tilted = own_quad(stage, program("1, 0, 0, 1", vertex=PLACED), place(facing=(1, 0, -1)))
    stage.server.instance_set_id(tilted, 77)

    frame = stage.draw((4, 2), ("color", "depth", "normal", "id"))
    assert_levels(frame.color, [(0, 0, 1)] * 2 + [(1, 0, 0)] * 2, atol=0)
    slope = 0.5 * np.tan(np.radians(5))
    assert frame.depth[0, 2] == pytest.approx(5 / (1 + slope), rel=1e-4)
    np.testing.assert_allclose(frame.normal[0, 2], unit((-1, 0, 1)), atol=1e-4)
    assert frame.id[0, 2] == 77 != frame.id[0, 1]


@pytest.mark.usefixtures("fine_raster")
def test_depth_and_flat_normals_through_an_orthographic_lens(stage):
    stage.look(Camera.orthographic(place((0, 0, 5)), height=1))
    own_quad(stage, program("1", vertex=PLACED), place(facing=(0, -1, -1)), arrays={})

    frame = stage.draw((4, 4), ("depth", "normal"))
    np.testing.assert_allclose(frame.depth, 5 + pixel_centers(4, 4)[..., 1] / 2, atol=1e-3)
    np.testing.assert_allclose(frame.normal, np.broadcast_to(unit((0, 1, 1)), (4, 4, 3)), atol=1e-3)


def test_written_depth_and_discard(stage):
    stage.wall(unlit=True, base_color=(0, 0, 1))
    code = program("1, 0, 0, 1").replace(
        "{ color", "{ if (place.y < 0.0) discard; gl_FragDepth = step(0.0, place.x); color"
    )
    own_quad(stage, code)
    assert stage.draw((2, 2)).color[..., 0].tolist() == [[255, 0], [0, 0]]


def test_every_kind_of_uniform_arrives(stage):
    declarations = """
    #define COUNT 2
    const int MORE = COUNT + 1;
    struct Lamp { vec3 tint; float power[COUNT]; bool on; };
    struct Look { sampler2D map; Lamp lamp; };
    uniform float a; uniform vec3 b; uniform ivec2 c; uniform uint d; uniform bvec2 e;
    uniform mat2 f; uniform mat3 g; uniform mat3x2 h; uniform vec2 many[MORE], lone;
    uniform Lamp lamps[COUNT];
    uniform Look look;
    layout(std140) uniform Plain { float inside; };
    uniform Named { float inside; } named;
    float painted(in Look given) { return texture(given.map, vec2(given.lamp.tint)).r; }
    bool all_there() {
        return a == 1.0 && b.z == 4.0 && c.y == -6 && d == 4000000000u && !e.x && e.y && f[1][0] == 2.0
            && g[2][1] == 5.0 && h[2][1] == 5.0 && many[1].y == 4.0 && many[2].x == 0.0 && lone.x == 9.0
            && lamps[1].power[1] == 8.0 && lamps[1].on && !lamps[0].on && look.lamp.tint.g == 2.0
            && inside == 3.0 && named.inside == 7.0;
    }"""
    parameters = {
        "a": 1,
        "b": (2, 3, 4),
        "c": (5, -6),
        "d": 4_000_000_000,
        "e": (False, True),
        "f": [(1, 2), (3, 4)],
        "g": np.arange(9).reshape(3, 3),
        "h": np.arange(6).reshape(2, 3),
        "many": [(1, 2), (3, 4)],
        "lone": (9, 0),
        "lamps[1].power": (7, 8),
        "lamps[1].on": True,
        "look.lamp.tint": (1, 2, 3),
        "inside": 3,
        "named.inside": 7,
        "look.map": stage.server.texture_2d_create(np.full((1, 1), 100, np.uint8)),
    }
    own_quad(stage, program("all_there(), texture(look.map, place).r, painted(look), 1", declarations), **parameters)
    assert_levels(stage.draw((1, 1)).color, (1, 100 / 255, 100 / 255), atol=0)


def test_every_kind_of_varying_arrives(stage):
    code = """
    struct Pair { float one; vec2 two; };
    #type vertex
    in vec3 position;
    out VS_OUT { vec3 tint; Pair pair; } vs_out;
    out mat2 turn; flat out ivec2 whole; flat out uint large; out float row[2]; noperspective out float even;
    void main() {
        vs_out.tint = vec3(1, 2, 3); vs_out.pair = Pair(4.0, vec2(5, 6));
        turn = mat2(1, 2, 3, 4); whole = ivec2(-7, 8); large = 4000000001u; row = float[](9.0, 10.0);
        even = position.x * 0.5 + 0.5;
        gl_Position = vec4(position, 1.0) * (2.0 + position.x);
    }
    #type fragment
    in VS_OUT { vec3 tint; Pair pair; } fs_in;
    in mat2 turn; flat in ivec2 whole; flat in uint large; in float row[2]; noperspective in float even;
    in vec4 never_written_nor_read;
    out vec3 color;
    void main() {
        float sum = fs_in.tint.z + fs_in.pair.one + fs_in.pair.two.y + turn[1].x + row[1];
        color = vec3(sum / 52.0, whole == ivec2(-7, 8) && large == 4000000001u, even);
    }"""
    own_quad(stage, code)
    assert_levels(stage.draw((4, 1)).color, [[(0.5, 1, x) for x in (1 / 8, 3 / 8, 5 / 8, 7 / 8)]])


def test_the_users_names_never_meet_the_engines_or_newer_keywords(stage):
    code = """
    #type vertex
    attribute vec3 a_position;
    uniform float color, step;
    varying float v_position;
    const float PI = 0.25;
    struct Vertex { float sample, x; };
    float square(float views) { return views + PI; }
    void main() {
        Vertex buffer = Vertex(color, step);
        v_position = square(buffer.sample + buffer.x);
        gl_Position = vec4(a_position, 1.0);
    }
    #type fragment
    precision mediump float;
    uniform highp sampler2D shapes;
    varying float v_position;
    float BLEND = 2.0 * v_position, _r;
    void main() {
        struct Local { float patch; } local = Local(BLEND);
        vec4 color = texture2D(shapes, vec2(0));
        gl_FragColor = vec4(local.patch, color.r, length(vec2(0.3, 0.4)), 1);
    }"""
    own_quad(stage, code, color=0.05, step=0.1)
    assert_levels(stage.draw((1, 1)).color, (0.8, 1, 0.5))


def test_attributes_are_found_by_name(stage):
    vertex = """
    layout(location = 3) in vec2 aPos; in vec4 in_color; in float a_Heat; in ivec2 _cell; out vec3 mixed;
    void main() { mixed = vec3(in_color.g, a_Heat, float(_cell.y) / 10.0); gl_Position = vec4(aPos, 0, 1); }"""
    arrays = {"colors": [(0, 0.2, 0)] * 4, "attributes": {"_cell": [(1, 7)] * 4, "a_Heat": QUAD[:, 0] / 2 + 0.5}}
    own_quad(stage, program("mixed, 1", "in vec3 mixed;", vertex), arrays=arrays)
    assert_levels(stage.draw((2, 1)).color, [[(0.2, 0.25, 0.7), (0.2, 0.75, 0.7)]])


def test_a_missing_attribute_reads_zeros_and_is_reported_once(one_stage, caplog):
    vertex = (
        "in vec3 position; in vec4 wave; out vec4 seen; void main() { seen = wave; gl_Position = vec4(position, 1); }"
    )
    own_quad(one_stage, program("seen.xyw, 1", "in vec4 seen;", vertex))
    for _ in range(2):
        assert_levels(one_stage.draw((1, 1)).color, (0, 0, 1))
        one_stage.quad(place((0, 0, 50)))
    assert caplog.text.count("has no attribute 'wave'") == 1


def test_the_engines_values(stage):
    camera = Camera.look_at((1, 2, 5), (0, 0, 0), fov_y=10, near=0.5, far=20)
    focal = 1 / np.tan(np.radians(5))
    projection = [(focal / 2, 0, 0, 0), (0, focal, 0, 0), (0, 0, -20.5 / 19.5, -20 / 19.5), (0, 0, -1, 0)]
    model, user = place((0.1, 0.2, 0.3), facing=(0.1, 0, -1), scale=9), np.arange(16).reshape(4, 4)
    checks = """
    uniform mat4 wanted[4];
    bool same(mat4 a, mat4 b) { mat4 d = a - b; return length(abs(d[0]) + abs(d[1]) + abs(d[2]) + abs(d[3])) < 1e-3; }
    bvec3 right() {
        return bvec3(
            same(vitrail_model, wanted[0]) && same(vitrail_user_matrix, wanted[3]),
            same(vitrail_view, wanted[1]) && same(vitrail_projection, wanted[2])
                && same(vitrail_view_projection, wanted[2] * wanted[1]),
            distance(vitrail_camera_position, vec3(1, 2, 5)) < 1e-5 && vitrail_time == 1.5
                && vitrail_resolution == vec2(2, 1) && vitrail_ambient == vec3(0.5, 0, 0));
    }"""
    wanted = [model, np.linalg.inv(camera.transform), projection, user]
    _, instance = own_quad(stage, program("right(), 1", f"{ENGINE}\n{checks}", PLACED), model, wanted=wanted)
    stage.look(camera)
    stage.server.instance_set_user_matrix(instance, user)
    stage.server.environment_set_ambient_light(stage.environment, (0.5, 0, 0))
    stage.server.set_shader_time(1.5)
    assert_levels(stage.draw((2, 1)).color, (1, 1, 1), atol=0)


def test_each_instance_has_its_own_user_matrix_in_one_draw(stage):
    stage.look(Camera.orthographic(place((0, 0, 5)), height=2))
    shader = stage.server.shader_create(program("vitrail_user_matrix[0].rgb, 1", ENGINE, PLACED))
    mesh = stage.mesh(QUAD, QUAD_TRIANGLES, material={"shader": shader})
    row = stage.server.instances_create(mesh, stage.scenario, [place((x, 0, 0)) for x in (-2, 0, 2)])
    matrices = np.zeros((2, 4, 4))
    matrices[:, :3, 0] = (0, 0.4, 0), (0, 0, 0.6)
    stage.server.instances_set_user_matrices(row[1:], matrices)

    assert_levels(stage.draw((3, 1)).color, [[(1, 0, 0), (0, 0.4, 0), (0, 0, 0.6)]])
    assert stage.server.get_rendering_info().draw_calls == 1
    np.testing.assert_array_equal(stage.server.instance_get_user_matrix(row[2]), matrices[1].astype(np.float32))
    stage.server.free_rid(row[2])
    stage.add(mesh, place((2, 0, 0)))
    assert_levels(stage.draw((3, 1)).color[:, 2], (1, 0, 0))


def test_the_lights(stage):
    declarations = f"""{ENGINE}
    #pragma linear_output
    vec3 lux(vec3 position) {{
        vec3 sum = vec3(0), to_light;
        for (int i = 0; i < vitrail_light_count; i++)
            sum += vitrail_light_at(vitrail_lights[i], position, to_light) * to_light.z;
        return sum;
    }}"""
    stage.look(Camera.orthographic(place((0, 0, 5)), height=2))
    own_quad(stage, program("lux(vec3(place, 0)), 1", declarations, PLACED))
    assert not stage.radiance((8, 8))[0].any()
    stage.light("directional", place(facing=(0, -1, -1)), color=(1, 0, 0), intensity=3)
    stage.light("omni", place((0.5, 0, 1)), color=(0, 1, 0), intensity=2, range=3)
    stage.light("spot", place((0, 0, 1)), color=(0, 0, 1), spot_inner_angle=10, spot_outer_angle=40)

    light, points = stage.radiance((8, 8))
    to_omni, omni = point_light(points, (0.5, 0, 1), 3)
    to_spot, spot = point_light(points, (0, 0, 1))
    inner, outer = np.cos(np.radians((10, 40)))
    spot = spot * ((to_spot[..., 2:] - outer) / (inner - outer)).clip(0, 1) ** 2
    expected = np.dstack((np.full((8, 8), 3 * 0.5**0.5), 2 * omni * to_omni[..., 2:], spot * to_spot[..., 2:]))
    np.testing.assert_allclose(light, expected, atol=3e-3)


def test_source_color_decodes_a_texture(stage):
    grey = stage.server.texture_2d_create(np.full((1, 1), 128, np.uint8))
    declarations = "#pragma linear_output\nuniform sampler2D paint : source_color, data;"
    own_quad(
        stage, program("texture(paint, place).r, texture(data, place).r, 0, 1", declarations), paint=grey, data=grey
    )
    assert_levels(stage.draw((1, 1)).color, encode(np.array((decode(128 / 255), 128 / 255))) / 255)


def test_a_program_gets_skinned_vertices(stage):
    stage.look(Camera.orthographic(place((0, 0, 5)), height=2))
    arrays = {"joints": np.zeros((4, 4), int), "weights": [(1, 0, 0, 0)] * 4}
    _, instance = own_quad(stage, program("1", vertex=PLACED), arrays=arrays)
    skeleton = stage.server.skeleton_create()
    stage.server.skeleton_set_bone_transforms(skeleton, [place((2, 0, 0))])
    stage.server.instance_attach_skeleton(instance, skeleton)
    assert stage.draw((3, 1)).color[0, :, 0].tolist() == [0, 0, 255]


def test_many_views_at_once_equal_each_alone(stage):
    own_quad(stage, program("place, gl_FragCoord.y / 9.0, 1", vertex=PLACED))
    cameras = [Camera.look_at((x, 1, 3), (0, 0, 0)) for x in (-2, 0, 2)]
    together = stage.draw((9, 9), cameras=cameras).color
    np.testing.assert_array_equal(together, [stage.draw((9, 9), cameras=camera).color for camera in cameras])
    assert together[..., 2].any(axis=(1, 2)).all()


def test_a_picture_in_tiles_has_no_seams(one_stage):
    width = one_stage.server.capabilities.max_texture_size + 100
    own_quad(one_stage, program("place.x * 0.5 + 0.5, gl_FragCoord.x / vitrail_resolution.x, 0, 1", ENGINE))
    assert_levels(one_stage.draw((width, 2)).color, (pixel_centers(width, 2)[..., [0, 0]] + 1) / 2)
