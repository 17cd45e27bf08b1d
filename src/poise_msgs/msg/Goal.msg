# What a robot should do besides what cmd_vel and body_height say. Each message replaces the last.

# Ground clearance in m. A wheel-legged robot jumps once each time this leaves zero.
float64 jump

# Where a standing humanoid holds its weight, from -1 (over the right foot) to 1 (over the left).
float64 weight_shift

# The foot that a standing humanoid holds off the ground: left, right, or empty for neither.
string lift_foot

# A point for each hand, or none. In m from the ground midway between the feet, x forward, z up.
geometry_msgs/Point[<=1] left_hand
geometry_msgs/Point[<=1] right_hand
