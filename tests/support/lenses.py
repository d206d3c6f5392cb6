"""Calibrated lenses, and OpenCV's published formulas for them."""

import numpy as np

from vitrail import Camera

POSE = Camera.look_at((0.4, 1.1, 2.0), (0, 0, -0.5)).world_to_camera
SIZE = 96, 71
RADIAL = -0.28, 0.09, 0.004, -0.003, -0.01
RATIONAL = 0.52, -2.7, 0.001, -0.0008, 1.6, 0.4, -2.5, 1.5

# The focal length in widths, the skew, the model and the coefficients.
LENSES = {
    "skew": (0.9, 0.1, "opencv", None),
    "barrel": (0.7, 0, "opencv", RADIAL),
    "pincushion": (0.8, 0, "opencv", (0.25, 0.05, -0.01, 0.02)),
    "rational": (0.5, 0, "opencv", RATIONAL),
    "prism": (0.7, 0, "opencv", (*RADIAL, 0.02, 0.01, 0, 0.01, -0.004, -0.02, 0.003)),
    "tilt": (0.7, 0, "opencv", (*RADIAL, 0, 0, 0, 0.01, 0, 0, 0.003, 0.08, -0.05)),
    "fisheye": (0.55, 0.02, "fisheye", (-0.03, 0.01, -0.004, 0.0005)),
    "wide fisheye": (0.22, 0, "fisheye", (0.02, -0.005, 0, 0)),  # 250 degrees across
}


def calibration(name, size=SIZE):
    focal, skew, model, distortion = LENSES[name]
    fx = focal * size[0]
    return (
        np.array([[fx, skew * fx, size[0] / 2 - 2.2], [0, 1.04 * fx, size[1] / 2 + 0.7], [0, 0, 1]]),
        model,
        distortion,
    )


def camera_with(name, size=SIZE, pose=POSE):
    if name == "equirectangular":
        return Camera.equirectangular(np.linalg.inv(pose) @ np.diag((1, -1, -1, 1)), size)
    matrix, model, distortion = calibration(name, size)
    return Camera.from_intrinsics(matrix, pose, size, distortion=distortion, model=model)


def published_pixels(name, points, size=SIZE, pose=POSE):
    """As the documentation of OpenCV's calib3d module writes them."""
    x, y, z = (points @ pose[:3, :3].T + pose[:3, 3]).T
    if name == "equirectangular":
        longitude, colatitude = np.arctan2(x, z), np.arccos(-y / np.sqrt(x * x + y * y + z * z))
        return np.column_stack((longitude / (2 * np.pi) + 0.5, colatitude / np.pi)) * size - 0.5
    matrix, model, distortion = calibration(name, size)
    if model == "fisheye":
        k1, k2, k3, k4 = distortion
        theta = np.arccos(z / np.sqrt(x * x + y * y + z * z))
        bent = theta * (1 + k1 * theta**2 + k2 * theta**4 + k3 * theta**6 + k4 * theta**8)
        flat = np.array((bent * x / np.hypot(x, y), bent * y / np.hypot(x, y), np.ones_like(x)))
        return (matrix @ flat)[:2].T
    k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4, tx, ty = (*(distortion or ()), *[0] * 14)[:14]
    x, y = x / z, y / z
    r2 = x * x + y * y
    radial = (1 + k1 * r2 + k2 * r2**2 + k3 * r2**3) / (1 + k4 * r2 + k5 * r2**2 + k6 * r2**3)
    x, y = (
        x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + s1 * r2 + s2 * r2**2,
        y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y + s3 * r2 + s4 * r2**2,
    )
    about_x = np.array([[1, 0, 0], [0, np.cos(tx), np.sin(tx)], [0, -np.sin(tx), np.cos(tx)]])
    turn = np.array([[np.cos(ty), 0, -np.sin(ty)], [0, 1, 0], [np.sin(ty), 0, np.cos(ty)]]) @ about_x
    onto_sensor = np.array([[turn[2, 2], 0, -turn[0, 2]], [0, turn[2, 2], -turn[1, 2]], [0, 0, 1]])
    flat = onto_sensor @ turn @ (x, y, np.ones_like(x))
    return (matrix @ (flat / flat[2]))[:2].T


def pixel_grid(size=SIZE):
    return np.stack(np.meshgrid(np.arange(size[0]), np.arange(size[1])), axis=-1)
