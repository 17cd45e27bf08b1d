# A point mass fixed to a link.

string link
float64 mass                  # kg
geometry_msgs/Point position  # m, in the link's frame
