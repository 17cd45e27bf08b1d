/* The force along each leg: springs that hold the height, and keep the body level or banked. */
#ifndef POISE_SUSPENSION_H
#define POISE_SUSPENSION_H

#include "poise_height.h"
#include "poise_motors.h"
#include "poise_travel.h"

typedef struct {
    float forces[2];
    Spring springs[2]; /* That the forces came from. */
    float bank;        /* The roll that is asked for. */
    float extra;       /* What each leg carries beyond the model's weight. */
    float twist;       /* A lasting torque about the forward axis. */
} Suspension;

/* Find the forces, given the references and the speed of the robot as a whole. */
void poise_suspension_update(Suspension *suspension, const Estimator *estimator,
                             const Height *height, const Travel *travel, float speed, float dt);

#endif
