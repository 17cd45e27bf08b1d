/* The leg length that is asked for: the goal's, within its limits, or that of a jump. */
#ifndef POISE_HEIGHT_H
#define POISE_HEIGHT_H

#include "poise_estimator.h"

typedef enum { NO_JUMP, CROUCH, THRUST, TUCK } Phase;

typedef struct {
    float length, rate, acceleration; /* Of the mean of both legs. */
    Phase phase;
    float time;      /* In that phase. */
    float clearance; /* Of the jump that is being made. */
    bool may_jump;   /* Whether the last goal asked for none. */
} Height;

/* Move on. A jump waits in its crouch until the robot is steady on both wheels. */
void poise_height_advance(Height *height, const PoiseGoal *goal, const Estimator *estimator,
                          bool steady, float dt);

#endif
