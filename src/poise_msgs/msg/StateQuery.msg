# The state that a dynamics service is asked about. What is left empty is the robot's latest.

string[] joint_names  # any of the movable joints, in any order
float64[] position    # rad or m; as long as joint_names, or empty
float64[] velocity    # rad/s or m/s; as long as joint_names, or empty

# For a floating base only.
float64[] base_position     # x, y, z of the root link in the odometry frame
float64[] base_orientation  # x, y, z, w
float64[] base_velocity     # linear, then angular, in the root link's own axes
