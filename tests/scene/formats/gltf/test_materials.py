import io
import struct
import sys
import threading
import zlib

import numpy as np
import pytest
from PIL import Image
from vitrail.scene.model import ImageMap

from tests.support.gltf import Gltf, data_uri, png

RED, BLUE = [[(255, 0, 0)]], [[(0, 0, 255)]]

# For each extension: its members with the parameter that each becomes, and a value for it.
EXTENSIONS = {
    "emissive_strength": {"emissiveStrength": ("emissive_strength", 8)},
    "ior": {"ior": ("ior", 0)},
    "specular": {
        "specularFactor": ("specular", 0.5),
        "specularColorFactor": ("specular_color", (2, 1, 0)),
        "specularTexture": "specular_map",
        "specularColorTexture": "specular_color_map",
    },
    "clearcoat": {
        "clearcoatFactor": ("clearcoat", 0.5),
        "clearcoatRoughnessFactor": ("clearcoat_roughness", 0.25),
        "clearcoatTexture": "clearcoat_map",
        "clearcoatRoughnessTexture": "clearcoat_roughness_map",
        "clearcoatNormalTexture": "clearcoat_normal_map",
    },
    "sheen": {
        "sheenColorFactor": ("sheen_color", (1, 0.5, 0)),
        "sheenRoughnessFactor": ("sheen_roughness", 0.5),
        "sheenColorTexture": "sheen_color_map",
        "sheenRoughnessTexture": "sheen_roughness_map",
    },
    "transmission": {"transmissionFactor": ("transmission", 0.5), "transmissionTexture": "transmission_map"},
    "volume": {
        "thicknessFactor": ("thickness", 2),
        "attenuationDistance": ("attenuation_distance", 3),
        "attenuationColor": ("attenuation_color", (0, 0.5, 1)),
        "thicknessTexture": "thickness_map",
    },
    "dispersion": {"dispersion": ("dispersion", 2)},
    "iridescence": {
        "iridescenceFactor": ("iridescence", 0.5),
        "iridescenceIor": ("iridescence_ior", 2),
        "iridescenceThicknessMinimum": ("iridescence_thinnest", 50),
        "iridescenceThicknessMaximum": ("iridescence_thickest", 900),
        "iridescenceTexture": "iridescence_map",
        "iridescenceThicknessTexture": "iridescence_thickness_map",
    },
    "anisotropy": {
        "anisotropyStrength": ("anisotropy", 0.5),
        "anisotropyRotation": ("anisotropy_rotation", -2),
        "anisotropyTexture": "anisotropy_map",
    },
    "pbrSpecularGlossiness": {
        "diffuseFactor": ("base_color", (0, 0.5, 1, 0.25)),
        "specularFactor": ("specular_color", (1, 0.5, 0)),
        "glossinessFactor": ("glossiness", 0.5),
        "diffuseTexture": "base_color_map",
        "specularGlossinessTexture": "specular_glossiness_map",
    },
}


@pytest.fixture
def parameters(surface):
    def read(file, **material):
        file.mesh(material=file.material(**material))
        return surface(file).material.parameters

    return read


def test_a_primitive_without_a_material_has_the_default_one_which_is_metal(surface):
    file = Gltf()
    file.mesh()
    assert surface(file).material.parameters == {"metallic": 1}


def test_core_members_reach_their_parameters(parameters):
    file = Gltf()
    base = {"baseColorFactor": [0, 0.25, 0.5, 0.75], "metallicFactor": 0.5, "roughnessFactor": 0.25}
    read = parameters(
        file,
        pbrMetallicRoughness=base | {"baseColorTexture": file.texture(RED)},
        normalTexture=file.texture(BLUE) | {"scale": -2},
        occlusionTexture={"index": 0, "strength": 0.5, "texCoord": 1},
        emissiveFactor=[1, 0, 0],
        alphaMode="MASK",
        alphaCutoff=0.75,
        doubleSided=True,
    )
    expected = {"base_color": (0, 0.25, 0.5, 0.75), "metallic": 0.5, "roughness": 0.25, "normal_scale": -2}
    expected |= {"occlusion_strength": 0.5, "emissive": (1, 0, 0), "alpha_mode": "mask", "alpha_cutoff": 0.75}
    assert read.items() >= (expected | {"double_sided": True, "unlit": False}).items()
    np.testing.assert_array_equal(read["normal_map"].image.pixels[..., :3], BLUE)
    assert read["occlusion_map"].image is read["base_color_map"].image
    assert (read["base_color_map"].uv_set, read["occlusion_map"].uv_set) == (0, 1)


@pytest.mark.parametrize("name", EXTENSIONS)
def test_an_extensions_members_reach_their_parameters(parameters, name):
    file, members, expected = Gltf(extensionsRequired=[f"KHR_materials_{name}"]), {}, {}
    for shade, (key, meaning) in enumerate(EXTENSIONS[name].items()):
        parameter, value = (meaning, shade) if isinstance(meaning, str) else meaning
        members[key] = file.texture([[shade]]) if isinstance(meaning, str) else value
        expected[parameter] = value

    read = parameters(file, extensions={f"KHR_materials_{name}": members})

    values = {key: value.image.pixels.item() if isinstance(value, ImageMap) else value for key, value in read.items()}
    assert values.items() >= expected.items()


def test_specular_glossiness_replaces_its_fallback(parameters):
    fallback = {"baseColorFactor": [1, 0, 0, 1], "metallicFactor": 1}
    read = parameters(Gltf(), pbrMetallicRoughness=fallback, extensions={"KHR_materials_pbrSpecularGlossiness": {}})
    assert (read["specular_glossiness"], read["metallic"], read.get("base_color")) == (True, 0, None)


def test_factors_past_their_range_are_clamped(parameters):
    base = {"baseColorFactor": [-1, 0, 0, 2], "roughnessFactor": 1.0000001}
    volume = {"KHR_materials_volume": {"attenuationDistance": sys.float_info.max}}
    read = parameters(Gltf(), pbrMetallicRoughness=base, extensions=volume)
    assert (read["base_color"], read["roughness"]) == ((0, 0, 0, 1), 1)
    assert 1e20 < read["attenuation_distance"] < np.finfo(np.float32).max


@pytest.mark.parametrize(
    ("sampler", "expected"),
    [
        ({}, ("linear", "linear", "linear", "repeat", "repeat")),
        ({"magFilter": 9728, "minFilter": 9729, "wrapS": 33071}, ("nearest", "linear", None, "clamp", "repeat")),
        ({"minFilter": 9985, "wrapT": 33648}, ("linear", "linear", "nearest", "repeat", "mirror")),
        ({"minFilter": 9986}, ("linear", "nearest", "linear", "repeat", "repeat")),
    ],
)
def test_samplers_follow_opengls_codes(parameters, sampler, expected):
    file = Gltf()
    read = parameters(file, emissiveTexture=file.texture(RED, **sampler))["emissive_map"].sampler
    assert (read.mag_filter, read.min_filter, read.mip_filter, read.wrap_u, read.wrap_v) == expected


def test_a_texture_transform_may_choose_another_uv_set(parameters):
    file, transform = Gltf(), {"offset": [1, 2], "rotation": 3, "scale": [4, 5], "texCoord": 2}
    slot = file.texture(RED) | {"texCoord": 1, "extensions": {"KHR_texture_transform": transform}}
    read = parameters(file, emissiveTexture=slot)["emissive_map"]
    assert (read.offset, read.rotation, read.scale, read.uv_set) == ((1, 2), 3, (4, 5), 2)


def test_webp_is_preferred_to_its_fallback(parameters):
    file, webp = Gltf(), io.BytesIO()
    Image.fromarray(np.uint8(BLUE)).save(webp, "WEBP", lossless=True)
    slot = file.texture(RED)
    file["textures"][0]["extensions"] = {
        "EXT_texture_webp": {"source": file.add("images", uri=data_uri(webp.getvalue()))}
    }
    np.testing.assert_array_equal(parameters(file, emissiveTexture=slot)["emissive_map"].image.pixels[..., :3], BLUE)


@pytest.mark.parametrize("uri", ["missing.png", data_uri(b"no image"), data_uri(png(RED)[:-28])], ids=range(3))
def test_an_unreadable_image_warns_once_or_raises_if_strict(parameters, refusal, caplog, uri):
    file = Gltf()
    slot = file.texture(uri)
    assert parameters(file, emissiveTexture=slot, normalTexture=slot)["emissive_map"].image.pixels is None
    assert ["images[0]" in message and "magenta" in message for message in caplog.messages] == [True]
    assert "images[0]" in refusal(file, strict=True)


def test_an_image_that_no_material_uses_is_not_missed(read):
    file = Gltf()
    file.texture("missing.png")
    file.mesh()
    assert len(read(file, strict=True).meshes) == 1


def blank_png(side):
    """Its header is sound and its length could hold so many pixels, but it would not decode."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", bytes(side * side // 4000)) + chunk(b"IEND", b"")


def test_images_are_counted_against_the_limit_before_any_is_decoded(refusal):
    file = Gltf()
    for number in range(9):
        file.add("textures", source=file.add("images", bufferView=file.view(blank_png(16384))))
        file.mesh(material=file.material(emissiveTexture={"index": number}))
    assert "images[8]: the file decodes to more than the limit" in refusal(file, strict=True)


def test_an_image_with_too_many_pixels_is_refused(refusal):
    file = Gltf()
    file.mesh(material=file.material(emissiveTexture=file.texture(data_uri(blank_png(16385)))))
    assert "16385 x 16385 pixels, past the limit" in refusal(file, strict=True)


@pytest.mark.parametrize("threads", [True, False])
def test_each_slot_gets_its_own_image_with_or_without_threads(read, monkeypatch, threads):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    file = Gltf()
    file.texture(data_uri(png(BLUE)[:-30]))  # damaged, but no material uses it
    for level in range(20):
        file.mesh(material=file.material(emissiveTexture=file.texture([[(level, 2, 3)]])))
    if not threads:
        monkeypatch.setattr(threading.Thread, "start", refuse)
    maps = [mesh.surfaces[0].material.parameters["emissive_map"] for mesh in read(file, strict=True).meshes]
    assert [each.image.pixels.ravel().tolist() for each in maps] == [[level, 2, 3, 255] for level in range(20)]
    assert not [thread for thread in threading.enumerate() if "decoder" in thread.name]
