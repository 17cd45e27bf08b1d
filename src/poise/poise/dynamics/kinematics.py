"""Where links are and how they move. Everything is in world axes, linear part first."""

import numpy as np
import pinocchio as pin

from poise.arrays import Array
from poise.dynamics.inputs import Numbers, numbers
from poise.dynamics.model import State
from poise.errors import PoiseError

# Pinocchio's WORLD would give the velocity of the point at the world's origin.
_WORLD_AXES = pin.LOCAL_WORLD_ALIGNED


def pose(state: State, link: str) -> Array:
    """Return a link's frame in the world as ``[R, p; 0, 1]``, shape (4, 4)."""
    model = state.model
    frame = model._frames[link]
    pin.forwardKinematics(model.pinocchio, model._data, state.q)
    return pin.updateFramePlacement(model.pinocchio, model._data, frame).homogeneous


def jacobian(state: State, link: str, point: Numbers | None = None) -> Array:
    """Return the geometric Jacobian: ``(p', w) = J v``, shape (6, nv).

    Args:
        point: ``p`` in the link's frame, in m; its origin if left out.
    """
    model = state.model
    frame = model._frames[link]
    if state.q is model._mass_q:
        matrix = pin.getFrameJacobian(model.pinocchio, model._mass_data, frame, _WORLD_AXES)
    else:
        matrix = pin.computeFrameJacobian(model.pinocchio, model._data, state.q, frame, _WORLD_AXES)
    if model._nv == 1:  # Pinocchio returns one column as a vector.
        matrix = matrix.reshape(6, 1)
    if point is not None:
        matrix[:3] -= pin.skew(_lever(state, link, point)) @ matrix[3:]
    return matrix


def jacobian_drift(state: State, link: str, point: Numbers | None = None) -> Array:
    """Return ``J' v``, so that ``(p'', w') = J v' + J' v``, shape (6,)."""
    model = state.model
    arguments = (model.pinocchio, model._data, model._frames[link], _WORLD_AXES)
    pin.forwardKinematics(model.pinocchio, model._data, state.q, state.v, np.zeros(model._nv))
    drift = pin.getFrameClassicalAcceleration(*arguments).vector.copy()
    if point is not None:
        spin = pin.skew(pin.getFrameVelocity(*arguments).angular)
        drift[:3] += (pin.skew(drift[3:]) + spin @ spin) @ _lever(state, link, point)
    return drift


def analytic_jacobian(state: State, link: str, point: Numbers | None = None) -> Array:
    """Return ``Ja``: ``(p', roll', pitch', yaw') = Ja v`` in a URDF's angles, shape (6, nv).

    Raises:
        PoiseError: At a pitch of 90 degrees, where these rates don't exist.
    """
    matrix = jacobian(state, link, point)
    matrix[3:] = pin.rpy.computeRpyJacobianInverse(_angles(state, link), _WORLD_AXES) @ matrix[3:]
    return matrix


def analytic_jacobian_drift(state: State, link: str, point: Numbers | None = None) -> Array:
    """Return ``Ja' v``, so that ``(p'', roll'', pitch'', yaw'') = Ja v' + Ja' v``, shape (6,)."""
    angles = _angles(state, link)
    to_rates = pin.rpy.computeRpyJacobianInverse(angles, _WORLD_AXES)
    rates = to_rates @ jacobian(state, link)[3:] @ state.v
    turning = pin.rpy.computeRpyJacobianTimeDerivative(angles, rates, _WORLD_AXES)
    drift = jacobian_drift(state, link, point)
    drift[3:] = to_rates @ (drift[3:] - turning @ rates)
    return drift


def planar(spatial: Numbers) -> Array:
    """Return the rows ``(x, z, about y)`` of a 6D velocity, wrench or Jacobian."""
    array = np.asarray(spatial, dtype=float)
    if array.shape[:1] != (6,):
        raise PoiseError(f"A spatial vector or Jacobian has 6 rows; got shape {array.shape}.")
    return array[[0, 2, 4]]


def point_in_world(state: State, link: str, point: Numbers) -> Array:
    """Return where a point of a link is, in m, shape (3,)."""
    return pose(state, link)[:3] @ np.append(numbers(point, 3, "point"), 1.0)


def _lever(state: State, link: str, point: Numbers) -> Array:
    return pose(state, link)[:3, :3] @ numbers(point, 3, "point")


def _angles(state: State, link: str) -> Array:
    angles = pin.rpy.matrixToRpy(pose(state, link)[:3, :3])
    if abs(np.cos(angles[1])) < 1e-6:
        raise PoiseError(
            f"Link {link!r} is pitched by 90 degrees, where roll and yaw have no rates. "
            "Use the geometric Jacobian."
        )
    return angles
