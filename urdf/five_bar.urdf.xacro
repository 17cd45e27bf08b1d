<?xml version="1.0"?>
<!-- A 10 kg wheel-legged robot with five-bar legs: two motors in the body turn 150 mm cranks, whose
     270 mm rods meet on the axle. A <gazebo> joint closes each loop, exactly at zero joint angles. -->
<robot name="five_bar" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="wheel_legged_parts.xacro"/>
  <xacro:property name="crank" value="0.15"/>
  <xacro:property name="rod" value="0.27"/>
  <xacro:property name="spacing" value="0.11"/>
  <!-- From straight down: the cranks point outward, the rods inward. -->
  <xacro:property name="crank_angle" value="1.2"/>
  <xacro:property name="rod_angle" value="${asin((spacing / 2 + crank * sin(crank_angle)) / rod)}"/>

  <xacro:body mass="7.3">
    <motors>
      <xacro:drum xyz="${spacing / 2} 0 0" radius="0.048" width="0.26" colour="frame"/>
      <xacro:drum xyz="${-spacing / 2} 0 0" radius="0.048" width="0.26" colour="frame"/>
    </motors>
  </xacro:body>

  <!-- `way` is 1 for the rear half of a leg and -1 for the front half. -->
  <xacro:macro name="half" params="name side way mass com outward">
    <xacro:motor name="${name}_hip" parent="base_link" child="${name}_crank"
                 xyz="${-way * spacing / 2} ${side * 0.139} 0" drawn="${way * crank_angle}"
                 lower="${min(way * -0.3, way * 2.75)}" upper="${max(way * -0.3, way * 2.75)}"
                 effort="25"/>
    <xacro:bar name="${name}_crank" length="${crank}" breadth="0.036" mass="0.13" com="0.4"
               colour="accent">
      <extras>
        <xacro:drum xyz="0 0 0" radius="0.034" width="0.018" colour="accent"/>
        <xacro:drum xyz="0 ${side * 0.006} 0" radius="0.02" width="0.012" colour="shell"/>
      </extras>
    </xacro:bar>

    <joint name="${name}_knee" type="continuous">
      <parent link="${name}_crank"/>
      <child link="${name}_rod"/>
      <origin xyz="0 ${side * outward} ${-crank}" rpy="0 ${-way * (crank_angle + rod_angle)} 0"/>
      <axis xyz="0 1 0"/>
      <dynamics damping="0.002"/>
    </joint>
    <xacro:bar name="${name}_rod" length="${rod}" breadth="0.026" mass="${mass}" com="${com}"
               colour="frame">
      <extras>
        <xacro:drum xyz="0 ${side * (0.004 - outward / 2)} 0" radius="0.008"
                    width="${outward + 0.014}" colour="shell"/>
      </extras>
    </xacro:bar>
  </xacro:macro>

  <xacro:macro name="leg" params="prefix side">
    <!-- The front rod carries the wheel motor's stator. -->
    <xacro:half name="${prefix}_front" side="${side}" way="-1" mass="0.36" com="0.75"
                outward="0.03"/>
    <xacro:half name="${prefix}_rear" side="${side}" way="1" mass="0.18" com="0.5" outward="0.015"/>
    <xacro:wheel prefix="${prefix}" side="${side}" parent="${prefix}_front_rod"
                 xyz="0 ${side * 0.028} ${-rod}"/>
    <gazebo>
      <joint name="${prefix}_loop" type="revolute">
        <parent>${prefix}_front_rod</parent>
        <child>${prefix}_rear_rod</child>
        <pose>0 0 ${-rod} 0 0 0</pose>
        <axis><xyz>0 1 0</xyz></axis>
      </joint>
    </gazebo>
  </xacro:macro>

  <xacro:leg prefix="left" side="1"/>
  <xacro:leg prefix="right" side="-1"/>
</robot>
