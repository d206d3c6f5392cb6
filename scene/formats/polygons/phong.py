"""The link between Phong's highlights and ours."""


def roughness_of(exponent: float) -> float:
    """The roughness whose highlight is as wide as a specular exponent's: alpha = sqrt(2 / (n + 2)) = roughness²."""
    return (2 / (max(exponent, 0.0) + 2)) ** 0.25
