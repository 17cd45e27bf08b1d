"""Three-vectors as plain floats, which is quicker than NumPy for one at a time."""

from collections.abc import Sequence

from poise.arrays import Quaternion, Vector3

Floats = Sequence[float]


def add(a: Floats, b: Floats, scale: float = 1.0) -> Vector3:
    """Return ``a + scale * b``."""
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


def cross(a: Floats, b: Floats) -> Vector3:
    """Return the cross product."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def rotate(rotation: Floats, vector: Floats) -> Vector3:
    """Return a vector turned by an xyzw quaternion."""
    x, y, z, w = rotation
    a, b, c = vector
    u, v, t = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
    return a + w * u + y * t - z * v, b + w * v + z * u - x * t, c + w * t + x * v - y * u


def inverse(rotation: Floats) -> Quaternion:
    """Return the opposite of an xyzw quaternion's rotation."""
    return rotation[0], rotation[1], rotation[2], -rotation[3]


def compose(first: Floats, second: Floats) -> Quaternion:
    """Return the product of two xyzw quaternions."""
    x, y, z, w = first
    a, b, c, d = second
    return (
        w * a + x * d + y * c - z * b,
        w * b - x * c + y * d + z * a,
        w * c + x * b - y * a + z * d,
        w * d - x * a - y * b - z * c,
    )
