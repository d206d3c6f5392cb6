"""Each read starts a process and loads USD, so a stage here tests several things."""

import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from vitrail.scene.formats import read_model
from vitrail.scene.references import Roots

from tests.support.image_files import noise, png
from tests.support.placed import world_bounds, world_points
from tests.support.surfaces import areas, corners, read, surfaces
from vitrail import AssetError

Usd = pytest.importorskip("pxr.Usd")

TRIANGLE = """
    point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
    int[] faceVertexCounts = [3]
    int[] faceVertexIndices = [0, 1, 2]
"""
PAINTED = """
def Mesh "sheet" (prepend apiSchemas = ["MaterialBindingAPI"]) {
    point3f[] points = [(0, 0, 0), (2, 0, 0), (2, 0, 4), (0, 0, 4)]
    int[] faceVertexCounts = [3, 3, 4]
    int[] faceVertexIndices = [0, 1, 2, 0, 2, 3, 0, 1, 2, 3]
    int[] holeIndices = [2]
    uniform token orientation = "leftHanded"
    color3f[] primvars:displayColor = [(1, 1, 1), (0.5, 0.25, 0), (1, 1, 1)] (interpolation = "uniform")
    texCoord2f[] primvars:own = [(0, 0), (1, 0.25)] (interpolation = "faceVarying")
    int[] primvars:own:indices = [0, 1, 0, 0, 0, 0, 0, 0, 0, 0]
    def GeomSubset "first" (prepend apiSchemas = ["MaterialBindingAPI"]) {
        uniform token familyName = "materialBind"
        int[] indices = [0]
        rel material:binding = </wood>
    }
}
def Material "wood" {
    token outputs:surface.connect = </wood/surface.outputs:surface>
    def Shader "surface" {
        uniform token info:id = "UsdPreviewSurface"
        color3f inputs:diffuseColor.connect = </wood/image.outputs:rgb>
        float inputs:roughness.connect = </wood/image.outputs:r>
        float inputs:metallic = 0.25
        token outputs:surface
    }
    def Shader "image" {
        uniform token info:id = "UsdUVTexture"
        asset inputs:file = @maps/a.png@
        float4 inputs:scale = (0.5, 1, 1, 1)
        float2 inputs:st.connect = </wood/turn.outputs:result>
        float3 outputs:rgb
        float outputs:r
    }
    def Shader "turn" {
        uniform token info:id = "UsdTransform2d"
        float2 inputs:in.connect = </wood/uv.outputs:result>
        float inputs:rotation = 90
        float2 inputs:scale = (2, 4)
        float2 inputs:translation = (3, 0)
        float2 outputs:result
    }
    def Shader "uv" {
        uniform token info:id = "UsdPrimvarReader_float2"
        string inputs:varname = "own"
        float2 outputs:result
    }
}
"""


def layer(body, *metadata):
    return "\n".join(["#usda 1.0", "(", "metersPerUnit = 1", *metadata, ")", body])


@pytest.mark.parametrize("name", ["a.usda", "a.usdz"])
def test_a_painted_mesh_stands_upright_in_metres(tmp_path, name):
    text = layer(PAINTED, 'upAxis = "Z"').replace("Unit = 1", "Unit = 0.5")
    if name == "a.usdz":
        (tmp_path / "b.usda").write_text(text)
        Usd.Stage.Open(str(tmp_path / "b.usda")).Export(str(tmp_path / "b.usdc"))
        with zipfile.ZipFile(tmp_path / name, "w") as package:
            package.write(tmp_path / "b.usdc", "scenes/b.usdc")
            package.writestr("scenes/maps/a.png", png(noise(3)))
    else:
        (tmp_path / "maps").mkdir()
        (tmp_path / "maps/a.png").write_bytes(png(noise(3)))
        (tmp_path / name).write_text(text, "utf-8-sig", newline="\r\n")
    model = read_model(tmp_path / name, strict=True)

    assert_allclose(world_bounds(model), [(0, 0, 0), (1, 2, 0)])
    plain, wood = surfaces(model)
    assert areas(plain).tolist() == areas(wood).tolist() == [[0, 4, 0]]
    assert plain.colors.tolist() == [[0.5, 0.25, 0, 1]] * 3 and wood.colors is None
    parameters = wood.material.parameters
    assert (parameters["base_color"], parameters["roughness"], parameters["metallic"]) == ((0.5, 1, 1, 1), 0.5, 0.25)
    assert_array_equal(parameters["metallic_roughness_map"].image.pixels[..., 1], noise(3)[..., 0])
    color = parameters["base_color_map"]
    assert_array_equal(color.image.pixels, noise(3))
    wood.uvs = wood.uvs[0]
    u, v = corners(wood, "uvs")[0, 1] * color.scale
    cos, sin = np.cos(color.rotation), np.sin(color.rotation)  # glTF's formula, against USD's (3 - 1, 0 + 2)
    assert_allclose(np.add(color.offset, (cos * u + sin * v, cos * v - sin * u)), (2, 1 - 2), atol=1e-6)


def test_composition_and_instancing(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/leaf.usd").write_text(layer(f'def Mesh "leaf" {{{TRIANGLE}}}', 'defaultPrim = "leaf"'))
    (tmp_path / "parts/twig.usda").write_text(layer('def "twig" {\ndef "leaf" (payload = @LEAF.usd@) {}\n}'))
    (tmp_path / "moves.usda").write_text(
        layer('over "b" {\ndouble3 xformOp:translate = (0, 0, 5)\ntoken[] xformOpOrder = ["xformOp:translate"]\n}')
    )
    body = """
def Xform "a" (instanceable = true; references = @parts/twig.usda@</twig>) {}
def Xform "same" (instanceable = true; references = @parts/twig.usda@</twig>) {}
def Xform "b" (instanceable = true; variants = {string kind = "near"}; variantSets = "kind") {
    variantSet "kind" = {
        "near" (references = @parts/twig.usda@</twig>) {
        }
        "far" (references = @absent.usda@) {
        }
    }
}
def Cube "helper" { uniform token purpose = "guide"
}
def PointInstancer "many" {
    rel prototypes = [</many/kinds/box>]
    int[] protoIndices = [0, 0, 0]
    point3f[] positions = [(-3, 0, 0), (0, 7, 0), (99, 0, 0)]
    int64[] invisibleIds = [2]
    over "kinds" {
        def Cube "box" { double size = 1
        }
    }
}
"""
    model = read(tmp_path, "a.usda", layer(body, "subLayers = [@moves.usda@]"))
    assert [mesh.name for mesh in model.meshes] == ["leaf", "leaf", "box"]  # the variant makes another prototype
    assert len(world_points(model)) == 3 * 3 + 2 * 36
    assert_allclose(world_bounds(model), [(-3.5, -0.5, -0.5), (1, 7.5, 5)])


def test_no_arc_leads_outside_the_models_folder(tmp_path, caplog):
    secret, folder = tmp_path / "private/secret.usda", tmp_path / "a/b"
    folder.mkdir(parents=True), secret.parent.mkdir()
    moving = "point3f[] points.timeSamples = {0: [(9, 9, 9), (9, 0, 0), (0, 9, 0)]}"
    for path in (secret, secret.with_name("clip.0.usda")):
        path.write_text(layer(f'def Mesh "secret" {{{TRIANGLE}{moving}\n}}', 'defaultPrim = "secret"'))
    clip = 'clips = {{dictionary default = {{string primPath = "/secret"; {}}}}}'.format
    listed = f"asset[] assetPaths = [@{secret}@]; double2[] active = [(0, 0)]; asset manifestAssetPath = @{secret}@"
    template = f'string templateAssetPath = "{secret.parent}/clip.#.usda"; double templateStride = 1; '
    template += "double templateStartTime = 0; double templateEndTime = 0"
    body = f"""
def Mesh "own" {{{TRIANGLE}}}
def "a" (references = @../../private/secret.usda@) {{}}
def "b" (payload = @{secret}@) {{}}
def "c" (references = @`"${{FOLDER}}/secret.usda"`@) {{}}
def Mesh "d" ({clip(listed)}) {{{TRIANGLE.partition("]")[2].partition("]")[2]}}}
def Mesh "e" ({clip(template)}) {{{TRIANGLE.partition("]")[2].partition("]")[2]}}}
"""
    metadata = f"subLayers = [@{secret}@]", f'expressionVariables = {{string FOLDER = "{secret.parent}"}}'
    assert len(world_points(read(folder, "a.usda", layer(body, *metadata), strict=False))) == 3
    assert "leads outside the model's folders" in caplog.text
    assert "secret" in read_model(folder / "a.usda", roots=Roots(tmp_path)).nodes.names


ANIMATED = f"""
def Mesh "turning" {{{TRIANGLE}
    float xformOp:rotateZ.timeSamples = {{10: 0, 50: 360}}
    token[] xformOpOrder = ["xformOp:rotateZ"]
}}
def Cube "late" {{
    token visibility.timeSamples = {{10: "invisible", 40: "inherited"}}
}}
def SkelRoot "rig" {{
    def Mesh "skin" (prepend apiSchemas = ["SkelBindingAPI"]) {{{TRIANGLE}
        uniform token[] skel:joints = ["hip/knee", "hip"]
        int[] primvars:skel:jointIndices = [1, 1, 0] (elementSize = 1; interpolation = "vertex")
        float[] primvars:skel:jointWeights = [1, 1, 1] (elementSize = 1; interpolation = "vertex")
        uniform token[] skel:blendShapes = ["long"]
        rel skel:blendShapeTargets = </rig/skin/long>
        rel skel:skeleton = </rig/bones>
        def BlendShape "long" {{
            uniform vector3f[] offsets = [(8, 0, 0)]
            uniform int[] pointIndices = [1]
        }}
    }}
    def Skeleton "bones" (prepend apiSchemas = ["SkelBindingAPI"]) {{
        uniform token[] joints = ["hip", "hip/knee"]
        uniform matrix4d[] bindTransforms = [BONES]
        uniform matrix4d[] restTransforms = [BONES]
        rel skel:animationSource = </rig/kick>
    }}
    def SkelAnimation "kick" {{
        uniform token[] joints = ["hip/knee"]
        float3[] translations.timeSamples = {{10: [(0, 1, 0)], 50: [(0, 1, 12)]}}
        quatf[] rotations = [(1, 0, 0, 0)]
        half3[] scales = [(1, 1, 1)]
        uniform token[] blendShapes = ["long"]
        float[] blendShapeWeights.timeSamples = {{10: [0], 50: [1]}}
    }}
}}
""".replace("BONES", ", ".join(f"((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, {y}, 0, 1))" for y in (0, 1)))


def test_a_whole_turn_a_skin_and_a_blend_shape_are_animated(tmp_path, one_main):
    times = "startTimeCode = 10", "endTimeCode = 50", "timeCodesPerSecond = 10"
    (tmp_path / "a.usda").write_text(layer(ANIMATED, *times))
    with one_main.load_scene(tmp_path / "a.usda") as scene:
        assert_allclose(scene.bounds, [(0, 0, 0), (1, 1, 0)], atol=1e-6)
        assert scene.animations[0].duration == 4
        scene.seek(1.0)
        assert_allclose(scene.bounds, [(-1, 0, 0), (3, 1, 3)], atol=1e-5)
        scene.seek(3.0)
        assert scene["late"].visible


def test_solids_lie_along_their_axis(tmp_path):
    body = 'def Cone "a" { double height = 6\n}\ndef Plane "b" { double width = 8\ndouble length = 4\n}'
    model = read(tmp_path, "a.usda", layer(body))
    cone, plane = surfaces(model)
    assert_allclose(cone.positions[cone.positions[:, 2].argmax()], (0, 0, 3), atol=1e-6)
    assert_allclose(plane.positions.max(axis=0), (4, 2, 0))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (layer(PAINTED)[:300], r"USD cannot read it \(.*a\.usda"),
        (layer(f'def Mesh "a" {{{TRIANGLE.replace("2]", "3]")}}}'), "/a: it names vertex 3, and the last is 2"),
    ],
    ids=range(2),
)
def test_damage_is_named(tmp_path, text, message):
    with pytest.raises(AssetError, match=f"a.usda.*{message}"):
        read(tmp_path, "a.usda", text)
