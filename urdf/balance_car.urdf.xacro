<?xml version="1.0"?>
<!-- A desk-sized balance car of 1.9 kg: two decks on posts, with the battery on top. -->
<robot name="balance_car" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="battery_mass" default="0.45"/>
  <xacro:arg name="wheel_radius" default="0.05"/>
  <xacro:property name="radius" value="$(arg wheel_radius)"/>

  <material name="deck"><color rgba="0.13 0.45 0.75 1"/></material>
  <material name="metal"><color rgba="0.75 0.77 0.8 1"/></material>
  <material name="rubber"><color rgba="0.12 0.12 0.13 1"/></material>
  <material name="accent"><color rgba="0.95 0.55 0.15 1"/></material>

  <xacro:macro name="box_inertial" params="mass x y z height:=0">
    <inertial>
      <origin xyz="0 0 ${height}"/>
      <mass value="${mass}"/>
      <inertia ixx="${mass * (y*y + z*z) / 12}" iyy="${mass * (x*x + z*z) / 12}"
               izz="${mass * (x*x + y*y) / 12}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <xacro:macro name="box" params="size at colour">
    <visual>
      <origin xyz="${at}"/>
      <geometry><box size="${size}"/></geometry>
      <material name="${colour}"/>
    </visual>
  </xacro:macro>

  <xacro:macro name="rod" params="radius length at colour roll:=0">
    <visual>
      <origin xyz="${at}" rpy="${roll} 0 0"/>
      <geometry><cylinder radius="${radius}" length="${length}"/></geometry>
      <material name="${colour}"/>
    </visual>
  </xacro:macro>

  <link name="base_link">
    <xacro:box_inertial mass="1.2" x="0.08" y="0.18" z="0.18" height="0.06"/>
    <xacro:rod radius="0.018" length="0.19" at="0 0 0" colour="metal" roll="${pi/2}"/>
    <xacro:box size="0.09 0.18 0.006" at="0 0 0.021" colour="deck"/>
    <xacro:box size="0.09 0.18 0.006" at="0 0 0.1" colour="deck"/>
    <xacro:box size="0.09 0.18 0.006" at="0 0 0.18" colour="deck"/>
    <xacro:rod radius="0.004" length="0.16" at="0.035 0.08 0.1" colour="metal"/>
    <xacro:rod radius="0.004" length="0.16" at="0.035 -0.08 0.1" colour="metal"/>
    <xacro:rod radius="0.004" length="0.16" at="-0.035 0.08 0.1" colour="metal"/>
    <xacro:rod radius="0.004" length="0.16" at="-0.035 -0.08 0.1" colour="metal"/>
    <collision>
      <origin xyz="0 0 0.117"/>
      <geometry><box size="0.09 0.18 0.198"/></geometry>
    </collision>
  </link>

  <link name="battery">
    <xacro:box_inertial mass="$(arg battery_mass)" x="0.05" y="0.13" z="0.032"/>
    <xacro:box size="0.05 0.13 0.032" at="0 0 0" colour="accent"/>
  </link>
  <joint name="battery_mount" type="fixed">
    <parent link="base_link"/>
    <child link="battery"/>
    <origin xyz="0.008 0 0.199"/>
  </joint>

  <link name="imu_link">
    <xacro:box size="0.025 0.02 0.006" at="0 0 0" colour="rubber"/>
  </link>
  <joint name="imu_mount" type="fixed">
    <parent link="base_link"/>
    <child link="imu_link"/>
    <origin xyz="0.02 0 0.106"/>
  </joint>

  <xacro:macro name="wheel" params="side y">
    <link name="${side}_wheel">
      <inertial>
        <mass value="0.12"/>
        <inertia ixx="${0.04 * radius**2}" iyy="${0.072 * radius**2}" izz="${0.04 * radius**2}"
                 ixy="0" ixz="0" iyz="0"/>
      </inertial>
      <xacro:rod radius="${radius}" length="0.026" at="0 0 0" colour="rubber" roll="${pi/2}"/>
      <xacro:rod radius="${0.7 * radius}" length="0.028" at="0 0 0" colour="metal" roll="${pi/2}"/>
      <xacro:box size="${1.3 * radius} 0.03 0.008" at="0 0 0" colour="accent"/>
      <collision>
        <origin rpy="${pi/2} 0 0"/>
        <geometry><cylinder radius="${radius}" length="0.026"/></geometry>
      </collision>
    </link>
    <joint name="${side}_wheel_joint" type="continuous">
      <parent link="base_link"/>
      <child link="${side}_wheel"/>
      <origin xyz="0 ${y} 0"/>
      <axis xyz="0 1 0"/>
      <limit effort="0.6" velocity="50"/>
      <dynamics damping="0.0002" friction="0.002"/>
    </joint>
  </xacro:macro>
  <xacro:wheel side="left" y="0.11"/>
  <xacro:wheel side="right" y="-0.11"/>
</robot>
