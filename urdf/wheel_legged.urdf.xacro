<?xml version="1.0"?>
<!-- A 9 kg wheel-legged robot with serial legs: a hip and a knee, and two 180 mm links. The knee
     motor sits at the hip and drives a belt. At zero joint angles the knees are bent backward. -->
<robot name="wheel_legged" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="wheel_legged_parts.xacro"/>
  <xacro:property name="length" value="0.18"/>
  <xacro:property name="bend" value="0.9"/>

  <xacro:body mass="5.9">
    <motors>
      <xacro:drum xyz="0 0 0" radius="0.05" width="0.26" colour="frame"/>
    </motors>
  </xacro:body>

  <xacro:macro name="leg" params="prefix side">
    <xacro:motor name="${prefix}_hip" parent="base_link" child="${prefix}_thigh"
                 xyz="0 ${side * 0.14} 0" drawn="${bend}" lower="-0.9" upper="2.5" effort="40"/>
    <xacro:bar name="${prefix}_thigh" length="${length}" breadth="0.046" mass="0.65" com="0.2"
               colour="accent">
      <extras>
        <xacro:drum xyz="0 0 0" radius="0.044" width="0.02" colour="accent"/>
        <xacro:drum xyz="0 ${side * 0.008} 0" radius="0.03" width="0.012" colour="shell"/>
      </extras>
    </xacro:bar>

    <xacro:motor name="${prefix}_knee" parent="${prefix}_thigh" child="${prefix}_shin"
                 xyz="0 ${side * 0.016} ${-length}" drawn="${-2 * bend}" lower="-2.68" upper="-0.35"
                 effort="40"/>
    <xacro:bar name="${prefix}_shin" length="${length}" breadth="0.034" mass="0.35" com="0.7"
               colour="frame">
      <extras>
        <xacro:drum xyz="0 0 0" radius="0.011" width="0.02" colour="shell"/>
        <xacro:drum xyz="0 ${side * 0.008} ${-length}" radius="0.034" width="0.02" colour="frame"/>
      </extras>
    </xacro:bar>

    <xacro:wheel prefix="${prefix}" side="${side}" parent="${prefix}_shin"
                 xyz="0 ${side * 0.034} ${-length}"/>
  </xacro:macro>

  <xacro:leg prefix="left" side="1"/>
  <xacro:leg prefix="right" side="-1"/>
</robot>
