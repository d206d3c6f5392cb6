"""Measuring what a reader returned."""

import numpy as np
from vitrail.scene.formats import read_model


def read(folder, name, content, **options):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_model(path, **{"strict": True, **options})


def surfaces(model):
    return [surface for mesh in model.meshes for surface in mesh.surfaces]


def only_surface(model):
    (surface,) = surfaces(model)
    return surface


def corners(surface, attribute="positions"):
    """An attribute as (elements, corners, components)."""
    size = {"points": 1, "lines": 2, "triangles": 3}[surface.primitive]
    return getattr(surface, attribute)[surface.indices.reshape(-1, size)]


def areas(surface):
    """Each triangle's area, as a vector along its front."""
    a, b, c = corners(surface).transpose(1, 0, 2)
    return np.cross(b - a, c - a) / 2


def linear(srgb):
    return np.where(np.asarray(srgb) <= 0.04045, np.asarray(srgb) / 12.92, ((np.asarray(srgb) + 0.055) / 1.055) ** 2.4)


def assert_sound(model):
    """What every reader promises."""
    assert surfaces(model)
    for surface in surfaces(model):
        assert len(corners(surface)) and surface.indices.min() >= 0
        for array in (surface.positions, surface.normals, surface.tangents, surface.colors, surface.uvs):
            assert array is None or (len(array) == len(surface.positions) and np.isfinite(array.astype("f4")).all())
