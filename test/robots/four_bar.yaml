# What the third-party four-bar robot's URDF leaves out: its loops and its motors' limits.
version: 1
urdf: ../../../shared/robots/four_bar/robot/robot.urdf
forward: -y
loops:
  - link_a: link2_left
    link_b: link3_left
    point_in_a: [-0.02865, -0.00846, 0.02459]
    point_in_b: [-0.05147, 0.00621, -0.03942]
  - link_a: link2_right
    link_b: link3_right
    point_in_a: [-0.02869, 0.00853, 0.02452]
    point_in_b: [-0.05143, 0.0068, 0.03936]
joints:
  base_link_旋转-1: {effort: 12.5}
  base_link_旋转-2: {effort: 12.5}
  link2_right_旋转-12: {effort: 1.0}
  link2_left_旋转-13: {effort: 1.0}
