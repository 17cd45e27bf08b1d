"""The ``dynamics`` node, which serves a robot's rigid-body model."""

from poise_nodes.dynamics.node import DynamicsNode
from poise_nodes.running import run


def main() -> int:
    """Run the node, and return its exit status."""
    return run(DynamicsNode)
