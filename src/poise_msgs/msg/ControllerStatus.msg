# What a controller believes.

std_msgs/Header header
string mode     # disarmed, arming, armed, fallen, fault or stopped
string message  # why it stopped, or what it could not do as asked; empty if all is well

# Named figures in SI units, such as pitch, speed and speed_goal.
string[] signal_names
float64[] signal_values
