import copy
import subprocess
import sys

import numpy as np
import pytest

from poise import dynamics as dyn
from poise.errors import PoiseError
from support.mechanisms import (
    arm_urdf,
    close,
    joint,
    link,
    model_of,
    random_model,
    random_state,
    urdf,
)


def test_values_go_by_name_or_in_order(tmp_path):
    (tmp_path / "arm.urdf").write_text(arm_urdf())
    model = dyn.Model(tmp_path / "arm.urdf", floating=True)
    assert model.row_names[5:] == ("base.wz", "shoulder", "elbow")
    named = model.state({"elbow": 2, "shoulder": 1}, {"elbow": 3})
    listed = model.state(np.array([1.0, 2.0]), np.eye(8)[7] * 3)
    close(named.q, listed.q)
    assert model.by_name(named.v) == model.by_name(listed.v)


def test_a_continuous_joint_keeps_its_whole_turns():
    wheel = joint("axle", "base", "wheel", kind="continuous")
    model = model_of(urdf(link("base"), link("wheel", com=(0.1, 0, 0)), wheel))
    state = model.state([20.0]).moved([1.0])
    close(state.position, [21.0])
    close(dyn.gravity_torques(state), [-0.981 * np.cos(21.0)])


@pytest.mark.parametrize("floating", [False, True])
def test_a_later_call_changes_no_earlier_result(floating):
    model, random = random_model(4, 6, floating), np.random.default_rng(0)
    a = random.normal(size=len(model.row_names))

    def results(state):
        plain = (dyn.mass_matrix, dyn.coriolis_matrix, dyn.gravity_torques, dyn.bias, dyn.com)
        of_a = (
            dyn.inverse_dynamics,
            dyn.forward_dynamics,
            dyn.regressor,
            dyn.centroidal_momentum_rate,
        )
        return [
            *(f(state) for f in (*plain, dyn.centroidal_matrix)),
            *(f(state, a) for f in of_a),
            *(f(state, "link6") for f in (dyn.pose, dyn.jacobian, dyn.jacobian_drift)),
            *vars(dyn.sensitivity(state, a)).values(),
        ]

    first = results(random_state(model, random))
    kept = copy.deepcopy(first)
    results(random_state(model, random))
    np.testing.assert_equal(first, kept)


def test_a_state_does_not_share_the_caller_s_arrays():
    position = np.ones(2)
    state = model_of(arm_urdf()).state(position, np.zeros(2))
    position[:] = 5
    close(state.position, [1, 1])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"position": {"elbo": 1}}, "no joint 'elbo'. Choose from: shoulder, elbow"),
        ({"position": np.zeros(3)}, "2 numbers, in the order shoulder, elbow; got 3"),
        ({"position": np.array([0, np.nan])}, "position of 'elbow' holds nan"),
        ({"position": np.array([0, 1e100])}, "position of 'elbow' holds 1e.100"),
        ({"position": ["a", "b"]}, "must be 2 numbers"),
        ({"velocity": np.zeros(2)}, "8 numbers, in the order base.vx"),
        ({"base_orientation": np.zeros(4)}, "unit quaternion as x, y, z, w"),
        ({"base_position": np.zeros(4), "base_orientation": np.eye(3)[2]}, "3 numbers"),
    ],
)
def test_a_bad_state_is_refused_with_the_choices(arguments, message):
    good = {"position": np.zeros(2), "velocity": np.zeros(8)}
    with pytest.raises(PoiseError, match=message):
        model_of(arm_urdf(), floating=True).state(**good | arguments)


def test_a_wrong_link_or_a_pose_for_a_fixed_base_is_refused():
    model = model_of(arm_urdf())
    with pytest.raises(PoiseError, match=r"no link 'elbow'\. Choose from: base, upper, fore, hand"):
        dyn.jacobian(model.state(), "elbow")
    with pytest.raises(PoiseError, match="fixed base"):
        model.state(base_position=(0, 0, 1))


def test_the_package_imports_nothing_heavy():
    heavy = "{'scipy', 'trimesh', 'mujoco'}"
    code = f"import sys, poise.dynamics; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60) == "set()\n"


@pytest.mark.parametrize("kind", ["f8", "f4", "i8", ">f8"])
def test_arrays_of_any_type_and_stride_give_the_same_state(kind):
    model, values = model_of(arm_urdf(), floating=True), np.arange(16).astype(kind)
    for position, velocity in ((values[:2], values[:8]), (values[::-8], values[::2])):
        state = model.state(position, velocity, base_orientation=np.array([0, 0, 0.707, 0.707]))
        close(state.q, [0, 0, 0, 0, 0, 0.5**0.5, 0.5**0.5, *position])
        close(state.v, velocity)
