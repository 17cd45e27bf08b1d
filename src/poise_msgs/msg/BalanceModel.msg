# The model that a controller's gains come from. Latched, and published again when it changes.

std_msgs/Header header

# All that the robot carries beyond its URDF. A controller adds these to its own description.
Payload[] payloads

# The loaded robot, linearised at its stance: x' = a (x - x_trim) + b (u - u_trim), where x_trim is
# q_trim at zero rates. A humanoid has no such model, so everything below is empty.
string model     # balance_car, single_leg or two_leg
string[] states
string[] inputs
float64[] a      # states by states, row after row
float64[] b      # states by inputs, row after row
float64[] q_trim
float64[] u_trim
