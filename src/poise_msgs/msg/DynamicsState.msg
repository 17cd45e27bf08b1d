# The whole robot at its latest joint state, in SI units.

# The stamp is that of the joint state. Vectors are in the axes of frame_id: the odometry frame for
# a floating base, or the URDF's root link for a fixed one.
std_msgs/Header header

float64 mass
geometry_msgs/Point com
geometry_msgs/Vector3 linear_momentum
geometry_msgs/Vector3 angular_momentum  # about the centre of mass
float64 kinetic_energy
float64 potential_energy                # zero with the centre of mass at z = 0

string[] joint_names
float64[] gravity_torques  # what each joint needs to hold still, were the base held

# Joints that were never heard from, or not lately. They count at their last position, or at zero.
string[] stale_joints
bool base_stale  # likewise for a floating base and odom
