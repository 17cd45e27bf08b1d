"""Control laws: step functions with explicit state, and no clock, file or ROS."""
