#include "poise_car_estimator.h"

#include "poise_wheels.h"

void poise_car_estimator_reset(CarEstimator *estimator)
{
    *estimator = (CarEstimator){.state = {.pitch = DRIVE_TRIM}, .count = INFINITY};
}

/* The wheels' mean speed or, if the gyro shows that one spins, what the likelier one implies. */
static float gripping_speed(const CarEstimator *estimator, float left, float right, float dt)
{
    const float mean = (left + right) / 2, apart = estimator->state.turn * TRACK;
    const float usual =
        ODOMETRY_CREEP + ODOMETRY_SCRUB * fabsf(apart) + estimator->count * WHEEL_RADIUS / dt;
    const float doubt = fabsf(right - left - apart) / 2 - usual;
    return doubt > 0 ? lesser(greater(estimator->state.speed, mean - doubt), mean + doubt) : mean;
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
            step = step_velocity(position, velocity, estimator->velocities[side]) * dt;
            step = wheel_step(position, was, step, ODOMETRY_LARGEST_COUNT);
            if (position != was) estimator->count = lesser(estimator->count, fabsf(position - was));
        }
        const float news = wheel->sign * velocity - estimator->wheel_rates[side];
        estimator->wheel_rates[side] += news * (started ? lesser(4 * smooth * dt, 1) : 1);
        estimator->positions[side] = position;
        estimator->velocities[side] = velocity;
        speeds[side] = (wheel->sign * step / dt + pitch_rate) * wheel->radius;
    }
    estimator->started = true;
    /* Turning tyres scrub, and then slip by an amount that follows the torque. */
    const float fastest = ODOMETRY_FASTEST / (1 + fabsf(state->turn));
    state->bandwidth = greater(lesser(smooth, fastest), ODOMETRY_SLOWEST);
    const float speed = gripping_speed(estimator, speeds[LEFT], speeds[RIGHT], dt);
    poise_inertial_translate(state, speed, 0, (speeds[RIGHT] - speeds[LEFT]) / TRACK, dt);
}
