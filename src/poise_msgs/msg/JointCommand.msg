# A command as motor drivers take it. Every array is as long as names.
# The plant applies effort + kp (position - q) + kd (velocity - qd), clipped to the effort limit.

# The stamp is that of the joint state which this command answers.
std_msgs/Header header
string[] names
float64[] position  # rad or m
float64[] velocity  # rad/s or m/s
float64[] effort    # N m or N
float64[] kp        # effort per unit of position
float64[] kd        # effort per unit of velocity
