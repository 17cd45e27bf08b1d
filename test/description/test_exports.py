"""URDFs as CAD exporters and people really write them."""

import re

import numpy as np
import pytest
import trimesh

import poise
from poise.description.read import describe, describe_text
from poise.description.writing import to_urdf
from support.cars import car_urdf

CAR = car_urdf(effort=2)
TYRE = '<cylinder radius="0.07" length="0.021"/>'
IMU = '<link name="imu"/>'


@pytest.fixture
def load(tmp_path):
    def saved(text, name="car.urdf", **args):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return poise.load(tmp_path / name, args)

    return saved


def with_more(*parts):
    return CAR.replace("</robot>", "".join(parts) + "</robot>")


def link(name, shape=""):
    inertial = '<mass value="0.02"/><inertia ixx="1e-5" iyy="1e-5" izz="1e-5"/>'
    collision = f"<collision><geometry>{shape}</geometry></collision>"
    return f'<link name="{name}"><inertial>{inertial}</inertial>{collision}</link>'


def joint(name, parent, child, xyz, axis):
    return (
        f'<joint name="{name}" type="continuous"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{xyz}"/><axis xyz="{axis}"/></joint>'
    )


@pytest.mark.parametrize(
    ("written", "place"),
    [
        ("package://tyre.stl", "tyre.stl"),
        ("package:///tyre.stl", "tyre.stl"),
        ("file:///no/such/home/bot/meshes/tyre.stl", "meshes/tyre.stl"),
        (r"C:\Users\me\bot\meshes\tyre.stl", "meshes/tyre.stl"),
    ],
)
def test_a_mesh_is_found_beside_the_urdf(load, tmp_path, written, place):
    (tmp_path / "meshes").mkdir()
    trimesh.creation.cylinder(radius=0.06, height=0.02).export(tmp_path / place)
    robot = load(CAR.replace(TYRE, f'<mesh filename="{written}"/>'))
    assert robot.wheels.radius == pytest.approx(0.06)


def test_a_wheel_in_millimetres_is_refused(load, tmp_path):
    trimesh.creation.cylinder(radius=60, height=20).export(tmp_path / "tyre.stl")
    with pytest.raises(poise.PoiseError, match=r'radius of 60 m.*scale="0\.001'):
        load(CAR.replace(TYRE, '<mesh filename="tyre.stl"/>'))


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("imu.STL", b"solid imu".ljust(80) + bytes(4), "is empty"),
        ("imu.stl", b"version 1\noid sha256:0\nsize 1234\n", "LFS pointer"),
        ("imu.step", b"ISO-10303-21;" * 100, "is not STL"),
    ],
    ids=["empty", "pointer", "step"],
)
def test_a_useless_mesh_is_a_warning_unless_it_is_the_tyre(load, tmp_path, name, content, why):
    (tmp_path / name).write_bytes(content)
    mesh = f'<mesh filename="{name}"/>'
    (warning,) = load(CAR.replace(IMU, link("imu", mesh))).warnings
    assert why in warning
    with pytest.raises(poise.PoiseError, match=why):
        load(CAR.replace(TYRE, mesh))


@pytest.mark.parametrize("name", ["balance_car", "wheel_legged"])
def test_wheels_with_a_range_of_one_turn_are_freed(load, name):
    clean = poise.load(name)
    limited = '<limit lower="-3.14" upper="3.14" effort="1" velocity="30"/>'
    robot = load(to_urdf(clean.tree).replace('type="continuous">', f'type="revolute">{limited}'))
    assert (robot.kind, robot.joint_names) == (clean.kind, clean.joint_names)
    assert robot.tree.joints[robot.wheels.left.joint].upper == np.inf
    assert any("is ignored" in warning for warning in robot.warnings)


def test_legs_whose_wheel_meshes_are_missing_are_not_just_told_to_get_feet(load):
    text = re.sub(
        "<cylinder [^>]*>", '<mesh filename="tyre.stl"/>', to_urdf(describe("wheel_legged").tree)
    )
    with pytest.raises(poise.PoiseError, match=r"has no wheels.*wheel_radius"):
        load(text)


def test_a_caster_has_no_motor_but_a_turret_has(load):
    robot = load(
        with_more(
            link("fork") + link("roller", '<sphere radius="0.02"/>') + link("turret"),
            joint("swivel", "body", "fork", "-0.15 0 -0.02", "0 0 1"),
            joint("roll", "fork", "roller", "-0.01 0 -0.03", "0 1 0"),
            joint("pan", "body", "turret", "0 0 0.3", "0 0 1"),
        )
    )
    assert robot.joint_names == ["a", "b", "pan"]
    assert set(robot.stance.joint_positions) == {"a", "b", "pan", "swivel", "roll"}


def test_a_root_that_is_not_the_body_is_named(load):
    with pytest.raises(poise.PoiseError, match="Make 'body' the root link"):
        load(with_more(link("head"), joint("neck", "head", "body", "0 0 -0.3", "0 0 1")))


@pytest.mark.parametrize("name", ["car.urdf", "car.xacro"])
def test_a_comment_may_hold_anything_but_must_be_closed(load, name):
    comment = "<!-- ---- 车体 ----\n -->".encode("gbk")
    text = (
        comment + b'\n<?xml version="1.0"?>' + CAR.encode().replace(b"<joint", comment + b"<joint")
    )
    assert to_urdf(load(text, name).tree) == to_urdf(describe_text(CAR).tree)
    with pytest.raises(poise.PoiseError, match="line 2: broken XML"):
        load("<robot><!--\n--><!-- open\n<!-- closed --></robot>", name)


@pytest.mark.parametrize(
    "text",
    [
        CAR.replace(
            IMU,
            '<link name="imu"><visual><geometry><sphere radius="0.01"/></geometry>'
            '<material name="red"><color rgba="1 0 0"/></material></visual></link>',
        ),
        with_more('<gazebo reference="a_link"><mu1> </mu1></gazebo>'),
        with_more(
            '<gazebo><joint name="rig" type="revolute">'
            "<parent>world</parent><child>body</child></joint></gazebo>"
        ),
    ],
    ids=["colour", "friction", "rig"],
)
def test_what_only_other_tools_read_is_no_error(load, text):
    robot = load(text)
    assert (robot.kind, robot.tree.loops, robot.warnings) == ("balance_car", (), ())


@pytest.mark.parametrize("name", ["baseImu", "IMU_Link", "mpu6050_link", "BMI088", "base_imu0"])
def test_names_of_an_imu(name):
    assert describe_text(CAR.replace('"imu"', f'"{name}"')).imu_link == name


@pytest.mark.parametrize("name", ["SIMULATION_MARK", "maximum", "computer100"])
def test_names_of_no_imu(name):
    assert describe_text(CAR.replace('"imu"', f'"{name}"')).imu_link == "body"


def test_a_misspelt_xacro_argument_is_reported(load):
    text = with_more(
        '<xacro:arg name="spare" default="1"/>',
        "<gazebo><plugin><mode>$(arg mode)</mode></plugin></gazebo>",
    ).replace('"4.4"', '"$(arg mass)"')
    assert not load(text, mass="4", mode="x", spare="2").warnings
    assert "'moed'. Did you mean 'mode'" in load(text, mass="4", moed="x").warnings[0]
    assert "no xacro argument 'mass'" in load(CAR, mass="4").warnings[0]
    with pytest.raises(poise.PoiseError, match=r"args\.mass"):
        load(text, mass=None)


def test_a_folder_is_called_one(tmp_path):
    with pytest.raises(poise.PoiseError, match="is a folder"):
        describe(tmp_path)
