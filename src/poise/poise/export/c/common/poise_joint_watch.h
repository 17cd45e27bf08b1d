/* Noticing an encoder that has stopped, and a leg that its own motor holds against a stop. */
#ifndef POISE_JOINT_WATCH_H
#define POISE_JOINT_WATCH_H

#include "poise_math.h"

#define NO_JOINT (-1)

typedef struct {
    PoiseFault fault;
    int joint; /* Damping it could drive it. */
} Trouble;

/* From one check to the next, which is JOINTS_PERIOD or a little more. */
typedef struct {
    const PoiseSensors *reading, *last;
    const float *efforts; /* The last that were commanded. */
    float dt;
    bool proven; /* Whether the robot has balanced before. */
} Interval;

typedef struct {
    float counts[POISE_JOINTS]; /* The smallest step that each encoder's position has made. */
    float steps[POISE_JOINTS];  /* Likewise of its velocity. */
    float pinned[POISE_JOINTS];
    int stuck[POISE_JOINTS];
    bool dropped[POISE_JOINTS];
} JointWatch;

/* Signs don't change by themselves, so in a robot that has balanced this is a runaway. */
static inline Trouble against_its_torque(const Interval *interval, int joint)
{
    return (Trouble){interval->proven ? POISE_RUNAWAY : POISE_REVERSED, joint};
}

void poise_joint_watch_reset(JointWatch *watch);

/* Forget all suspicion. */
void poise_joint_watch_start(JointWatch *watch);

Trouble poise_joint_watch_check(JointWatch *watch, const Interval *interval);

#endif
