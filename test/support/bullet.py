"""Drive any robot's ControlLoop in PyBullet, as a user with their own simulator would.

Nothing of poise's simulator is used: the engine, its contacts and the sensors all differ.
"""

import ctypes
import os
import sys
import tempfile
import xml.etree.ElementTree as ET
from collections import deque
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pinocchio as pin
import pybullet
import pybullet_data
from pybullet_utils.bullet_client import BulletClient

import poise
from poise.arrays import GRAVITY
from poise.description.inertia import physical
from poise.description.writing import to_urdf

FALLEN_TILT = 1.0


@dataclass(frozen=True)
class Push:
    """An impulse in N s, world axes, at a link's CoM; by default the heaviest link's."""

    time: float
    impulse: tuple
    duration: float = 0.1
    link: str | None = None


@dataclass
class Run:
    """The true motion, one row for each control step, up to a fall.

    Attributes:
        position: Of the root link, shape (T, 3).
        roll: Of the body frame, as are ``pitch`` and ``yaw``.
        speed: Of the root link along its heading, in m/s.
        joint_velocities: Of the actuated joints, shape (T, n).
    """

    fell: bool
    message: str
    time: np.ndarray
    position: np.ndarray
    roll: np.ndarray
    pitch: np.ndarray
    yaw: np.ndarray
    speed: np.ndarray
    joint_velocities: np.ndarray

    def calmed_down(self):
        """Say whether it stood, within 0.2 rad and 0.5 m/s for the last half second."""
        last = self.time > self.time[-1] - 0.5
        calm = np.abs(self.pitch[last]).max() < 0.2 and np.abs(self.speed[last]).max() < 0.5
        return bool(calm and not self.fell)


@contextmanager
def quiet():
    """Send what PyBullet's C code prints to standard error, and keep standard output clean."""
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        ctypes.CDLL(None).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)


def rotation(xyzw):
    return pin.Quaternion(np.array(xyzw, dtype=float)).toRotationMatrix()


class BulletRobot:
    """A robot at its stance on PyBullet's plane, with torque-driven joints.

    Args:
        urdf: A file to load as it is, less its visuals, with PyBullet's default flags, which make
            up inertias from the collision shapes. By default the robot's own tree is loaded,
            inertias and all.
    """

    def __init__(self, robot, timestep, urdf=None, friction=1.0):
        self.robot = robot
        self.client = client = BulletClient(pybullet.DIRECT)
        client.setGravity(0, 0, -GRAVITY)
        client.setTimeStep(timestep)
        plane = client.loadURDF(str(Path(pybullet_data.getDataPath()) / "plane.urdf"))
        client.changeDynamics(plane, -1, lateralFriction=friction)
        self.body = self._load(urdf)
        infos = [client.getJointInfo(self.body, i) for i in range(client.getNumJoints(self.body))]
        self.joints = {info[1].decode(): info[0] for info in infos}
        self.links = {robot.tree.root: -1} | {info[12].decode(): info[0] for info in infos}
        self.motors = [self.joints[name] for name in robot.joint_names]
        for name, position in robot.stance.joint_positions.items():
            client.resetJointState(self.body, self.joints[name], position)
            client.setJointMotorControl2(
                self.body, self.joints[name], pybullet.VELOCITY_CONTROL, force=0
            )
        if urdf is None:
            for link in self.links.values():
                client.changeDynamics(self.body, link, lateralFriction=1.0)
            client.changeDynamics(self.body, -1, maxJointVelocity=1e3)  # Not in the same call.
        self._inertial = {
            name: client.getDynamicsInfo(self.body, link)[3:5] for name, link in self.links.items()
        }
        self._close_loops()
        self._imu_velocity = np.zeros(3)

    def _load(self, urdf):
        pose = self.robot.stance.base_position, self.robot.stance.base_orientation
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "robot.urdf"
            if urdf is None:
                path.write_text(self._own_urdf(), encoding="utf-8")
                flags = pybullet.URDF_USE_INERTIA_FROM_FILE
            else:
                document, flags = ET.parse(urdf), 0
                for link in document.iter("link"):  # PyBullet stops at a mesh that is missing.
                    link[:] = [part for part in link if part.tag != "visual"]
                document.write(path)
            return self.client.loadURDF(str(path), *pose, flags=flags)

    def _own_urdf(self):
        tree = self.robot.tree
        links = {name: replace(physical(link), visuals=()) for name, link in tree.links.items()}
        # PyBullet pins a massless root to the world, and gives other massless links 1 kg.
        for name, link in links.items():
            if link.mass <= 0:
                links[name] = replace(link, mass=1e-5, inertia=1e-9 * np.eye(3))
        return to_urdf(replace(tree, links=links, loops=())).replace("file://", "")

    def _close_loops(self):
        def from_com(link, point):
            position, orientation = self._inertial[link]
            return rotation(orientation).T @ (point - position)

        for loop in self.robot.tree.loops:
            hinge = self.client.createConstraint(
                *(self.body, self.links[loop.link_a], self.body, self.links[loop.link_b]),
                *(pybullet.JOINT_POINT2POINT, (0, 0, 0)),
                *(from_com(loop.link_a, loop.point_in_a), from_com(loop.link_b, loop.point_in_b)),
            )
            self.client.changeConstraint(hinge, maxForce=1e6)
        for name, joint in self.robot.tree.joints.items():
            if joint.mimic:
                gear = self.client.createConstraint(
                    *(self.body, self.joints[name], self.body, self.joints[joint.mimic.leader]),
                    *(pybullet.JOINT_GEAR, (0, 1, 0), (0, 0, 0), (0, 0, 0)),
                )
                ratio = -1 / joint.mimic.multiplier
                self.client.changeConstraint(gear, gearRatio=ratio, maxForce=1e6)

    def _com_state(self, link):
        """Return position, orientation, velocity and spin of a link's inertial frame."""
        if self.links[link] < 0:
            pose = self.client.getBasePositionAndOrientation(self.body)
            return *pose, *self.client.getBaseVelocity(self.body)
        state = self.client.getLinkState(self.body, self.links[link], 1, 1)
        return *state[:2], *state[6:8]

    def frame(self, link):
        """Return a link frame's position, rotation, velocity and spin, in world axes."""
        com, orientation, velocity, spin = self._com_state(link)
        offset, turned = self._inertial[link]
        axes = rotation(orientation) @ rotation(turned).T
        arm = axes @ offset
        return com - arm, axes, velocity - pin.skew(np.array(spin)) @ arm, np.array(spin)

    def encoders(self):
        states = self.client.getJointStates(self.body, self.motors)
        return np.array([state[0] for state in states]), np.array([state[1] for state in states])

    def read(self, time, period):
        """Return the encoders and a raw IMU, whose acceleration is the mean over the period."""
        _, axes, velocity, spin = self.frame(self.robot.imu_link)
        acceleration = (velocity - self._imu_velocity) / period + (0, 0, GRAVITY)
        self._imu_velocity = velocity
        return poise.Sensors(time, *self.encoders(), axes.T @ spin, axes.T @ acceleration)

    def step(self, command, forces=()):
        """Take one physics step under a command and some (link, world force) pairs."""
        if command is not None:
            position, velocity = self.encoders()
            effort = command.effort + command.kp * (command.position - position)
            effort += command.kd * (command.velocity - velocity)
            limits = self.robot.effort_limits
            self.client.setJointMotorControlArray(
                self.body, self.motors, pybullet.TORQUE_CONTROL, forces=effort.clip(-limits, limits)
            )
        for link, force in forces:
            self.client.applyExternalForce(
                self.body, self.links[link], force, self._com_state(link)[0], pybullet.WORLD_FRAME
            )
        self.client.stepSimulation()


def run(
    robot,
    duration,
    *,
    rate=500.0,
    goal=None,
    pushes=(),
    delay=0.0,
    physics_rate=1000.0,
    loop=None,
    **world,
):
    """Arm a loop, run it from the stance, and return the Run.

    Args:
        goal: A Goal, or a function from time to a Goal.
        delay: From a reading to its command taking effect, in s; the loop is not told.
        loop: By default ``ControlLoop(robot, rate)``.
        world: ``urdf`` and ``friction``, as BulletRobot takes them.
    """
    substeps = max(1, round(physics_rate / rate))
    timestep = 1 / (rate * substeps)
    heaviest = max(robot.tree.links.values(), key=lambda link: link.mass).name
    loop = loop or poise.ControlLoop(robot, rate=rate)
    loop.arm()
    plant = BulletRobot(robot, timestep, **world)
    in_transit = deque([None] * round(delay / timestep))
    rows, velocities, fell = [], [], False
    try:
        for tick in range(round(duration * rate)):
            time = tick / rate
            sensors = plant.read(time, 1 / rate)
            command = loop.step(sensors, goal(time) if callable(goal) else goal or poise.Goal())
            forces = [
                (push.link or heaviest, np.array(push.impulse) / push.duration)
                for push in pushes
                if push.time <= time + timestep / 2 < push.time + push.duration
            ]
            for _ in range(substeps):
                in_transit.append(command)
                plant.step(in_transit.popleft(), forces)
            position, axes, velocity, _ = plant.frame(robot.tree.root)
            roll, pitch, yaw = pin.rpy.matrixToRpy(axes @ robot.root_from_body)
            speed = velocity[0] * np.cos(yaw) + velocity[1] * np.sin(yaw)
            rows.append([time, *position, roll, pitch, yaw, speed])
            velocities.append(sensors.velocity)
            fell = max(abs(roll), abs(pitch)) > FALLEN_TILT
            fell = fell or loop.status.mode in ("fallen", "fault")
            if fell:
                break
    finally:
        plant.client.disconnect()
    time, x, y, z, roll, pitch, yaw, speed = np.array(rows).T
    position = np.column_stack([x, y, z])
    motion = time, position, roll, pitch, np.unwrap(yaw), speed, np.array(velocities)
    return Run(bool(fell), loop.status.message, *motion)
