import json
import re

import numpy as np
import pytest

import poise
from poise.cli.main import main
from support import REFERENCE
from support.cars import car_parameters, car_urdf
from support.legged import legged_urdf

CASES = [(m, c) for m in ("balance_car", "single_leg", "two_leg") for c in REFERENCE[m]["cases"]]


@pytest.fixture
def command(capfd):
    def run(*words, status=0):
        assert main([*map(str, words)]) == status
        out, err = capfd.readouterr()
        return err if status == 2 else json.loads(out) if "--json" in words else out

    return run


def test_inspect(command):
    found = command("inspect", "balance_car", "--json", "--arg", "wheel_radius:=0.06")
    assert found["kind"] == "balance_car"
    assert (
        found["wheel_joints"] == found["joint_names"] == ["left_wheel_joint", "right_wheel_joint"]
    )
    assert [found[key] for key in ("mass", "wheel_radius", "track")] == pytest.approx(
        [1.89, 0.06, 0.22]
    )
    assert (found["imu_link"], found["warnings"]) == ("imu_link", [])


def test_names_are_shown_as_they_are(command, tmp_path):
    (tmp_path / "car.urdf").write_text(car_urdf().replace('name="a"', 'name="[/red]:smile:"'))
    assert "[/red]:smile:" in command("inspect", tmp_path / "car.urdf")


def test_a_started_robot_file_loads_also_uncommented_and_is_never_overwritten(command, tmp_path):
    urdf, file = tmp_path / "car.urdf", tmp_path / "robot.yaml"
    urdf.write_text(car_urdf(root_rpy=(0, 0, np.pi / 2)))
    command("inspect", urdf, "--write", file)
    assert len(poise.load(file).warnings) == 2
    file.write_text(text := re.sub("^# (?!What)", "", file.read_text(), flags=re.MULTILINE))
    assert poise.load(file).warnings == ()
    assert poise.load(file).wheels.left.joint == "a"
    assert "exists already" in command("inspect", urdf, "--write", file, status=2)
    assert file.read_text() == text


@pytest.mark.parametrize(("model", "case"), CASES, ids=[f"{m}-{c['name']}" for m, c in CASES])
def test_design_from_bare_parameters(command, tmp_path, model, case):
    file = tmp_path / "measured.json"
    content = {key: case[key] for key in ("params", "Q_diag", "R_diag")}
    file.write_text(json.dumps({"model": model, **content}, indent="\t"))
    found = command("design", file, "--json")
    for key in ("A", "B", "K", "q_trim", "u_trim"):
        assert np.array(found[key]) == pytest.approx(np.array(case[key]), rel=1e-6, abs=1e-6)
    assert found["states"] == REFERENCE["conventions"][model]["x"]
    assert found["inputs"] == REFERENCE["conventions"][model]["u"]
    file.write_text(json.dumps({"model": model, "params": case["params"]}))
    assert command("design", file, "--json")["margins"]["delay_s"] > 0.01


def test_design_prints_poles_and_margins(command):
    found = command("design", "balance_car", "--json")
    assert max(found["open_loop_poles"])[0] > 0 > max(found["closed_loop_poles"])[0]
    assert f"delay {1e3 * found['margins']['delay_s']:.1f} ms" in command("design", "balance_car")


def test_the_table_of_gains_cuts_no_name_short_at_80_columns(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    found, printed = command("design", "five_bar", "--json"), command("design", "five_bar")
    table = printed.split("\n\n")[1].split()
    assert {*found["states"], *found["inputs"]} <= set(table)
    assert (tmp_path / "runs" / "gains.html").is_file()


@pytest.mark.parametrize(("height", "end"), [(5.0, "max_height"), (0.01, "min_height")])
def test_design_clamps_an_unreachable_height_and_says_so(command, height, end):
    nearest = getattr(poise.load("five_bar").legs, end)
    found, wanted = (
        command("design", "five_bar", "--height", h, "--json") for h in (height, nearest)
    )
    assert found["A"] == wanted["A"] and not wanted["warnings"]
    assert f"clamped to {nearest:.3f} m" in found["warnings"][0]


@pytest.mark.parametrize(
    "words", ["sim", "sim --ros", "sim --scenario squats", "design", "bench", "export --to c"]
)
def test_every_command_says_how_to_close_an_open_loop(command, tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "open.urdf").write_text(legged_urdf("four_bar", closed=False))
    name, *options = words.split()
    message = command(name, "open.urdf", *options, status=2)
    assert "dangle" in message and "loops:" in message
    assert [path.name for path in tmp_path.iterdir()] == ["open.urdf"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"b_z": 0.0}, "can't be stabilised"),
        ({"m_w": -1}, "m_w is -1"),
        ({"Iyy": 1}, "Did you mean 'I_yy'"),
        ({"r": None}, "params lacks r"),
    ],
)
def test_bad_parameters_exit_2(command, tmp_path, change, message):
    params = {k: v for k, v in (car_parameters() | change).items() if v is not None}
    (tmp_path / "car.yaml").write_text(json.dumps({"model": "balance_car", "params": params}))
    assert message in command("design", tmp_path / "car.yaml", status=2)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("inspect balance-car", "Did you mean 'balance_car'"),
        ("inspect balance_car --arg a=1", "NAME:=VALUE"),
        ("design balance_car --model two_leg", "has no legs"),
        ("design balance_car --rate nan", "above zero"),
        ("design humanoid", "no linear model"),
        ("fly", "invalid choice"),
    ],
)
def test_bad_arguments_exit_2(command, words, message):
    assert message in command(*words.split(), status=2)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("inspect balance_car --write new.yaml --ros2-control mine", "exists already"),
        ("inspect balance_car --write new.txt", "Name it new.yaml"),
        ("design wheel_legged --save new.json --plot mine", "exists already"),
        ("design wheel_legged --save new.json --plot absent/new.html", "no folder"),
        ("identify bag --out absent/new.yaml", "no folder"),
    ],
)
def test_a_refused_file_leaves_no_other_behind(command, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").write_text("mine")
    assert message in command(*words.split(), status=2)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"mine": "mine"}


def test_bench(command):
    found = command("bench", "balance_car", "--rate", "100", "--json")
    assert found["steps"] == 1500
    assert 0 < found["median_us"] <= found["p99_us"]


def test_a_misspelt_params_is_not_taken_for_a_robot_file(command, tmp_path):
    (tmp_path / "car.yaml").write_text("model: balance_car\nparms: {}")
    assert "Did you mean 'params'" in command("design", tmp_path / "car.yaml", status=2)


def test_a_plot_that_has_no_place_exits_2(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs").touch()
    assert "--plot" in command("design", "wheel_legged", status=2)
