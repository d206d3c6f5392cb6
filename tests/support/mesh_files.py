"""STL and PLY files, written from their specifications."""

import struct

_PLY_TYPES = {"uchar": "B", "ushort": "H", "int": "i", "uint": "I", "float": "f", "double": "d"}
PLY_ENCODINGS = ("ascii", "binary_little_endian", "binary_big_endian")


def binary_stl(triangles, title=b"", attributes=None):
    rows = [
        struct.pack("<12x9fH", *(value for corner in triangle for value in corner), attribute)
        for triangle, attribute in zip(triangles, attributes or [0] * len(triangles), strict=True)
    ]
    return title.ljust(80) + struct.pack("<I", len(rows)) + b"".join(rows)


def text_stl(triangles, name="part"):
    loops = ["".join(f"      vertex {x} {y} {z}\n" for x, y, z in triangle) for triangle in triangles]
    facets = "".join(f"  facet normal 0 0 0\n    outer loop\n{loop}    endloop\n  endfacet\n" for loop in loops)
    return f"solid {name}\n{facets}endsolid {name}\n"


def ply(encoding, comments=(), **elements):
    """Each element is its properties, like "float x, list uchar int vertex_indices", and its rows."""
    header, body = ["ply", f"format {encoding} 1.0", *(f"comment {comment}" for comment in comments)], b""
    for name, (properties, rows) in elements.items():
        header += [f"element {name} {len(rows)}", *(f"property {entry}" for entry in properties.split(", "))]
        for row in rows:
            fields = []
            for (*types, _), value in zip(map(str.split, properties.split(", ")), row, strict=True):
                is_list = types[0] == "list"
                fields += [(types[1], len(value)), *((types[2], v) for v in value)] if is_list else [(types[0], value)]
            if encoding == "ascii":
                body += " ".join(str(value) for _, value in fields).encode() + b"\n"
            else:
                layout = (">" if "big" in encoding else "<") + "".join(_PLY_TYPES[kind] for kind, _ in fields)
                body += struct.pack(layout, *(value for _, value in fields))
    return "\n".join([*header, "end_header\n"]).encode() + body
