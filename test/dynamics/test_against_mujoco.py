"""MuJoCo reads the same URDF with its own parser, and computes with its own algorithms."""

from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from poise import dynamics as dyn
from support import example_path, shared_path
from support.mechanisms import model_of, random_state, random_urdf

ROBOTS = {
    "upkie": lambda: shared_path("upkie").read_text(),
    "ur5": lambda: example_path("ur5").read_text(),
    "talos": lambda: example_path("talos").read_text(),
    "generated": lambda: random_urdf(7, 12),
}


def bare(text):
    """Keep only the rigid bodies, and mend the inertias that MuJoCo would refuse."""
    robot = ElementTree.fromstring(text)
    for parent in list(robot.iter()):
        for child in list(parent):
            if child.tag in ("visual", "collision", "mimic", "dynamics", "gazebo", "transmission"):
                parent.remove(child)
    for tag in robot.iter("inertia"):
        matrix = [[float(tag.get("i" + "".join(sorted(a + b)))) for a in "xyz"] for b in "xyz"]
        low, middle, high = np.linalg.eigvalsh(matrix)
        for key in ("ixx", "iyy", "izz"):
            tag.set(key, str(float(tag.get(key)) + 2 * max(0.0, float(high - low - middle))))
    return ElementTree.tostring(robot, encoding="unicode")


def agree(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-9 * np.abs(theirs).max())


@pytest.mark.parametrize("floating", [False, True], ids=["fixed", "floating"])
@pytest.mark.parametrize("name", ROBOTS)
def test_mass_bias_and_accelerations_agree(name, floating):
    text = bare(ROBOTS[name]())
    model = model_of(text, floating)
    if floating:
        text = text.replace('"world"', '"mount"')  # MuJoCo takes that name for the world itself.
    spec = mujoco.MjSpec.from_string(text)
    spec.compiler.fusestatic = False
    if floating:
        spec.worldbody.first_body().add_freejoint()
    theirs = spec.compile()
    theirs.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
    data, random = mujoco.MjData(theirs), np.random.default_rng(0)
    places = [theirs.joint(joint).qposadr[0] for joint in model.joint_names]
    rows = [*range(6 * floating), *(theirs.joint(joint).dofadr[0] for joint in model.joint_names)]
    for _ in range(10):
        state, torque = random_state(model, random), random.normal(size=len(rows))
        # Their velocity is ``change @ v``: a free joint's linear velocity is in world axes.
        change, turning = np.eye(len(rows))[:, rows], np.zeros(len(rows))
        if floating:
            data.qpos[:7] = [*state.base_position, *np.roll(state.base_orientation, 1)]
            change[:3, :3] = Rotation.from_quat(state.base_orientation.copy()).as_matrix()
            turning[:3] = change[:3, :3] @ np.cross(state.v[3:6], state.v[:3])
        data.qpos[places] = state.position
        data.qvel, data.qfrc_applied = change @ state.v, change @ torque
        mujoco.mj_forward(theirs, data)
        mass = np.zeros((len(rows), len(rows)))
        for row, unit in zip(mass, np.eye(len(rows)), strict=True):
            mujoco.mj_mulM(theirs, data, row, unit)
        agree(dyn.mass_matrix(state), change.T @ mass @ change)
        agree(dyn.bias(state), change.T @ (data.qfrc_bias + mass @ turning))
        agree(dyn.forward_dynamics(state, torque), change.T @ (data.qacc - turning))
