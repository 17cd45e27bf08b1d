"""``poise check``: a guided test of a real robot, which reads no clock and imports no ROS."""
