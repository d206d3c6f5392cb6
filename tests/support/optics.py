"""What pictures should hold, from the specifications, in float64."""

import numpy as np


def unit(vectors):
    return np.asarray(vectors, float) / np.linalg.norm(vectors, axis=-1, keepdims=True)


def dot(a, b):
    return (a * b).sum(axis=-1, keepdims=True)


def encode(linear):
    """sRGB levels from 0 to 255, not rounded."""
    linear = np.clip(linear, 0, 1)
    return 255 * np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def decode(srgb):
    srgb = np.asarray(srgb, float)
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def reflected(normal, to_eye, to_light, base_color=(1, 1, 1), metallic=0.0, roughness=1.0):
    """Radiance for each lux: Appendix B of glTF 2.0, times the cosine."""
    half, base, a2 = unit(to_eye + to_light), np.array(base_color, float), roughness**4
    n_l, n_v, n_h = (dot(normal, direction).clip(0) for direction in (to_light, to_eye, half))
    distribution = a2 / (np.pi * (n_h**2 * (a2 - 1) + 1) ** 2)
    visibility = 0.5 / (n_v * np.sqrt(a2 + (1 - a2) * n_l**2) + n_l * np.sqrt(a2 + (1 - a2) * n_v**2))
    lobe, grazing = distribution * visibility, (1 - abs(dot(to_eye, half))) ** 5
    fresnel = 0.04 + 0.96 * grazing
    dielectric = (1 - fresnel) * base / np.pi + fresnel * lobe
    return ((1 - metallic) * dielectric + metallic * (base + (1 - base) * grazing) * lobe) * n_l


def point_light(points, position, reach=np.inf):
    """The direction to a light of one candela, and its lux: KHR_lights_punctual."""
    offset = np.asarray(position) - points
    distance = np.linalg.norm(offset, axis=-1, keepdims=True)
    return offset / distance, (1 - (distance / reach) ** 4).clip(0, 1) / distance**2


def cast(origins, directions, triangles):
    """For each ray: the multiple of its direction at which it first meets a triangle, or 0; and which, or -1.

    Moeller and Trumbore's test.
    """
    corner, first, second = triangles[:, 0], triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    offset, direction = origins[..., None, :] - corner, directions[..., None, :]
    p, q = np.cross(direction, second), np.cross(offset, first)
    with np.errstate(divide="ignore", invalid="ignore"):
        u, v, t = (dot(a, b)[..., 0] / dot(first, p)[..., 0] for a, b in ((offset, p), (direction, q), (second, q)))
        t = np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0), t, np.inf)
    hit = np.isfinite(t.min(axis=-1))
    return np.where(hit, t.min(axis=-1), 0), np.where(hit, t.argmin(axis=-1), -1)


def interior(labels, margin=1):
    """The pixels that have only their own label within `margin` pixels."""
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(labels, margin, "edge"), (2 * margin + 1,) * 2)
    return (windows == labels[..., None, None]).all(axis=(2, 3))
