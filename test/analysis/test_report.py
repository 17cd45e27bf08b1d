import csv
import io
import json
from xml.sax.saxutils import escape

import numpy as np
import pytest
from PIL import Image

import poise
from poise.analysis.diagnosis import diagnose
from poise.analysis.motion import Motion
from poise.analysis.reading import read_bag
from poise.analysis.report import write_report
from poise.analysis.report.charts import Charts
from poise.analysis.report.replay import replay_of
from poise.cli.main import main
from support import car_urdf
from support.recordings import record, ros2_control_messages, ticks_of, write_bag

NAME = '</script><b id=stray>&amp; "é" $name'
SHOVE = {"duration": 4, "pushes": [{"time": 1, "impulse": ["3 * mass * natural_speed", 0, 0]}]}


def analyze(capsys, *words):
    status = main(["analyze", *map(str, words), "--json"])
    return status, json.loads(capsys.readouterr().out)


def test_a_bag_alone_is_enough(bag, capsys):
    status, result = analyze(capsys, bag)
    assert (status, result["findings"], result["warnings"]) == (0, [], [])
    assert result["report"] == str(bag / "report.html")
    assert main(["analyze", str(bag)]) == 0
    assert "shows nothing wrong" in capsys.readouterr().out


def test_a_fall_is_a_failure_with_its_cause(tmp_path, car, capsys):
    status, result = analyze(capsys, record(tmp_path / "run", car, ticks_of(car, SHOVE)))
    assert (status, result["fell"]) == (1, True)
    assert (result["findings"][0]["kind"], result["findings"][0]["cause"]) == ("fall", "push")


def test_the_table_holds_every_sample(bag, car, ticks, capsys):
    analyze(capsys, bag, "--csv", bag / "run.csv")
    with (bag / "run.csv").open() as file:
        rows = list(csv.DictReader(file))
    for column, values in {
        "time": [tick.sensors.time for tick in ticks],
        "gyro.y": [tick.sensors.angular_velocity[1] for tick in ticks],
        f"torque.{car.joint_names[1]}": [tick.command.effort[1] for tick in ticks],
    }.items():
        assert [float(row[column]) for row in rows] == pytest.approx(values, rel=1e-8)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["missing"], "There is no bag"),
        (["run/metadata.yaml", "--robot", "humanoid"], "never names"),
        (["notes.txt"], "neither MCAP nor SQLite"),
        (["run", "--out", "notes.txt"], "is not a report"),
        (["run", "--out", "run/run_0.mcap"], "is not a report"),
        (["run", "--csv", "notes.txt"], "is taken"),
        (["run", "--out", "nowhere/report.html"], "Can't write"),
        (["run", "--topic", "gyro=/imu"], "not a role"),
        (["run", "--topic", "imu"], "ROLE=TOPIC"),
    ],
)
def test_bad_input_is_named_and_nothing_is_lost(bag, monkeypatch, capsys, words, message):
    monkeypatch.chdir(bag.parent)
    (bag.parent / "notes.txt").write_text("mine")
    status, result = analyze(capsys, *words)
    assert status == 2
    assert message in result["error"]
    assert (bag.parent / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    "kept", [("joint_states",), ("joint_states", "imu"), ("joint", "commands")]
)
@pytest.mark.parametrize("count", [3, 600])
def test_what_a_bag_lacks_is_said(tmp_path, car, ticks, kept, count):
    messages = ros2_control_messages(car, ticks[:count])
    bag = write_bag(tmp_path / "bag", (m for m in messages if any(part in m[0] for part in kept)))
    with pytest.raises(poise.PoiseError, match="--robot"):
        write_report(bag)
    report = write_report(bag, car, csv=tmp_path / "table.csv")
    assert report.findings == ()
    assert "not checked" in report.notes[0]


def test_thinning_keeps_a_peak_of_one_sample(tmp_path, car, ticks, monkeypatch):
    monkeypatch.setattr("poise.analysis.report.charts._BUCKETS", 50)
    charts = Charts(diagnose(Motion(read_bag(record(tmp_path / "run", car, ticks)), car)))
    (torque,) = (chart for chart in charts if chart.title == "Torque")
    shares = [100 * tick.command.effort[0] / car.effort_limits[0] for tick in ticks]
    assert len(torque.lines[0].y) == 100
    assert [torque.lines[0].y.min(), torque.lines[0].y.max()] == pytest.approx(
        [min(shares), max(shares)]
    )


def test_a_replay_from_sensors_alone_follows_the_true_path(tmp_path, car, ticks):
    bag = write_bag(tmp_path / "bag", ros2_control_messages(car, ticks))
    replay = replay_of(Motion(read_bag(bag), car), [])
    truth = np.array([tick.truth.base.position for tick in ticks[::10]])
    truth[:, :2] -= truth[0, :2]
    assert np.linalg.norm(truth[-1]) > 0.5
    assert replay["position"] == pytest.approx(truth, abs=0.02)


def picture(element):
    return np.asarray(Image.open(io.BytesIO(element.screenshot())).convert("RGB"), float)


def test_the_page_works_offline_and_names_stay_text(tmp_path, page):
    quoted = escape(NAME, {'"': "&quot;"})
    urdf = car_urdf().replace('name="car"', f'name="{quoted}"').replace('"a"', f'"{quoted}"')
    (tmp_path / "car.urdf").write_text(urdf, encoding="utf-8")
    robot = poise.load(tmp_path / "car.urdf")
    report = write_report(record(tmp_path / "run", robot, ticks_of(robot, SHOVE)))
    page.goto(report.path.as_uri())
    page.wait_for_selector("body[data-ready]")

    assert page.inner_text("h1") == NAME
    assert NAME in page.inner_text("#findings")
    assert NAME in page.locator(".legendtext").all_text_contents()
    assert page.locator("#stray").count() == 0
    assert page.locator("h2").all_inner_texts()[:7] == [
        "Findings",
        "Replay",
        "State against goal",
        "Torques against limits",
        "Model against measurement",
        "Spectrum",
        "Timing",
    ]
    assert all(plot.locator(".trace path").count() for plot in page.locator(".plot").all())

    upright = picture(page.locator("#replay"))
    assert np.mean(upright.mean(axis=2) < 190) > 0.03
    page.click(".finding.fall button")
    fall = report.findings[0].time
    assert page.inner_text("#clock") == f"{fall:.2f} s"
    assert np.mean(np.abs(picture(page.locator("#replay")) - upright) > 30) > 0.03

    box = page.locator(".plot .nsewdrag").first
    box.scroll_into_view_if_needed()
    x, y, width, _ = box.bounding_box().values()
    page.mouse.move(x + width / 2, y + 50)
    page.mouse.down()
    page.mouse.move(x + 0.75 * width, y + 50, steps=3)
    page.mouse.up()
    page.wait_for_selector(".zoombox", state="detached")
    starts = page.evaluate("timePlots.map((plot) => plot.layout.xaxis.range[0])")
    assert starts == pytest.approx([report.duration / 2] * len(starts), rel=0.05)

    page.fill("#scrub", "0")
    page.click("#play")
    page.wait_for_selector(f"#clock:text('{report.duration:.2f} s')")
    assert page.inner_text("#play") == "Play"


def test_a_topic_with_one_message_does_not_stop_the_charts(tmp_path, car, ticks, page):
    messages = list(ros2_control_messages(car, ticks[:100]))
    commands = [m for m in messages if "commands" in m[0]]
    others = [m for m in messages if "commands" not in m[0]]
    bag = write_bag(tmp_path / "bag", [commands[0], *others])
    charts = Charts(diagnose(Motion(read_bag(bag), car)))
    assert any(len(line.y) == 0 for chart in charts for line in chart.lines)
    page.goto(write_report(bag, car).path.as_uri())
    page.wait_for_selector("body[data-ready]")
    assert "Timing" in page.locator("h2").all_inner_texts()


def test_a_fall_that_only_the_simulator_saw_is_reported(bag):
    (finding,) = write_report(bag, fall_time=3.5).findings
    assert (finding.kind, finding.time) == ("fall", 3.5)
    assert "lay on the ground" in finding.title
