/* What a balance car's model leaves out: a shifted load, a slope, a crooked IMU, friction.
 *
 * This finds the pitch and the torques at which the car really stands still. Unlike an integrator
 * it can't wind up, since it compares the torque that was sent with the motion that followed.
 */
#ifndef POISE_CAR_DISTURBANCE_H
#define POISE_CAR_DISTURBANCE_H

#include "poise_inertial.h"

/* Estimates x where momentum' = input - x, with no need to differentiate. */
typedef struct {
    float value, quick;
} Slow;

typedef struct {
    Slow pitch, drive, steer;
    float speed, pitch_rate, turn; /* At the last step. */
} CarDisturbance;

void poise_car_disturbance_start(CarDisturbance *found, const Inertial *state);

/* Compare the last dt of motion with the wheel torques that caused it. */
void poise_car_disturbance_update(CarDisturbance *found, const Inertial *state,
                                  const float torques[2], float dt);

#endif
