"""Read a URDF, xacro or robot file, and recognise the robot in it."""
