"""The services that only read the model. Each fills its response, or raises ``PoiseError``."""

from collections.abc import Sequence

import numpy as np
from poise_msgs.msg import LinkWrench, StateQuery
from poise_msgs.srv import ForwardDynamics, GetDynamics, GetJacobian, InverseDynamics

from poise import dynamics
from poise.arrays import Array
from poise.dynamics.following import Follower
from poise.dynamics.inputs import Values, named
from poise.errors import PoiseError
from poise_nodes.convert import floats, xyz


def get_dynamics(
    follower: Follower, request: GetDynamics.Request, response: GetDynamics.Response
) -> None:
    """Give M, C and G."""
    state = _state(follower, request.state)
    response.row_names = list(state.model.row_names)
    response.mass_matrix = floats(dynamics.mass_matrix(state).ravel())
    response.coriolis_matrix = floats(dynamics.coriolis_matrix(state).ravel())
    response.gravity = floats(dynamics.gravity_torques(state))


def get_jacobian(
    follower: Follower, request: GetJacobian.Request, response: GetJacobian.Response
) -> None:
    """Give a point's Jacobian and its drift."""
    state, point = _state(follower, request.state), xyz(request.point)
    response.jacobian = floats(dynamics.jacobian(state, request.link, point).ravel())
    response.drift = floats(dynamics.jacobian_drift(state, request.link, point))
    response.column_names = list(state.model.row_names)


def inverse_dynamics(
    follower: Follower, request: InverseDynamics.Request, response: InverseDynamics.Response
) -> None:
    """Give the torques for an acceleration."""
    state = _state(follower, request.state)
    acceleration = _rows(request.names, request.acceleration, "acceleration")
    torque = dynamics.inverse_dynamics(state, acceleration, _wrenches(request.wrenches))
    response.row_names, response.torque = list(state.model.row_names), floats(torque)


def forward_dynamics(
    follower: Follower, request: ForwardDynamics.Request, response: ForwardDynamics.Response
) -> None:
    """Give the acceleration for some torques."""
    state = _state(follower, request.state)
    torque = _rows(request.names, request.torque, "torque")
    acceleration = dynamics.forward_dynamics(state, torque, _wrenches(request.wrenches))
    response.row_names, response.acceleration = list(state.model.row_names), floats(acceleration)


def _state(follower: Follower, query: StateQuery) -> dynamics.State:
    return follower.state(
        query.joint_names,
        query.position,
        query.velocity,
        query.base_position,
        query.base_orientation,
        query.base_velocity,
    )


def _rows(names: Sequence[str], values: Sequence[float], what: str) -> Values | None:
    if not names:
        return values or None
    if not values:
        raise PoiseError(f"The {what} has 0 values. Give one for each of: {', '.join(names)}.")
    return named(names, values, what)


def _wrenches(loads: Sequence[LinkWrench]) -> dict[str, Array]:
    """Add up the loads on each link."""
    wrenches: dict[str, Array] = {}
    for load in loads:
        wrench = np.array([*xyz(load.wrench.force), *xyz(load.wrench.torque)])
        wrenches[load.link] = wrench + wrenches.get(load.link, 0.0)
    return wrenches
