"""A payload goes from the dynamics node to a running controller node, over real DDS.

The test is the bridge, so it knows every reading. Two loops in this process get the same ones:
one is never told of the payload, and shows how fast the node's torque departs from it;
the other is told at the same step, and shows which gains the node took.
"""

from dataclasses import replace
from itertools import count

import numpy as np
import pytest

import poise
from poise.description.inertia import with_payload
from poise.sim import Plant, load_scenario

pytest.importorskip("poise_msgs")

from poise_msgs.msg import Payload
from poise_msgs.srv import SetPayload
from std_msgs.msg import String

from poise_nodes.commands import CommandReader
from poise_nodes.convert import SECOND, point
from poise_nodes.graph import CONTROLLERS, Process
from poise_nodes.qos import LATCHED
from poise_nodes.sensors import SensorWriter
from support.ros import probe

pytestmark = pytest.mark.ros

RATE = 500.0
TOLD_AT = 100


def torque(command, sensors):
    servo = command.kp * (command.position - sensors.position)
    return command.effort + servo + command.kd * (command.velocity - sensors.velocity)


def armed(robot):
    loop = poise.ControlLoop(robot, RATE)
    loop.arm()
    return loop


class Lockstep:
    """Drives a plant with the node's commands, and keeps the readings and the torques."""

    def __init__(self, ros, robot, plant):
        self.readings, self.torques, self.untold = [], [], []
        self._ros, self._plant, self._untold_loop = ros, plant, armed(robot)
        self._writer, self._reader = SensorWriter(ros.node, robot), CommandReader(ros.node, robot)

    def step(self):
        """Return how far the node's torque is from that of the loop that was never told."""
        sensors, polls = self._plant.read(), count()
        stamp = round(sensors.time * SECOND)

        def answered():
            if next(polls) % 10 == 0:  # Readings travel best effort.
                self._writer.publish(sensors, stamp)
            return self._reader.answers == stamp

        self._ros.until(answered)
        self._plant.step(self._reader.command)
        self.readings.append(sensors)
        self.torques.append(torque(self._reader.command, sensors))
        self.untold.append(torque(self._untold_loop.step(sensors), sensors))
        return np.abs(self.torques[-1] - self.untold[-1]).max()


def replay(robot, loaded, readings):
    loop, torques = armed(robot), []
    for index, sensors in enumerate(readings):
        if index == TOLD_AT:
            loop.retune(loaded)
        torques.append(torque(loop.step(sensors), sensors))
    return np.array(torques)


@pytest.mark.parametrize(
    "name", ["balance_car", "wheel_legged", pytest.param("humanoid", marks=pytest.mark.long)]
)
def test_the_controller_takes_new_gains_with_no_jump_in_torque(name):
    robot = poise.load(name)
    root, mass, place = robot.tree.root, 0.2 * robot.mass, (0.02, 0.0, 0.15)
    loaded = replace(robot, tree=with_payload(robot.tree, root, mass, place))
    with probe() as ros, Plant(loaded, load_scenario({"duration": 10}, robot)) as plant:
        settings = {"robot": name, "lockstep": True, "start_armed": True}
        ros.start(Process(CONTROLLERS[robot.kind], settings), Process("dynamics", {"robot": name}))
        run = Lockstep(ros, robot, plant)
        # At rest any gains give the same torque, so the news comes in the middle of a recovery.
        plant.push((0.15 * robot.mass, 0.0, 0.0))
        assert max(run.step() for _ in range(TOLD_AT)) < 1e-7
        with ros.listening(String, "robot_settings", LATCHED) as designs:
            ros.until(lambda: designs)
            payload = Payload(link=root, mass=mass, position=point(place))
            assert ros.call(SetPayload, "dynamics/set_payload", payload=payload).success
            ros.until(lambda: len(designs) == 2)
        effect = max(run.step() for _ in range(250))
        assert abs(plant.truth().base.orientation[3]) > np.cos(0.3 / 2)

    extra = np.array(run.torques) - run.untold
    jumps = np.abs(np.diff(extra[TOLD_AT - 1 : TOLD_AT + 12], axis=0))
    assert effect > 0.005 * robot.effort_limits.min()
    assert (jumps < 0.01 * robot.effort_limits).all()
    # A ramp starts with steps like its later ones. An abrupt swap on the car starts with 70 times.
    assert jumps[:2].max() < 10 * np.median(jumps[2:].max(axis=1))
    np.testing.assert_allclose(run.torques, replay(robot, loaded, run.readings), atol=1e-6)
