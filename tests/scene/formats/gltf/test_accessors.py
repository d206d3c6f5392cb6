import tracemalloc

import numpy as np
import pytest
from vitrail.scene.formats import read_model

from tests.support.gltf import QUAD, TRIANGLE, Gltf
from vitrail import AssetError

VEC3 = {"componentType": 5126, "type": "VEC3"}


def test_interleaved_elements_are_found_by_offset_and_stride(surface):
    file, uvs = Gltf(), np.float32([(1, 2), (3, 4), (5, 6)])
    file.view(b"something else")
    rows = np.hstack([uvs, TRIANGLE, np.full((3, 1), np.nan, np.float32)])
    view = file.view(rows.tobytes()[:-4], byteStride=24)  # the last element need not fill its stride
    positions = file.add("accessors", bufferView=view, byteOffset=8, count=3, **VEC3)
    file.mesh(positions, TEXCOORD_0=file.add("accessors", bufferView=view, count=3, componentType=5126, type="VEC2"))

    read = surface(file)

    np.testing.assert_array_equal(read.positions, TRIANGLE)
    np.testing.assert_array_equal(read.uvs, [uvs])


@pytest.mark.parametrize(
    ("scalar", "stored", "meant"),
    [
        ("u1", (0, 51, 255), (0, 0.2, 1)),
        ("u2", (0, 13107, 65535), (0, 0.2, 1)),
        ("i1", (-128, -127, 127), (-1, -1, 1)),
        ("i2", (-32768, 16384, 32767), (-1, 16384 / 32767, 1)),
    ],
)
@pytest.mark.parametrize("normalized", [True, False])
def test_quantized_values_are_scaled_only_if_normalized(surface, scalar, stored, meant, normalized):
    file = Gltf(extensionsRequired=["KHR_mesh_quantization"])
    file.mesh(file.accessor([stored] * 3, scalar, normalized=normalized))
    np.testing.assert_allclose(surface(file).positions[0], meant if normalized else stored, rtol=1e-6)


def sparse(file, rows, values):
    return {
        "count": len(rows),
        "indices": {"bufferView": file.view(np.uint16([99, *rows]).tobytes()), "byteOffset": 2, "componentType": 5123},
        "values": {"bufferView": file.view(np.float32(values).tobytes())},
    }


def test_sparse_values_replace_elements_without_touching_the_shared_base(read):
    file = Gltf()
    base = file.accessor(TRIANGLE)
    file.mesh(file.add("accessors", **file["accessors"][base], sparse=sparse(file, [1], [(7, 8, 9)])))
    file.mesh(base)

    patched, plain = (mesh.surfaces[0].positions for mesh in read(file).meshes)

    np.testing.assert_array_equal(patched, [(0, 0, 0), (7, 8, 9), (0, 1, 0)])
    np.testing.assert_array_equal(plain, TRIANGLE)


def test_an_accessor_without_a_view_starts_from_zeros(surface):
    file = Gltf()
    file.mesh(file.add("accessors", count=3, sparse=sparse(file, [1, 2], TRIANGLE[1:]), **VEC3))
    np.testing.assert_array_equal(surface(file).positions, TRIANGLE)


def test_a_sparse_index_past_the_accessor_is_refused(refusal):
    file = Gltf()
    file.mesh(file.accessor(TRIANGLE, sparse=sparse(file, [3], [(0, 0, 0)])))
    assert "accessors[0].sparse.indices: it names element 3" in refusal(file)


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("accessors", {"count": 5}, "accessors[0]: its 5 elements end at byte 60, but its buffer view has 48"),
        ("accessors", {"byteOffset": 4}, "accessors[0]: its 4 elements end at byte 52"),
        ("accessors", {"count": -1}, "accessors[0]: 'count' must be a whole number from 0 up, but is -1"),
        ("accessors", {"count": True}, "accessors[0]: 'count' must be a whole number"),
        ("accessors", {"componentType": 5130}, "accessors[0]: 'componentType' must be one of"),
        ("accessors", {"type": "VEC2"}, "meshes[0].primitives[0].attributes: 'POSITION' must be VEC3"),
        ("accessors", {"bufferView": 9}, "accessors[0]: 'bufferView' refers to number 9, but the file has 2"),
        ("bufferViews", {"byteLength": 1000}, "bufferViews[0]: it ends at byte 1,000, but buffers[0] has 72"),
        ("bufferViews", {"byteStride": 8}, "accessors[0]: its elements of 12 bytes do not fit"),
    ],
)
def test_a_fault_is_refused_with_its_place(refusal, kind, change, message):
    file = Gltf()
    file.quad()
    file[kind][0] |= change
    assert message in refusal(file)


def test_a_position_that_is_not_finite_is_refused(refusal):
    file = Gltf()
    file.mesh([(0, 0, 0), (1, 0, 0), (0, np.inf, 0)])
    assert "'POSITION' refers to accessors[0], which holds NaN or infinity" in refusal(file)


@pytest.mark.parametrize(
    ("damage", "cause"), [(lambda path: path.unlink(), "Cannot find"), (lambda path: path.write_bytes(b"12"), "cut")]
)
def test_a_missing_or_cut_buffer_is_refused(tmp_path, damage, cause):
    file = Gltf()
    file.mesh()
    path = file.save(tmp_path / "a.gltf", "a.bin")
    damage(tmp_path / "a.bin")
    with pytest.raises(AssetError, match=rf"a\.gltf.*buffers\[0\].*{cause}"):
        read_model(path)


def count_past_the_bytes(file):
    file.mesh(file.accessor(QUAD, count=10**8))


def zeros_without_end(file):
    file.mesh(file.add("accessors", count=10**12, **VEC3))


def one_accessor_many_times(file):
    primitive = file.primitive(file.add("accessors", count=3 * 10**6, **VEC3))
    file.add("meshes", primitives=[primitive] * 1000)


def many_blend_shapes(file):
    zeros = file.add("accessors", count=3 * 10**6, **VEC3)
    file.mesh(zeros, targets=[{"POSITION": zeros}] * 1000)


def copies_without_end(file):
    copies = {"attributes": {"TRANSLATION": file.add("accessors", count=10**9, **VEC3)}}
    file.node(mesh=file.mesh(), extensions={"EXT_mesh_gpu_instancing": copies})


def keys_without_end(file):
    times = file.add("accessors", count=10**10, componentType=5126, type="SCALAR")
    file.animation((file.node(), "scale", times, file.add("accessors", count=10**10, **VEC3)))


@pytest.mark.parametrize(
    "ask",
    [
        count_past_the_bytes,
        zeros_without_end,
        one_accessor_many_times,
        many_blend_shapes,
        copies_without_end,
        keys_without_end,
    ],
)
def test_a_small_file_that_asks_for_too_much_is_refused_before_it_gets_any(refusal, ask):
    file = Gltf()
    ask(file)
    tracemalloc.start()
    try:
        message = refusal(file)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert ("its buffer view has 48" if ask is count_past_the_bytes else "limit of 8 GiB") in message
    assert peak < 20 << 20
