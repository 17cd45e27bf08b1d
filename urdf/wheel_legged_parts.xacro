<?xml version="1.0"?>
<!-- The body, wheels and shapes that the wheel_legged and five_bar robots share.
     `side` is 1 on the left and -1 on the right. Every joint turns about +y. -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <material name="shell"><color rgba="0.90 0.91 0.93 1"/></material>
  <material name="frame"><color rgba="0.17 0.19 0.23 1"/></material>
  <material name="accent"><color rgba="0.10 0.52 0.80 1"/></material>
  <material name="rubber"><color rgba="0.06 0.06 0.07 1"/></material>

  <xacro:macro name="shape" params="xyz rpy colour solid **geometry">
    <visual>
      <origin xyz="${xyz}" rpy="${rpy}"/>
      <geometry><xacro:insert_block name="geometry"/></geometry>
      <material name="${colour}"/>
    </visual>
    <xacro:if value="${solid}">
      <collision>
        <origin xyz="${xyz}" rpy="${rpy}"/>
        <geometry><xacro:insert_block name="geometry"/></geometry>
      </collision>
    </xacro:if>
  </xacro:macro>

  <xacro:macro name="block" params="xyz size colour solid:=false">
    <xacro:shape xyz="${xyz}" rpy="0 0 0" colour="${colour}" solid="${solid}">
      <geometry><box size="${size}"/></geometry>
    </xacro:shape>
  </xacro:macro>

  <!-- A cylinder along y. -->
  <xacro:macro name="drum" params="xyz radius width colour solid:=false">
    <xacro:shape xyz="${xyz}" rpy="${pi / 2} 0 0" colour="${colour}" solid="${solid}">
      <geometry><cylinder radius="${radius}" length="${width}"/></geometry>
    </xacro:shape>
  </xacro:macro>

  <xacro:macro name="block_mass" params="mass xyz x y z">
    <inertial>
      <origin xyz="${xyz}"/>
      <mass value="${mass}"/>
      <inertia ixx="${mass * (y * y + z * z) / 12}" iyy="${mass * (x * x + z * z) / 12}"
               izz="${mass * (x * x + y * y) / 12}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <!-- A link that hangs down its own z, with its centre of mass `com` of the way along. -->
  <xacro:macro name="bar" params="name length breadth mass com colour **extras">
    <link name="${name}">
      <xacro:block_mass mass="${mass}" xyz="0 0 ${-com * length}"
                        x="${1.5 * breadth}" y="0.03" z="${1.2 * length}"/>
      <xacro:block xyz="0 0 ${-length / 2}" size="${breadth} 0.012 ${length}" colour="${colour}"
                   solid="true"/>
      <xacro:drum xyz="0 0 0" radius="${0.62 * breadth}" width="0.014" colour="${colour}"
                  solid="true"/>
      <xacro:drum xyz="0 0 ${-length}" radius="${0.62 * breadth}" width="0.014" colour="${colour}"/>
      <xacro:insert_block name="extras"/>
    </link>
  </xacro:macro>

  <!-- A geared leg motor. `drawn` is the link's angle at zero; `lower` and `upper` bound it. -->
  <xacro:macro name="motor" params="name parent child xyz drawn lower upper effort">
    <joint name="${name}" type="revolute">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${xyz}" rpy="0 ${drawn} 0"/>
      <axis xyz="0 1 0"/>
      <limit lower="${lower - drawn}" upper="${upper - drawn}" effort="${effort}" velocity="34"/>
      <dynamics damping="0.02"/>
    </joint>
  </xacro:macro>

  <!-- A 160 mm wheel on a hub motor. -->
  <xacro:macro name="wheel" params="prefix side parent xyz">
    <joint name="${prefix}_wheel" type="continuous">
      <parent link="${parent}"/>
      <child link="${prefix}_wheel_link"/>
      <origin xyz="${xyz}"/>
      <axis xyz="0 1 0"/>
      <limit effort="6" velocity="55"/>
      <dynamics damping="0.001"/>
    </joint>
    <link name="${prefix}_wheel_link">
      <inertial>
        <mass value="0.55"/>
        <inertia ixx="0.00105" iyy="0.002" izz="0.00105" ixy="0" ixz="0" iyz="0"/>
      </inertial>
      <xacro:drum xyz="0 0 0" radius="0.08" width="0.034" colour="rubber" solid="true"/>
      <xacro:drum xyz="0 0 0" radius="0.06" width="0.036" colour="shell"/>
      <xacro:drum xyz="0 0 0" radius="0.024" width="0.044" colour="accent"/>
      <xacro:block xyz="0 ${side * 0.018} 0" size="0.108 0.003 0.012" colour="frame"/>
      <xacro:block xyz="0 ${side * 0.018} 0" size="0.012 0.003 0.108" colour="frame"/>
    </link>
  </xacro:macro>

  <!-- The origin is midway between the hips. The robot rests on the two skids when it is off. -->
  <xacro:macro name="body" params="mass **motors">
    <link name="base_link">
      <xacro:block_mass mass="${mass}" xyz="0 0 0.015" x="0.29" y="0.27" z="0.14"/>
      <xacro:block xyz="0 0 0.015" size="0.20 0.22 0.12" colour="shell" solid="true"/>
      <xacro:drum xyz="0.10 0 0.015" radius="0.06" width="0.22" colour="shell" solid="true"/>
      <xacro:drum xyz="-0.10 0 0.015" radius="0.06" width="0.22" colour="shell" solid="true"/>
      <xacro:block xyz="-0.01 0 0.078" size="0.16 0.15 0.008" colour="accent"/>
      <xacro:drum xyz="0.125 0 0.027" radius="0.038" width="0.16" colour="frame"/>
      <xacro:drum xyz="0.153 0.04 0.036" radius="0.011" width="0.028" colour="accent"/>
      <xacro:drum xyz="0.153 -0.04 0.036" radius="0.011" width="0.028" colour="accent"/>
      <xacro:block xyz="0 0 -0.062" size="0.30 0.15 0.04" colour="frame"/>
      <xacro:drum xyz="0.15 0 -0.07" radius="0.022" width="0.19" colour="frame" solid="true"/>
      <xacro:drum xyz="-0.15 0 -0.07" radius="0.022" width="0.19" colour="frame" solid="true"/>
      <xacro:insert_block name="motors"/>
    </link>
    <joint name="imu_joint" type="fixed">
      <parent link="base_link"/>
      <child link="imu_link"/>
      <origin xyz="0 0 0.02"/>
    </joint>
    <link name="imu_link"/>
  </xacro:macro>
</robot>
