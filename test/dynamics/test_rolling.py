"""The full car, free in space but for two rolling wheels, against the reduced model."""

from functools import partial

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from poise import dynamics as dyn
from poise.errors import PoiseError
from support import REFERENCE
from support.mechanisms import close, integrate, joint, link, model_of, random_state, rate_of, urdf

CASES = REFERENCE["balance_car"]["cases"]
SIDES = {"left": 1, "right": -1}


def car(p):
    inertia = [[p["I_xx"], 0, p["I_xz"]], [0, p["I_yy"], 0], [p["I_xz"], 0, p["I_zz"]]]
    parts = [link("body", p["m_b"], (p["b_x"], 0, p["b_z"]), inertia)]
    for side, sign in SIDES.items():
        parts.append(link(f"{side}_wheel", p["m_w"], inertia=(p["I_wd"], p["I_w"], p["I_wd"])))
        parts.append(
            joint(side, "body", f"{side}_wheel", (0, sign * p["d"] / 2, 0), kind="continuous")
        )
    return model_of(urdf(*parts), floating=True), [dyn.RollingWheel(s, p["r"]) for s in SIDES]


def rolling(model, p, q, qd):
    turn = Rotation.from_euler("ZY", [q[2], q[1]])
    to_body = Rotation.from_euler("y", -q[1])
    twist = [*to_body.apply([qd[0], 0, 0]), *to_body.apply([0, qd[1], qd[2]])]
    velocity = dict(zip(model.row_names, twist, strict=False))
    for side, sign in SIDES.items():
        velocity[side] = (qd[0] - sign * p["d"] * qd[2] / 2) / p["r"] - qd[1]
    return model.state(
        None, velocity, base_position=(0, 0, p["r"]), base_orientation=turn.as_quat()
    )


def accelerations(model, wheels, p, q, qd, u):
    state = rolling(model, p, q, qd)
    close([wheel.rows(state, 0.0).rate for wheel in wheels], 0)
    motion = dyn.constrained_dynamics(state, dict(zip(SIDES, u, strict=True)), wheels)
    a = model.by_name(motion.acceleration)
    left, right = (p["r"] * (a[side] + a["base.wy"]) for side in SIDES)
    return np.array([(left + right) / 2, a["base.wy"], (right - left) / p["d"]])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_full_car_reproduces_the_reference_values(case):
    qdd = partial(accelerations, *car(case["params"]), case["params"])
    for sample in case["samples"]:
        close(qdd(sample["q"], sample["qd"], sample["u"]), sample["qdd"], 1e-8)
    trim = np.append(np.column_stack((case["q_trim"], np.zeros(3))), case["u_trim"])

    def near_trim(step):
        x = trim + step
        return qdd(x[0:6:2], x[1:6:2], x[6:])

    close(near_trim(0.0), 0, 1e-8)
    slopes = [(near_trim(step) - near_trim(-step)) / 2e-5 for step in 1e-5 * np.eye(8)]
    close(np.transpose(slopes), np.hstack((case["A"], case["B"]))[1::2], 1e-6)


def test_six_rows_of_rank_five_carry_the_weight():
    p = CASES[0]["params"]
    model, wheels = car(p)
    state = rolling(model, p, np.zeros(3), np.zeros(3))
    assert np.linalg.matrix_rank(np.vstack([w.rows(state, 0.0).matrix for w in wheels])) == 5
    forces = dyn.constrained_dynamics(state, None, wheels).multipliers
    close(forces, [[0, 0, model.mass * 9.81 / 2]] * 2)


def test_the_drift_of_a_tilted_wheel_is_a_derivative():
    model, random = car(CASES[0]["params"])[0], np.random.default_rng(0)
    wheel = dyn.RollingWheel("left", 0.1, (0, 0.02, 0))
    for _ in range(10):
        state = random_state(model, random)
        rows = wheel.rows(state, 0.0)
        close(rows.drift, rate_of(lambda s: wheel.rows(s, 0.0).rate, state), 1e-7)
        close(rows.rate[2], rate_of(lambda s: wheel.rows(s, 0.0).error[2], state), 1e-7)


def test_a_closed_path_in_the_wheel_angles_shifts_the_car_sideways():
    p = CASES[0]["params"]
    model, wheels = car(p)
    state = rolling(model, p, np.zeros(3), np.zeros(3))
    found = dyn.classify(state, wheels)
    assert (found.holonomic, found.time_varying, found.freedoms) == (False, False, 3)
    for qd in ([0, 0, 0.5], [0.2, 0, 0], [0, 0, -0.5], [-0.2, 0, 0]):
        state = state.with_velocity(rolling(model, p, np.zeros(3), qd).v)
        close([wheel.rows(state, 0.0).rate for wheel in wheels], 0)
        state = integrate(state, lambda s, _: np.zeros(8), 1.0, 0.5)
    close(state.position, 0)
    close(state.base_position[1], 0.2 * np.sin(0.5))


def test_a_wheel_that_cannot_steer_is_holonomic():
    model = model_of(
        urdf(
            link("rail"),
            link("cart"),
            link("wheel"),
            joint("slide", "rail", "cart", (0, 0, 0.1), (1, 0, 0), "prismatic"),
            joint("axle", "cart", "wheel", kind="continuous"),
        )
    )
    found = dyn.classify(model.state(), [dyn.RollingWheel("axle", 0.1)])
    assert (found.holonomic, found.freedoms) == (True, 1)


def test_a_wheel_on_its_side_is_refused():
    model, wheels = car(CASES[0]["params"])
    with pytest.raises(PoiseError, match="'left' lies flat"):
        wheels[0].rows(model.state(base_orientation=(0.5**0.5, 0, 0, 0.5**0.5)), 0.0)
