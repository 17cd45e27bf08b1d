import dataclasses
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter

from poise import PoiseError
from poise.analysis.diagnosis import diagnose
from poise.analysis.motion import Motion
from poise.analysis.reading import read_bag
from support.recordings import EPOCH, STORE, message, ros2_control_messages, write_bag


def assert_same_run(motion, ticks):
    assert motion.time == pytest.approx([tick.sensors.time for tick in ticks])
    for index, name in enumerate(motion.robot.joint_names):
        assert motion.velocity(name) == pytest.approx([t.sensors.velocity[index] for t in ticks])
    gyro = np.array([tick.sensors.angular_velocity for tick in ticks])
    assert motion.inertial("angular_velocity") == pytest.approx(gyro)


def test_poises_own_bag_gives_its_run_back(recorded, car, ticks):
    motion = Motion(read_bag(recorded), car)
    assert_same_run(motion, ticks)
    assert list(motion.torque(car.joint_names[1])) == [tick.command.effort[1] for tick in ticks]
    assert list(motion.goal("turn")) == [tick.goal.turn for tick in ticks]
    assert list(motion.armed) == [tick.status.mode == "armed" for tick in ticks]


@pytest.mark.parametrize(
    "options",
    [
        {"storage": "SQLITE3"},
        {"storage": "SQLITE3", "compression": "FILE"},
        {"compression": "MESSAGE"},
        {"little_endian": False},
    ],
    ids=str,
)
def test_every_kind_of_storage_reads_alike(tmp_path, car, ticks, options):
    bag = write_bag(tmp_path / "bag", ros2_control_messages(car, ticks[:200]), **options)
    assert_same_run(Motion(read_bag(bag), car), ticks[:200])


@pytest.mark.parametrize("options", [{"compression": CompressionType.LZ4}, {"use_chunking": False}])
def test_a_bare_file_from_the_reference_writer_reads(tmp_path, car, ticks, options):
    with (tmp_path / "bare.mcap").open("wb") as file:
        writer, channels = McapWriter(file, **options), {}
        writer.start("ros2")
        for topic, time, content in ros2_control_messages(car, ticks[:200]):
            if topic not in channels:
                schema = writer.register_schema(content.__msgtype__, "ros2msg", b"")
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            data = bytes(STORE.serialize_cdr(content, content.__msgtype__))
            writer.add_message(channels[topic], time, data, time)
        writer.finish()
    assert_same_run(Motion(read_bag(tmp_path / "bare.mcap"), car), ticks[:200])


def test_another_controllers_bag_is_understood_from_its_types(tmp_path, car, ticks):
    bag = write_bag(tmp_path / "bag", ros2_control_messages(car, ticks, "/bot"), "SQLITE3")
    motion = Motion(read_bag(bag), car)
    base = [tick.status.signals for tick in ticks]
    assert motion.tilt[1] == pytest.approx([signals["pitch"] for signals in base], abs=0.01)
    assert motion.speed() == pytest.approx([signals["speed"] for signals in base], abs=0.03)
    assert motion.goal("forward")[1000] == 0.4
    assert list(motion.torque(car.joint_names[0])) == [tick.command.effort[0] for tick in ticks]
    assert diagnose(motion).findings == ()


def test_joints_may_come_in_messages_of_their_own(tmp_path, car, ticks):
    def split():
        for topic, time, content in ros2_control_messages(car, ticks[:200]):
            if topic != "/joint_states":
                yield topic, time, content
                continue
            for one in (slice(0, 1), slice(1, 2)):
                parts = {
                    key: getattr(content, key)[one] for key in ("name", "position", "velocity")
                }
                yield topic, time, dataclasses.replace(content, **parts, effort=np.zeros(0))

    assert_same_run(Motion(read_bag(write_bag(tmp_path / "bag", split())), car), ticks[:200])


def test_two_robots_need_a_topic_named_and_the_rest_follow_it(tmp_path, car, ticks):
    both = [
        *ros2_control_messages(car, ticks[:99], "/a"),
        *ros2_control_messages(car, ticks[:200], "/b"),
    ]
    bag = write_bag(tmp_path / "bag", sorted(both, key=lambda entry: entry[1]))
    with pytest.raises(PoiseError, match=r"/a/joint_states, /b/joint_states.*--topic joints="):
        read_bag(bag)
    assert_same_run(Motion(read_bag(bag, {"joints": "b/joint_states"}), car), ticks[:200])
    with pytest.raises(PoiseError, match=r"no sensor_msgs/msg/Imu messages on /imu\. Its topics"):
        read_bag(bag, {"joints": "b/joint_states", "imu": "imu"})


def test_the_order_of_unnamed_torques_can_be_given(tmp_path, car, ticks):
    recording = read_bag(write_bag(tmp_path / "bag", ros2_control_messages(car, ticks[600:700])))
    left, right = car.joint_names
    swapped = Motion(recording, car, [right, left])
    assert list(swapped.torque(left)) == [tick.command.effort[1] for tick in ticks[600:700]]
    with pytest.raises(PoiseError, match=r"holds 2 numbers.*--command-joints"):
        Motion(recording, car, [left])


def test_a_split_bag_is_read_in_order(tmp_path, car, ticks):
    (tmp_path / "bag").mkdir()
    for part in range(11):
        messages = ros2_control_messages(car, ticks[10 * part : 10 * part + 10])
        (file,) = write_bag(tmp_path / f"part{part}", messages).glob("*.mcap")
        file.rename(tmp_path / "bag" / f"bag_{part}.mcap")
    assert_same_run(Motion(read_bag(tmp_path / "bag"), car), ticks[:110])


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_truncated_bag_gives_what_it_has(tmp_path, car, ticks, storage):
    bag = write_bag(tmp_path / "bag", ros2_control_messages(car, ticks[:800]), storage)
    (bag / "metadata.yaml").unlink()
    (file,) = bag.iterdir()
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    recording = read_bag(bag)
    count = len(recording.series["joints"])
    assert 300 < count < 500
    assert "cut short" in recording.notes[0]
    velocity = recording.series["joints"].column("velocity", car.joint_names[0])
    assert list(velocity) == [tick.sensors.velocity[0] for tick in ticks[:count]]


@settings(max_examples=25, derandomize=True, deadline=None)
@given(share=st.floats(0, 1), flipped=st.floats(0, 1))
def test_damage_anywhere_gives_a_recording_or_a_message(recorded, car, share, flipped):
    data = bytearray((recorded / "run_0.mcap").read_bytes()[:130_000])
    data[int(flipped * (len(data) - 1))] ^= 0xFF
    file = recorded.parent / "damaged.mcap"
    file.write_bytes(data[: int(share * len(data))])
    try:
        assert Motion(read_bag(file), car).time[-1] > 0
    except PoiseError as error:
        assert str(error).endswith(".")


def test_a_newer_format_is_refused(tmp_path, car, ticks):
    newer = "/robot_settings", EPOCH, message("std_msgs/String", json.dumps({"version": 2}))
    bag = write_bag(tmp_path / "bag", [newer, *ros2_control_messages(car, ticks[:9])])
    with pytest.raises(PoiseError, match=r"format 2.*Upgrade poise"):
        read_bag(bag)
