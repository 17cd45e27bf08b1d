/* A balance car's state, from its wheel encoders and its IMU. It follows the middle of the axle.
 *
 * Odometry uses the encoders' positions, since a coarse encoder's velocity is mostly spikes.
 */
#ifndef POISE_CAR_ESTIMATOR_H
#define POISE_CAR_ESTIMATOR_H

#include "poise_inertial.h"

typedef struct {
    Inertial state;
    float wheel_rates[2]; /* Positive forward, and smoothed if the encoders are coarse. */
    float positions[2], velocities[2];
    float count; /* The smallest step that an encoder has made. */
    bool started;
} CarEstimator;

void poise_car_estimator_reset(CarEstimator *estimator);

void poise_car_estimator_update(CarEstimator *estimator, const PoiseSensors *reading, float dt,
                                bool balancing);

#endif
