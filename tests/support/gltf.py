"""Builds glTF files for tests, member by member as the specification spells them."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}

TRIANGLE = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)], np.float32)
# A square of side 1 about the origin. It faces +Z, and shows an image upright.
QUAD = np.array([(-0.5, -0.5, 0), (0.5, -0.5, 0), (0.5, 0.5, 0), (-0.5, 0.5, 0)], np.float32)
QUAD_INDICES = [0, 1, 2, 0, 2, 3]
QUAD_UVS = np.array([(0, 1), (1, 1), (1, 0), (0, 0)], np.float32)
QUAD_NORMALS = np.tile(np.float32((0, 0, 1)), (4, 1))


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(np.asarray(pixels, np.uint8)).save(file, "PNG")
    return file.getvalue()


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


def glb(members, binary=b""):
    text = json.dumps(members).encode()
    text += b" " * (-len(text) % 4)
    body = struct.pack("<I4s", len(text), b"JSON") + text
    if binary:
        binary = bytes(binary) + bytes(-len(binary) % 4)
        body += struct.pack("<I4s", len(binary), b"BIN\0") + binary
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def turn(axis, degrees):
    """A quaternion, in glTF's order."""
    half = np.radians(degrees) / 2
    return [*(np.sin(half) * np.array(axis) / np.linalg.norm(axis)).tolist(), float(np.cos(half))]


class Gltf(dict):
    """The root object. Each method adds one entry and returns its index; keywords become its members."""

    def __init__(self, **members):
        super().__init__(asset={"version": "2.0"}, **members)
        self.binary = bytearray()

    def add(self, kind, /, **members):
        self.setdefault(kind, []).append(members)
        return len(self[kind]) - 1

    def view(self, data, **members):
        self.binary += bytes(-len(self.binary) % 4)
        start = len(self.binary)
        self.binary += data
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **members)

    def accessor(self, values, scalar="f4", **members):
        """An integer is taken for an accessor that is already there."""
        if isinstance(values, int):
            return values
        values = np.asarray(values, scalar)
        width = int(np.prod(values.shape[1:]))
        layout = {"componentType": COMPONENTS[scalar], "type": TYPES[width], "count": len(values)}
        return self.add("accessors", bufferView=self.view(values.tobytes()), **layout | members)

    def attributes(self, **streams):
        return {name: self.accessor(values, "u2" if "JOINTS" in name else "f4") for name, values in streams.items()}

    def primitive(self, positions=TRIANGLE, indices=None, targets=(), **members):
        """Keywords in capitals are attributes."""
        streams = {name: members.pop(name) for name in list(members) if name.isupper()}
        members["attributes"] = self.attributes(POSITION=positions, **streams)
        if indices is not None:
            members["indices"] = self.accessor(indices, "u4")
        if targets:
            members["targets"] = [self.attributes(**target) for target in targets]
        return members

    def mesh(self, *arguments, **members):
        return self.add("meshes", primitives=[self.primitive(*arguments, **members)])

    def quad(self, positions=QUAD, **members):
        return self.mesh(positions, QUAD_INDICES, **members)

    def node(self, **members):
        return self.add("nodes", **members)

    def material(self, **members):
        return self.add("materials", **members)

    def unlit(self, color=(1, 1, 1, 1), texture=None, **members):
        base = {"baseColorFactor": list(color)} | ({"baseColorTexture": texture} if texture else {})
        return self.material(pbrMetallicRoughness=base, extensions={"KHR_materials_unlit": {}}, **members)

    def texture(self, image, **sampler):
        """`image` is pixels or a URI. Returns what a material's slot holds."""
        place = {"uri": image} if isinstance(image, str) else {"bufferView": self.view(png(image))}
        members = {"sampler": self.add("samplers", **sampler)} if sampler else {}
        return {"index": self.add("textures", source=self.add("images", **place), **members)}

    def skin(self, joints, inverse_binds=None):
        if inverse_binds is None:
            return self.add("skins", joints=joints)
        return self.add("skins", joints=joints, inverseBindMatrices=self.accessor(np.swapaxes(inverse_binds, 1, 2)))

    def animation(self, *tracks, **members):
        """A track is (node, path, times, values), and then perhaps the interpolation."""
        samplers, channels = [], []
        for node, path, times, values, *interpolation in tracks:
            channels.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
            samplers.append({"input": self.accessor(times), "output": self.accessor(values)})
            if interpolation:
                samplers[-1]["interpolation"] = interpolation[0]
        return self.add("animations", samplers=samplers, channels=channels, **members)

    def members(self, **buffer):
        return {"buffers": [{"byteLength": len(self.binary), **buffer}], **self} if self.binary else dict(self)

    def save(self, path, buffer_name=None):
        """A .glb, or else text, whose buffer is a data URI unless it is given a file's name."""
        if path.suffix.lower() == ".glb":
            path.write_bytes(glb(self.members(), self.binary))
            return path
        if buffer_name:
            path.with_name(buffer_name).write_bytes(self.binary)
        text = json.dumps(self.members(uri=buffer_name or data_uri(self.binary)), indent=1, ensure_ascii=False)
        path.write_text(text, encoding="utf-8")
        return path


def everything():
    """A small valid file that uses nearly all that the reader knows."""
    file = Gltf(scene=0)
    texture = file.texture([[(255, 0, 0), (0, 255, 0)]], magFilter=9728, minFilter=9985, wrapS=33071, wrapT=33648)
    moved = texture | {"extensions": {"KHR_texture_transform": {"offset": [0.5, 0], "rotation": 1, "scale": [2, 2]}}}
    painted = file.material(
        name="painted",
        pbrMetallicRoughness={"baseColorFactor": [1, 1, 1, 1], "baseColorTexture": moved, "roughnessFactor": 0.5},
        normalTexture=texture | {"scale": 0.5, "texCoord": 0},
        emissiveFactor=[0, 0, 1],
        alphaMode="MASK",
        alphaCutoff=0.3,
        doubleSided=True,
        extensions={"KHR_materials_clearcoat": {"clearcoatFactor": 1}, "KHR_materials_ior": {"ior": 1.4}},
    )
    variants = {"KHR_materials_variants": {"mappings": [{"material": file.unlit(), "variants": [0]}]}}
    plain = file.quad(NORMAL=QUAD_NORMALS, TEXCOORD_0=QUAD_UVS, material=painted, mode=4, extensions=variants)
    sparse = {
        "count": 1,
        "indices": {"bufferView": file.view(b"\x02"), "componentType": 5121},
        "values": {"bufferView": file.view(np.float32((0, 1, 0)).tobytes())},
    }
    bent = file.quad(
        COLOR_0=file.accessor(np.full((4, 4), 255), "u1", normalized=True),
        JOINTS_0=[(0, 1, 0, 0)] * 4,
        WEIGHTS_0=[(0.5, 0.5, 0, 0)] * 4,
        targets=[{"POSITION": file.accessor(0 * QUAD, sparse=sparse)}],
    )
    file.node(name="root", children=[1, 2], translation=[0, 0, -1], rotation=turn((0, 1, 0), 10), scale=[1, 2, 1])
    file.node(name="plain", mesh=plain, matrix=np.eye(4).ravel().tolist())
    file.node(name="joint", extensions={"KHR_lights_punctual": {"light": 0}}, camera=0)
    file.node(name="bent", mesh=bent, skin=file.skin([0, 2], [np.eye(4)] * 2), weights=[0.5], camera=1)
    copies = {"attributes": file.attributes(TRANSLATION=[(2, 0, 0), (4, 0, 0)])}
    file.node(name="copies", mesh=plain, extensions={"EXT_mesh_gpu_instancing": copies})
    file.add("scenes", name="all", nodes=[0, 3, 4])
    file.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 0.1, "zfar": 10})
    file.add("cameras", type="orthographic", orthographic={"xmag": 1, "ymag": 1, "znear": 0, "zfar": 10})
    file.animation(
        (2, "rotation", [0, 1], [turn((0, 0, 1), 0), turn((0, 0, 1), 90)]),
        (0, "translation", [0, 1], np.ones((6, 3)), "CUBICSPLINE"),
        (3, "weights", [0, 1], [0, 1], "STEP"),
    )
    spot = {"type": "spot", "color": [1, 1, 1], "intensity": 2, "range": 5, "spot": {"outerConeAngle": 0.5}}
    file["extensions"] = {
        "KHR_lights_punctual": {"lights": [spot]},
        "KHR_materials_variants": {"variants": [{"name": "plain"}]},
    }
    return file
