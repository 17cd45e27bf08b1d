"""Robots that differ from their files in known ways, and recordings of them."""

from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import poise
from poise.description.files import read_mapping
from poise.description.inertia import combined
from poise.description.source import SHARE
from support.recordings import record, ticks_of


@dataclass
class Flawed:
    """`truth` is named as `poise identify` names its parameters."""

    believed: object
    real: object
    scenario: dict
    truth: dict = field(default_factory=dict)

    def ticks(self, rate=250, engine="mujoco", seed=0, **sections):
        """Play `excite` under the believed robot's controller. `sections` replace its own."""
        excite = read_mapping(SHARE / "config" / "scenarios" / self.real.kind / "excite.yaml")
        loop = poise.ControlLoop(self.believed, rate)
        scenario = excite | self.scenario | sections
        return ticks_of(self.real, scenario, rate=rate, engine=engine, seed=seed, loop=loop)

    def record(self, folder, rate=250, **options):
        return record(folder, self.believed, self.ticks(rate, **options), rate)


def flawed(
    robot,
    *,
    height=1.0,
    ahead=0.0,
    inertia=1.0,
    mass=1.0,
    friction=0.0,
    damping=0.0,
    scale=1.0,
    delay=0.0,
    imu=(0.0, 0.0, 0.0),
    **sensors,
):
    """Scale the body's CoM height above the axle, its inertia and its mass, and move it `ahead`.

    `friction` is a share of the torque that a tyre can pass on, and so is `damping` at 20 rad/s.
    """
    tree, axes, wheels = robot.tree, robot.root_from_body, (robot.wheels.left, robot.wheels.right)
    poses, names = tree.poses(robot.stance.joint_positions), tree.below(tree.root, rigid=True)
    body = combined(tree, names, poses)
    axle = np.mean([(poses[w.link] @ [*w.centre_in_link, 1])[:3] for w in wheels], axis=0)
    com = axes.T @ (body.lever - axle) * [1, 1, height] + [ahead, 0, 0]
    tensor = inertia * mass * body.inertia
    links = dict(tree.links)
    links |= {n: replace(links[n], mass=0.0, inertia=np.zeros((3, 3))) for n in names}
    links[tree.root] = replace(
        links[tree.root], mass=mass * body.mass, com=axle + axes @ com, inertia=tensor
    )
    truth = dict(zip(("com_x", "com_y", "com_height"), com, strict=True))
    moments = np.diag(axes.T @ tensor @ axes)
    truth |= dict(zip(("roll_inertia", "pitch_inertia", "yaw_inertia"), moments, strict=True))
    truth |= dict(zip(("imu_roll", "imu_pitch", "imu_yaw"), imu, strict=True))
    bias = sensors.get("gyro_bias", (0, 0, 0))
    truth |= {f"gyro_bias_{axis}": value for axis, value in zip("xyz", bias, strict=True)}

    grip, joints = robot.mass * 9.81 * robot.wheels.radius / 2, dict(tree.joints)
    for name in robot.joint_names:
        joint = joints[name] = replace(
            joints[name],
            friction=joints[name].friction + friction * grip,
            damping=joints[name].damping + damping * grip / 20,
            torque_scale=scale,
        )
        keys = ("friction", "damping", "torque_scale", "rotor_inertia", "dead_zone")
        truth |= {f"{name}.{key}": getattr(joint, key) for key in keys}
    real = replace(robot, tree=replace(tree, links=links, joints=joints))
    truth |= {"delay": delay, "mass": real.mass, "wheel_radius": robot.wheels.radius}

    body_from_imu = Rotation.from_matrix(axes.T @ poses[robot.imu_link][:3, :3])
    turned = body_from_imu.inv() * Rotation.from_euler("xyz", imu) * body_from_imu
    sensors["imu_rotation"] = turned.as_euler("xyz").tolist()
    return Flawed(robot, real, {"timing": {"delay": delay}, "sensors": sensors}, truth)


def assert_recovered(flaws, found, names, within=0.05):
    """`names` may be short, as `friction` is for each wheel's."""
    wheels = flaws.real.wheels.left.joint, flaws.real.wheels.right.joint
    assert not found.doubts
    for short in names:
        for name in [short] if short in flaws.truth else [f"{w}.{short}" for w in wheels]:
            estimate = found.parameters[name]
            print(f"{name}: {estimate.value / flaws.truth[name] - 1:+.2%}")
            assert estimate.shown, name
            assert estimate.value == pytest.approx(flaws.truth[name], rel=within), name


def misses(flaws, found):
    """Each error in sigmas, for the values that the data show."""
    return {
        name: abs(estimate.value - flaws.truth[name]) / estimate.sigma
        for name, estimate in found.parameters.items()
        if estimate.shown and name in flaws.truth
    }
