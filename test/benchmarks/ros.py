"""The node graph against real time, and a control step against one rclpy round trip."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.experimental import EventsExecutor
from sensor_msgs.msg import JointState

import poise
from poise.sim.timing import step_times
from poise_nodes import qos
from poise_nodes.graph import node_graph
from poise_nodes.options import Options
from support.ros import probe, seconds

RATE = 500.0
WARM_UP = 2.0


def round_trip_time(robot):
    """The median in s for a JointState to reach another process and come back, at its fastest."""
    zeros = [0.0] * len(robot.joint_names)
    message = JointState(name=robot.joint_names, position=zeros, velocity=zeros)
    with probe() as here:
        script = Path(__file__).with_name("_echo.py")
        command = [sys.executable, script, "--ros-args", "-r", f"__ns:=/{here.namespace}"]
        here.processes.children["echo"] = subprocess.Popen(command)
        publisher = here.node.create_publisher(JointState, "ping", qos.STREAM)
        answers, times = [], []
        here.node.create_subscription(JointState, "pong", answers.append, qos.SENSOR)
        here.until(lambda: publisher.publish(message) or answers)
        executor = EventsExecutor(context=here.node.context)
        executor.add_node(here.node)
        for _ in range(3000):
            answers.clear()
            start = time.perf_counter()
            publisher.publish(message)
            while not answers and time.perf_counter() < start + 1:
                executor.spin_once(1.0)
            times.append(time.perf_counter() - start)
        executor.shutdown()
    return float(np.median(times))


def usage(children):
    """The CPU time in s and the resident memory in MB of each process."""
    result = {}
    for name, child in children.items():
        fields = Path(f"/proc/{child.pid}/stat").read_text().rpartition(")")[2].split()
        cpu = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
        result[name] = np.array([cpu, int(fields[21]) * os.sysconf("SC_PAGESIZE") / 1e6])
    return result


def graph_cost(robot, engine, duration):
    """Run the graph in lockstep as fast as it goes. Times are for each simulated second."""
    with probe() as here:
        here.start(*node_graph(Options(robot=robot, engine=engine, rate=RATE, real_time_factor=0)))
        marks = []
        with here.listening(Odometry, "odom", qos.SENSOR) as heard:
            for end in (WARM_UP, WARM_UP + duration):
                while not heard or seconds(heard[-1]) < end:
                    heard.clear()
                    time.sleep(0.2)
                    here.until(lambda: heard)
                marks.append((seconds(heard[-1]), time.monotonic(), usage(here.processes.children)))
    (first, started, before), (last, ended, after) = marks
    return {
        "wall": (ended - started) / (last - first),
        "cpu": {name: (after[name] - before[name])[0] / (last - first) for name in after},
        "growth_mb": {name: (after[name] - before[name])[1] for name in after},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robot", default="balance_car")
    parser.add_argument("--engine", action="append", choices=["mujoco", "gazebo"])
    parser.add_argument("--seconds", type=float, default=20.0, help="simulated, in each engine")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    robot = poise.load(arguments.robot)
    step, round_trip = float(np.median(step_times(robot, RATE))), round_trip_time(robot)
    graphs = {
        engine: graph_cost(arguments.robot, engine, arguments.seconds)
        for engine in arguments.engine or ["mujoco", "gazebo"]
    }
    ratios = {"rclpy_round_trip": step / round_trip}
    ratios |= {f"real_time_{engine}": cost["wall"] for engine, cost in graphs.items()}
    times = {"step_us": step * 1e6, "round_trip_us": round_trip * 1e6}
    result = {"ratios": ratios, **times, "graphs": graphs, "load_average": os.getloadavg()[0]}
    print(json.dumps(result, indent=None if arguments.json else 2))


if __name__ == "__main__":
    main()
