import re

import numpy as np
import pinocchio as pin
import pytest

import poise
from poise.description.pinocchio_model import build_model, configuration
from poise.description.read import describe, describe_text
from poise.description.writing import to_urdf
from support import example_path, shared_path
from support.cars import car_urdf

CLEAN = '<?xml version="1.0"?>\n' + car_urdf(effort=1).replace('"car"', '"café"')
XACRO = '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">{}</robot>'


def saved(tmp_path, content, name="robot.urdf"):
    path = tmp_path / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize("suffix", ["urdf", "xacro"])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        "\n  " + CLEAN,
        CLEAN.replace("?>", ' encoding="ISO-8859-1"?>').encode("latin-1"),
        CLEAN.replace('xyz="0.0 ', 'xyz=" +0e0\t\n'),
        CLEAN.replace("</robot>", "<gazebo><sensor:camera/></gazebo></robot>"),
    ],
    ids=["bom", "utf-16", "crlf", "blank start", "latin-1", "spacing", "undeclared prefix"],
)
def test_files_as_people_save_them(tmp_path, content, suffix):
    found = describe(saved(tmp_path, content, f"robot.{suffix}"))
    assert to_urdf(found.tree) == to_urdf(describe_text(CLEAN).tree)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</inertial>", "", r"line 5: broken XML \(mismatched tag\)"),
        ('<mass value="4.4"', '<mass value="-4.4"', "'body' has a negative mass"),
        ('<mass value="4.4"', '<mass value="4,4"', "<mass value> of link 'body' is '4,4'.*point"),
        ('<mass value="4.4"', '<mass value="nan"', "<mass value> of link 'body'"),
        ('child link="imu"', 'child link="imus"', "Did you mean 'imu'"),
        ('child link="imu"', 'child link="a_link"', "child of both 'mount' and 'a'.*'loops'"),
        ('name="imu"', 'name="body"', "two links are named 'body'"),
        ("continuous", "continous", "Did you mean 'continuous'"),
        ("continuous", "fixed", "no wheels.*continuous"),
        ('"0.0 1.0 0.0"', '"0 0 0"', "axis of joint 'a' is zero"),
        ("</robot>", '<link name="spare"/></robot>', "'body', 'spare'.* no parent"),
        ("<limit", '<mimic joint="c"/><limit', "mimics 'c'"),
        ("</robot>", " " * 5_000_000 + "</robot>", "too large.*5 MB"),
        ("</robot>", "".join(f'<link name="{i}"/>' for i in range(999)) + "</robot>", "1000"),
    ],
    ids=lambda text: text[:25],
)
def test_a_bad_urdf_gets_its_cause(tmp_path, old, new, message):
    assert old in CLEAN
    with pytest.raises(poise.PoiseError, match=message):
        poise.load(saved(tmp_path, CLEAN.replace(old, new)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("urdf: robot.urdf\nwheel_raduis: 1", "unknown key 'wheel_raduis'. Did you mean 'wheel_ra"),
        ("urdf: robot.urdf\njoints: {a: {efort: 1}}", "joints.a: .*Did you mean 'effort'"),
        ("urdf: robot.urdf\njoints: {c: {effort: 1}}", "no movable joint 'c'.*a, b"),
        ("urdf: robot.urdf\nwheel_radius: 0,07", "wheel_radius: .*number.*'0,07'"),
        ("urdf: robot.urdf\nwheel_radius: yes", "wheel_radius: .*number"),
        ("urdf: robot.urdf\nwheel_radius: true", "wheel_radius: .*number"),
        ("urdf: robot.urdf\nup: z\nup: y", "line 3: .*duplicate key"),
        ("urdf: robot.urdf\njoints:\n\ta: {}", "line 3"),
        ("version: 2\nurdf: robot.urdf\nwings: 2", "version 2.*Upgrade"),
        ("urdf: other.urdf", r"no file .*other\.urdf"),
        ("forward: x", "names no URDF"),
        ("", "holds no settings"),
        ("#" * 300_000, "too large"),
    ],
    ids=lambda text: text[-25:],
)
def test_a_bad_robot_file_gets_its_cause(tmp_path, text, message):
    saved(tmp_path, CLEAN)
    with pytest.raises(poise.PoiseError, match=message):
        poise.load(saved(tmp_path, text, "robot.yaml"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_robot_file_of_version_1(tmp_path, encoding):
    saved(tmp_path, CLEAN, "urdf/robot.urdf")
    text = """version: 1
urdf: urdf\\robot.urdf
imu_link: body
joints:
  a: {effort: 5e-1, velocity: 30, friction: 0.01, rotor_inertia: 1e-4}
  b:
control:
legs:
""".replace("\n", "\r\n")
    robot = poise.load(saved(tmp_path, text.encode(encoding), "robot.yaml"))
    assert (robot.imu_link, robot.effort_limits.tolist()) == ("body", [0.5, 1.0])
    assert robot.tree.joints["a"].rotor_inertia == 1e-4


def test_xacro_finds_packages_by_their_manifest_by_ament_and_by_the_robot_file(
    tmp_path, monkeypatch
):
    body = re.sub("</?robot[^>]*>", "", car_urdf().replace("4.4", "$(arg mass)"))
    include = '<xacro:include filename="$(find parts)/body.xacro"/>'
    entry = saved(tmp_path, XACRO.format(include), "ws/src/top/urdf/car.xacro")
    with pytest.raises(poise.PoiseError, match=r"package://parts/body\.xacro.*'packages'"):
        poise.load(entry)
    saved(tmp_path, XACRO.format(body), "opt/share/parts/body.xacro")
    file = f"urdf: {entry}\nargs: {{mass: 1}}\npackages: {{parts: opt/share/parts}}"
    assert poise.load(saved(tmp_path, file, "robot.yaml")).mass == pytest.approx(1.6)
    assert poise.load(tmp_path / "robot.yaml", {"mass": 2}).mass == pytest.approx(2.6)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "opt"))
    with pytest.raises(poise.PoiseError, match=r"argument 'mass'.*--arg mass:=VALUE"):
        poise.load(entry)
    saved(tmp_path, XACRO.format(body.replace("$(arg mass)", "7")), "ws/src/parts-main/body.xacro")
    saved(tmp_path, "<package><name>parts</name></package>", "ws/src/parts-main/package.xml")
    assert poise.load(entry).mass == pytest.approx(7.6)


def test_a_xacro_that_never_ends_is_refused(tmp_path):
    macro = '<xacro:macro name="m"><xacro:m/><xacro:m/></xacro:macro><xacro:m/>'
    with pytest.raises(poise.PoiseError, match=r"xacro could not expand|macro calls"):
        poise.load(saved(tmp_path, XACRO.format(macro)))


def test_a_floating_joint_to_the_world_is_left_out():
    world = """<link name="world"/>
    <joint name="free" type="floating"><parent link="world"/><child link="body"/></joint></robot>"""
    assert describe_text(CLEAN.replace("</robot>", world)).tree.root == "body"


@pytest.mark.parametrize("name", ["talos", "panda"])
def test_the_model_is_the_one_that_pinocchio_reads(name):
    tree = describe_text(to_urdf(describe(example_path(name)).tree)).tree
    angles = dict(zip(tree.movable, np.random.default_rng(0).uniform(-1, 1, 99), strict=False))
    theirs = pin.buildModelFromUrdf(str(example_path(name)), pin.JointModelFreeFlyer())
    matrices = []
    for model in (build_model(tree, floating=True), theirs):
        rows = [*range(6), *(model.idx_vs[model.getJointId(joint)] for joint in tree.movable)]
        mass = pin.crba(model, model.createData(), configuration(model, angles))
        matrices.append(mass[np.ix_(rows, rows)])
    assert matrices[0] == pytest.approx(matrices[1], abs=1e-9)


def test_loops_come_from_gazebo_joints_and_survive_writing():
    tree = describe(shared_path("five_bar")).tree
    for loop in (tree.loops[0], describe_text(to_urdf(tree)).tree.loops[0]):
        assert (loop.link_a, loop.link_b) == ("LR_lower_link", "left_wheel_link")
        assert loop.point_in_a == pytest.approx([0.25, 0.049097, 0])
