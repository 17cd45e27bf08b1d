/* The two wheels, and the limits that a car and a wheel-legged robot put on them alike. */
#ifndef POISE_WHEELS_H
#define POISE_WHEELS_H

#include "poise_math.h"

typedef struct {
    int joint;
    float sign; /* +1 if a positive joint velocity rolls the robot forward, else -1. */
    float radius;
    float damping, friction, top_speed; /* Of its joint. */
} Wheel;

static const Wheel wheels[2] = WHEELS;

/* Limit two torques in place. Their sum, which balances, has first call; turning gets the rest. */
static inline void share_torque(float torques[2], float most_left, float most_right)
{
    const float total = clip(torques[LEFT] + torques[RIGHT], most_left + most_right);
    const float left = clip((total + torques[LEFT] - torques[RIGHT]) / 2, most_left);
    torques[RIGHT] = clip(total - left, most_right);
    torques[LEFT] = total - torques[RIGHT];
}

/* Return a yaw rate within what the faster of two forward speeds leaves room for. */
static inline float limited_turn(float turn, float speed, float other_speed)
{
    const float fastest = greater(greater(fabsf(speed), fabsf(other_speed)), 1e-9f);
    /* The outer wheel shares its speed between driving and turning. */
    const float spare_speed = greater(0.85f * DRIVE_TOP_SPEED - fastest, 0);
    const float most = lesser(DRIVE_MAX_TURN, DRIVE_MAX_SIDEWAYS / fastest);
    return clip(turn, lesser(most, 2 * spare_speed / TRACK));
}

#endif
