#include "poise_car_estimator.h"

#include "poise_wheels.h"

void poise_car_estimator_reset(CarEstimator *estimator)
{
    *estimator = (CarEstimator){.state = {.pitch = DRIVE_TRIM}, .count = INFINITY};
}

void poise_car_estimator_update(CarEstimator *estimator, const PoiseSensors *reading, float dt,
                                bool balancing)
{
    Inertial *state = &estimator->state;
    const bool started = estimator->started;
    const float before = state->pitch_rate;
    poise_inertial_rotate(state, reading, dt, balancing);
    const float pitch_rate = started ? (before + state->pitch_rate) / 2 : state->pitch_rate;
    const float ripple = estimator->count * WHEEL_RADIUS / 2;
    const float smooth = ripple < INFINITY ? ODOMETRY_RIPPLE * EULER / ripple : ODOMETRY_FASTEST;
    float speeds[2];
    for (int side = LEFT; side <= RIGHT; side++) {
        const Wheel *wheel = &wheels[side];
        const float position = reading->position[wheel->joint], was = estimator->positions[side];
        const float velocity = reading->velocity[wheel->joint];
        float step = velocity * dt;
        if (started) {
            step = wheel_step(position, was, step, ODOMETRY_LARGEST_COUNT);
            if (position != was) estimator->count = lesser(estimator->count, fabsf(position - was));
        }
        const float news = wheel->sign * velocity - estimator->wheel_rates[side];
        estimator->wheel_rates[side] += news * (started ? lesser(4 * smooth * dt, 1) : 1);
        estimator->positions[side] = position;
        speeds[side] = (wheel->sign * step / dt + pitch_rate) * wheel->radius;
    }
    estimator->started = true;
    /* Turning tyres scrub, and then slip by an amount that follows the torque. */
    const float fastest = ODOMETRY_FASTEST / (1 + fabsf(state->turn));
    state->bandwidth = greater(lesser(smooth, fastest), ODOMETRY_SLOWEST);
    poise_inertial_translate(state, (speeds[LEFT] + speeds[RIGHT]) / 2, 0,
                             (speeds[RIGHT] - speeds[LEFT]) / TRACK, dt);
}
