"""A URDF goes in, a robot that keeps its balance comes out."""
