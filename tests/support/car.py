"""`car.glb`, the small model that the documentation speaks of."""

import json
import struct

import numpy as np

WHEELS = {"WheelFL": (0.8, 0.3, 1), "WheelFR": (-0.8, 0.3, 1), "WheelRL": (0.8, 0.3, -1), "WheelRR": (-0.8, 0.3, -1)}


def write_car(path, *, animated=True):
    """Boxes: a red "Body" and four wheels, under "Car". In one second, "Drive" moves it a metre along +Z."""
    corners = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], np.float32) / 2
    quads = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)], np.uint32)
    arrays = [corners, quads[:, [0, 1, 2, 0, 2, 3]].ravel(), np.float32([0, 1]), np.float32([(0, 0, 0), (0, 0, 1)])]
    starts = np.cumsum([0, *(array.nbytes for array in arrays)]).tolist()
    drive = {
        "name": "Drive",
        "samplers": [{"input": 2, "output": 3}],
        "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
    }
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [
            {"name": "Car", "children": [1, 2, 3, 4, 5]},
            {"name": "Body", "mesh": 0, "translation": (0, 0.7, 0), "scale": (1.5, 0.8, 3.2)},
            *({"name": name, "mesh": 1, "translation": at, "scale": (0.3, 0.6, 0.6)} for name, at in WHEELS.items()),
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "material": i}]} for i in (0, 1)],
        "materials": [
            {"name": name, "pbrMetallicRoughness": {"baseColorFactor": color, "metallicFactor": 0}}
            for name, color in (("Paint", (0.8, 0.02, 0.02, 1)), ("Rubber", (0.03, 0.03, 0.03, 1)))
        ],
        **({"animations": [drive]} if animated else {}),
        "accessors": [
            {
                "bufferView": index,
                "componentType": 5126 if array.dtype.kind == "f" else 5125,
                "count": len(array),
                "type": "VEC3" if array.ndim == 2 else "SCALAR",
                "min": np.atleast_1d(array.min(axis=0)).tolist(),
                "max": np.atleast_1d(array.max(axis=0)).tolist(),
            }
            for index, array in enumerate(arrays)
        ],
        "bufferViews": [
            {"buffer": 0, "byteOffset": start, "byteLength": array.nbytes}
            for start, array in zip(starts, arrays, strict=False)
        ],
        "buffers": [{"byteLength": starts[-1]}],
    }
    text, data = json.dumps(document).encode(), b"".join(array.tobytes() for array in arrays)
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN") + data
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
    return path
