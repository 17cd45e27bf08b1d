"""When torque may flow."""
