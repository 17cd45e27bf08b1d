"""The dynamics node as a process of its own, over real DDS."""

from math import nan

import numpy as np
import pytest

import poise
from poise import dynamics as dyn
from poise.description.inertia import with_payload
from poise.description.writing import to_urdf
from poise.dynamics.balance import linear_model
from support import car_urdf
from support.mechanisms import arm_urdf, close, model_of

pytest.importorskip("rclpy")

from geometry_msgs.msg import Point, Vector3, Wrench
from nav_msgs.msg import Odometry
from poise_msgs.msg import BalanceModel, DynamicsState, LinkWrench, Payload, StateQuery
from poise_msgs.srv import ForwardDynamics, GetDynamics, GetJacobian, InverseDynamics, SetPayload
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from poise_nodes.convert import set_xyz, set_xyzw, xyz
from poise_nodes.graph import Process
from poise_nodes.qos import LATCHED
from support.ros import probe

pytestmark = pytest.mark.ros

SERVICES = {
    GetDynamics: "get_dynamics",
    GetJacobian: "get_jacobian",
    InverseDynamics: "inverse_dynamics",
    ForwardDynamics: "forward_dynamics",
    SetPayload: "set_payload",
}


def ask(ros, kind, **fields):
    return ros.call(kind, f"dynamics/{SERVICES[kind]}", **fields)


def joints(second, names, position, velocity=()):
    message = JointState(name=names, position=position, velocity=velocity)
    message.header.stamp.sec = second
    return message


def answer_to(ros, *readings, condition=lambda _: True):
    """Repeat joint states, which travel best effort, until a state has the last one's stamp."""
    with ros.listening(DynamicsState, "dynamics/state") as heard:

        def answered():
            for reading in readings:
                ros.publish("odom" if isinstance(reading, Odometry) else "joint_states", reading)
            return [m for m in heard if m.header.stamp == reading.header.stamp and condition(m)]

        return ros.until(answered)[-1]


@pytest.fixture(scope="module")
def arm():
    """A node that starts with no robot, and gets one from the topic at the second attempt."""
    with probe() as ros:
        ros.start(Process("dynamics", {}))
        early = ask(ros, GetDynamics)
        assert not early.success
        assert "robot_description" in early.message
        publisher = ros.node.create_publisher(String, "robot_description", LATCHED)
        ros.until(publisher.get_subscription_count)
        publisher.publish(String(data="<robot"))
        assert not ask(ros, GetDynamics).success
        publisher.publish(String(data=arm_urdf()))
        ros.until(lambda: ask(ros, GetDynamics).success)
        yield ros


@pytest.fixture(scope="module")
def car():
    with probe() as ros:
        ros.start(Process("dynamics", {"robot_description": car_urdf(imu_xyz=(0, 0, 0.2))}))
        yield ros


def test_joint_states_may_be_shuffled_partial_and_hold_nan(arm):
    answer_to(arm, joints(1, ["gripper", "elbow", "shoulder"], [9.0, -0.9, 0.1], [9.0, 0.7, 1.1]))
    heard = answer_to(
        arm,
        joints(1, ["shoulder", "elbow"], [5.0]),
        joints(1, ["elbow"], [nan], [nan]),
        joints(1, ["shoulder"], [0.3]),
        condition=lambda message: message.gravity_torques[1] < -9.81 * 1.5 * 0.25 * np.cos(0.7),
    )
    state = model_of(arm_urdf()).state([0.3, -0.9], [1.1, 0.7])
    assert (heard.header.frame_id, heard.joint_names) == ("base", ["shoulder", "elbow"])
    assert (heard.mass, heard.stale_joints, heard.base_stale) == (6.5, [], False)
    close(heard.gravity_torques, dyn.gravity_torques(state))
    close(xyz(heard.com), dyn.com(state))
    close(xyz(heard.linear_momentum) + xyz(heard.angular_momentum), dyn.centroidal_momentum(state))
    close(heard.kinetic_energy, dyn.kinetic_energy(state))
    close(heard.potential_energy, dyn.potential_energy(state))
    close(ask(arm, GetDynamics).coriolis_matrix, dyn.coriolis_matrix(state).ravel())
    assert answer_to(arm, joints(3, ["shoulder"], [0.3])).stale_joints == ["elbow"]


def test_absurd_readings_do_not_end_the_node(arm):
    def refused():
        arm.publish("joint_states", joints(5, ["shoulder", "elbow"], [9e11, 9e11]))
        return not ask(arm, GetDynamics).success

    arm.until(refused)
    assert answer_to(arm, joints(6, ["shoulder", "elbow"], [0.0, 0.0])).stale_joints == []


def test_services_give_the_library_s_numbers(arm):
    query = StateQuery(joint_names=["elbow", "shoulder"], position=[0.5, -1.0], velocity=[2.0, 1.0])
    state = model_of(arm_urdf()).state([-1, 0.5], [1, 2])
    terms = ask(arm, GetDynamics, state=query)
    assert terms.row_names == ["shoulder", "elbow"]
    close(terms.mass_matrix, dyn.mass_matrix(state).ravel())
    close(terms.coriolis_matrix, dyn.coriolis_matrix(state).ravel())
    close(terms.gravity, dyn.gravity_torques(state))
    point = ask(arm, GetJacobian, state=query, link="fore", point=Point(x=0.4))
    close(point.jacobian, dyn.jacobian(state, "hand").ravel())
    close(point.drift, dyn.jacobian_drift(state, "hand"))
    half = LinkWrench(link="hand", wrench=Wrench(force=Vector3(z=-2.0), torque=Vector3(y=0.5)))
    given = {"state": query, "wrenches": [half, half]}
    torque = ask(arm, InverseDynamics, names=["elbow"], acceleration=[3.0], **given).torque
    close(torque, dyn.inverse_dynamics(state, [0, 3], {"hand": [0, 0, -4, 0, 1, 0]}))
    close(ask(arm, ForwardDynamics, torque=torque, **given).acceleration, [0, 3])


@pytest.mark.parametrize(
    ("kind", "fields", "words"),
    [
        (GetJacobian, {"link": "foot"}, "base, upper, fore, hand"),
        (GetJacobian, {"link": "hand", "point": Point(x=nan)}, "finite"),
        (GetDynamics, {"state": StateQuery(joint_names=["knee"])}, "shoulder, elbow"),
        (GetDynamics, {"state": StateQuery(position=[1.0])}, "shoulder, elbow"),
        (GetDynamics, {"state": StateQuery(joint_names=["elbow"], velocity=[1.0, 2.0])}, "(elbow)"),
        (
            GetDynamics,
            {"state": StateQuery(joint_names=["elbow"], position=[nan])},
            "'elbow' holds",
        ),
        (GetDynamics, {"state": StateQuery(base_position=[0.0, 0.0, 1.0])}, "base is fixed"),
        (InverseDynamics, {"acceleration": [1.0]}, "2 numbers, in the order shoulder, elbow"),
        (InverseDynamics, {"wrenches": [LinkWrench(link="foot")]}, "base, upper, fore, hand"),
        (InverseDynamics, {"names": ["knee"], "acceleration": [1.0]}, "shoulder, elbow"),
        (ForwardDynamics, {"names": ["elbow"]}, "0 values"),
        (ForwardDynamics, {"names": ["elbow", "elbow"], "torque": [1.0, 2.0]}, "twice"),
        (SetPayload, {"payload": Payload(link="foot", mass=1.0)}, "base, upper, fore, hand"),
        (SetPayload, {"payload": Payload(link="hand", mass=-1.0)}, "zero or more"),
        (SetPayload, {"payload": Payload(link="hand", mass=nan)}, "zero or more"),
    ],
)
def test_a_bad_request_gets_the_choices_and_the_node_lives_on(arm, kind, fields, words):
    reply = ask(arm, kind, **fields)
    assert not reply.success
    assert words in reply.message
    assert ask(arm, GetDynamics).success


def test_a_payload_weighs_on_an_arm_until_it_is_taken_off(arm):
    level = StateQuery(joint_names=["shoulder", "elbow"], position=[0.0, 0.0])
    before = ask(arm, GetDynamics, state=level).gravity
    for mass in (1.0, 2.0, 0.0):
        payload = Payload(link="hand", mass=mass, position=Point(x=0.1))
        assert ask(arm, SetPayload, payload=payload).total_mass == 6.5 + mass
        after = ask(arm, GetDynamics, state=level).gravity
        close(np.subtract(before, after), 9.81 * mass * np.array([1.0, 0.5]))


def test_a_floating_base_follows_odometry(car):
    assert answer_to(car, joints(1, ["b", "a"], [0.0, 0.0])).base_stale
    odometry = Odometry(child_frame_id="imu")
    odometry.header.frame_id, odometry.header.stamp.sec = "map", 2
    set_xyz(odometry.pose.pose.position, [1, 2, 0.27])
    set_xyzw(odometry.pose.pose.orientation, [0, 0, 0.5**0.5, 0.5**0.5])
    odometry.twist.twist.linear.x = 0.5
    heard = answer_to(car, odometry, joints(2, ["a"], [0.0]), condition=lambda m: not m.base_stale)
    assert heard.header.frame_id == "map"
    close(xyz(heard.com), [1, 2, 0.07 + 0.88 * 0.15])
    close(xyz(heard.linear_momentum), [0, 2.5, 0])
    close(ask(car, GetDynamics).gravity[:3], [0, 0, 5 * 9.81])


def test_the_balance_model_is_latched_and_follows_the_payload(car, tmp_path):
    (tmp_path / "car.urdf").write_text(car_urdf())
    tree = poise.load(tmp_path / "car.urdf").tree
    first = car.next(BalanceModel, "balance_model", qos=LATCHED)
    assert (first.model, first.payloads) == ("balance_car", [])
    payload = Payload(link="body", mass=1.0, position=Point(x=0.05, z=0.3))
    assert ask(car, SetPayload, payload=payload).success
    second = car.next(BalanceModel, "balance_model", lambda m: m.payloads == [payload], LATCHED)
    (tmp_path / "loaded.urdf").write_text(to_urdf(with_payload(tree, "body", 1, (0.05, 0, 0.3))))
    for message, name in ((first, "car.urdf"), (second, "loaded.urdf")):
        linear = linear_model(poise.load(tmp_path / name))
        close([*message.a, *message.b], [*linear.A.ravel(), *linear.B.ravel()], 1e-6)
    close(second.q_trim[1], -np.arctan2(0.05, 4.4 * 0.15 + 0.3))
    assert ask(car, SetPayload, payload=Payload(link="body")).total_mass == pytest.approx(5)


def test_a_payload_that_would_overturn_the_car_is_refused(car):
    reply = ask(car, SetPayload, payload=Payload(link="body", mass=5.0, position=Point(z=-2.0)))
    assert not reply.success
    assert "could not balance" in reply.message
    close(ask(car, GetDynamics).mass_matrix[0], 5)


def test_a_robot_on_a_stand_needs_only_its_motors_encoders():
    robot = poise.load("five_bar")
    stance = robot.stance.joint_positions
    with probe() as ros:
        ros.start(Process("dynamics", {"robot": "five_bar", "base": "fixed"}))
        bent = {name: stance[name] + 0.1 for name in robot.joint_names}
        heard = answer_to(ros, joints(1, list(bent), list(bent.values())))
        linear = ros.next(BalanceModel, "balance_model", qos=LATCHED)
    state = dyn.Model(robot, floating=False).state(robot.legs.joint_positions(bent))
    assert heard.stale_joints == []
    close(heard.gravity_torques, dyn.gravity_torques(state), 1e-6)
    close(linear.a, linear_model(robot).A.ravel())
