"""The ROS 2 nodes of poise. They convert messages, call the core and publish."""
