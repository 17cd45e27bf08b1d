"""The least that an rclpy controller could do: send each ``ping`` back as a ``pong``."""

from rclpy.node import Node
from sensor_msgs.msg import JointState

from poise_nodes import qos
from poise_nodes.running import run


def echo():
    node = Node("echo")
    publisher = node.create_publisher(JointState, "pong", qos.STREAM)
    node.create_subscription(JointState, "ping", publisher.publish, qos.SENSOR)
    return node


if __name__ == "__main__":
    raise SystemExit(run(echo))
