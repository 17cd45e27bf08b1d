# A load on a link from outside the robot, in world axes. The torque is about the link's origin.

string link
geometry_msgs/Wrench wrench
