"""Every term of a robot's rigid-body dynamics, from its URDF and by joint name.

Make a ``Model``, ask it for a ``State``, and hand that to the functions here.
"""

from poise.dynamics.centroidal import (
    capture_point,
    centroidal_matrix,
    centroidal_momentum,
    centroidal_momentum_rate,
    com,
    com_jacobian,
    zmp,
)
from poise.dynamics.checks import check
from poise.dynamics.constrained import classify, constrained_dynamics, impact
from poise.dynamics.constraints import (
    AboveGround,
    ClosedLoop,
    Constraint,
    Coupling,
    FlatFoot,
    MovingPoint,
    RollingWheel,
    Rows,
    declared_constraints,
)
from poise.dynamics.energy import Spring, kinetic_energy, lagrange_torques, potential_energy, power
from poise.dynamics.feet import centre_of_pressure, foot_wrench_limits
from poise.dynamics.inverse_kinematics import differential_ik, pose_ik
from poise.dynamics.kinematics import (
    analytic_jacobian,
    analytic_jacobian_drift,
    jacobian,
    jacobian_drift,
    planar,
    pose,
)
from poise.dynamics.model import Model, State
from poise.dynamics.motion import (
    forward_dynamics,
    hybrid_dynamics,
    inverse_dynamics,
    sensitivity,
    wrench_torques,
)
from poise.dynamics.regression import base_parameters, parameters, regressor
from poise.dynamics.terms import (
    bias,
    coriolis_matrix,
    friction_torques,
    gravity_torques,
    mass_matrix,
    selector,
    sparsity,
    velocity_terms,
)

__all__ = [
    "AboveGround",
    "ClosedLoop",
    "Constraint",
    "Coupling",
    "FlatFoot",
    "Model",
    "MovingPoint",
    "RollingWheel",
    "Rows",
    "Spring",
    "State",
    "analytic_jacobian",
    "analytic_jacobian_drift",
    "base_parameters",
    "bias",
    "capture_point",
    "centre_of_pressure",
    "centroidal_matrix",
    "centroidal_momentum",
    "centroidal_momentum_rate",
    "check",
    "classify",
    "com",
    "com_jacobian",
    "constrained_dynamics",
    "coriolis_matrix",
    "declared_constraints",
    "differential_ik",
    "foot_wrench_limits",
    "forward_dynamics",
    "friction_torques",
    "gravity_torques",
    "hybrid_dynamics",
    "impact",
    "inverse_dynamics",
    "jacobian",
    "jacobian_drift",
    "kinetic_energy",
    "lagrange_torques",
    "mass_matrix",
    "parameters",
    "planar",
    "pose",
    "pose_ik",
    "potential_energy",
    "power",
    "regressor",
    "selector",
    "sensitivity",
    "sparsity",
    "velocity_terms",
    "wrench_torques",
    "zmp",
]
