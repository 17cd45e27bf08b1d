import json

import numpy as np
import pinocchio as pin
import pytest

from poise.cli.main import main
from support import example_path
from support.mechanisms import arm_urdf, close, link


@pytest.fixture
def run(tmp_path, capfd):
    def run(*flags, state=None, robot=None):
        (tmp_path / "arm.urdf").write_text(robot or arm_urdf())
        if state is not None:
            (tmp_path / "state.yaml").write_bytes(state.encode())
            flags = (*flags, "--state", str(tmp_path / "state.yaml"))
        status = main(["dynamics", str(tmp_path / "arm.urdf"), *flags])
        out, error = capfd.readouterr()
        return status, json.loads(out) if "--json" in flags else out + error

    return run


def test_the_terms_of_a_published_arm_are_pinocchio_s(run):
    raw = pin.buildModelFromUrdf(str(example_path("ur5")))
    names, (q, v) = list(raw.names)[1:], np.random.default_rng(0).normal(size=(2, 6))
    state = {
        "position": dict(zip(names, q, strict=True)),
        "velocity": dict(zip(names, v, strict=True)),
    }
    text, data = example_path("ur5").read_text(), raw.createData()
    status, result = run("--fixed-base", "--json", state=json.dumps(state), robot=text)
    assert (status, result["joint_names"]) == (0, names)
    close(result["mass_matrix"], pin.crba(raw, data, q))
    close(result["coriolis_matrix"], pin.computeCoriolisMatrix(raw, data, q, v))
    close(result["gravity"], pin.computeGeneralizedGravity(raw, data, q))


def test_the_base_floats_unless_it_is_fixed(run):
    result = run("--json", state="base_position: [0, 0, 1]\nbase_velocity: [2, 0, 0, 0, 0, 0]")[1]
    assert result["row_names"][6:] == result["joint_names"] == ["shoulder", "elbow"]
    close(result["com"], [1.725 / 6.5, 0, 1 - 0.3 / 6.5])
    close([result["gravity"][2], result["kinetic_energy"]], [6.5 * 9.81, 13])


def test_a_person_sees_names_and_units(run):
    status, text = run("--fixed-base", state="velocity: {elbow: 2}\nposition: {elbow: 1}")
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert status == 0
    assert "2 elbow 1 2 -1.988 -1.988 0 rad, rad/s, N m" in lines
    assert any(line.startswith("2 elbow 0.2251 0.123") for line in lines)


def test_a_state_file_may_be_saved_by_windows(run):
    state = "\ufeffposition:\r\n  elbow: 1e-3\r\nvelocity:\r\n"
    assert run("--json", state=state)[1]["position"] == [0, 0.001]


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ("position: {knee: 1}", "Choose from: shoulder, elbow"),
        ("positions: {elbow: 1}", "Did you mean 'position'"),
        ("position: [1, 2]", "position"),
        ("position: {elbow: .nan}", "position.elbow"),
        ("position: {elbow: true}", "position.elbow"),
        ("position: {elbow: 0,5}", "position.5"),
        ("position: {elbow: 1, elbow: 2}", "duplicate"),
        ("base_position: [0, 0, 1]", "A fixed base"),
        ("version: 2", "version"),
    ],
)
def test_a_bad_state_file_is_refused(run, state, words):
    status, text = run("--fixed-base", state=state)
    assert status == 2
    assert "state.yaml" in text
    assert words in text


@pytest.mark.parametrize("moments", [(0.01, 0.3, 0.03), (-0.01, 0.03, 0.03)])
def test_check_names_the_link_and_fails(run, moments):
    robot = arm_urdf(link("fore", 1.5, (0.25, 0, 0), moments))
    status, text = run("--check", robot=robot)
    assert status == 1
    assert "wrong: link 'fore'" in text
    report = run("--check", "--json", robot=robot)[1]["check"]
    assert [fault["link"] for fault in report["faults"]] == ["fore"]


@pytest.mark.parametrize("robot", ["balance_car", "wheel_legged", "five_bar", "humanoid"])
def test_the_built_in_robots_pass_the_check(robot, capfd):
    assert main(["dynamics", robot, "--check", "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["check"]["faults"] == []
