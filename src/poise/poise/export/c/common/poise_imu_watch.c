#include "poise_imu_watch.h"

/* Take the next value, and say whether it differs from the last. */
static bool changed(Channel *channel, const float value[3], float dt)
{
    if (same(value, channel->value, 3)) {
        channel->same_for = later(channel->same_for, dt);
        return false;
    }
    memcpy(channel->before, channel->value, sizeof channel->value);
    memcpy(channel->value, value, sizeof channel->value);
    if (channel->changes <= IMU_LIVELY) channel->changes++;
    channel->same_for = 0;
    return true;
}

/* Say whether it used to vary, and its last change was greater than least. */
static bool stopped_short(const Channel *channel, float least)
{
    return channel->changes > IMU_LIVELY && apart(channel->value, channel->before, 3) > least;
}

static void check_orientation(ImuWatch *watch, PoiseSensors *reading, float dt)
{
    if (!same(reading->orientation, watch->orientation, 4)) {
        memcpy(watch->orientation, reading->orientation, sizeof watch->orientation);
        watch->missed_turn = 0;
    } else if (watch->gyro.same_for == 0) {
        watch->missed_turn = later(watch->missed_turn, norm(reading->angular_velocity, 3) * dt);
    }
    if (watch->missed_turn > IMU_MISSED_TURN) drop_orientation(reading);
}

static bool is_frozen(const ImuWatch *watch, const PoiseSensors *reading, float weight)
{
    const float *gyro = reading->angular_velocity;
    const bool force_stuck = watch->force.same_for > IMU_LONGEST_REPEAT;
    if (watch->gyro.same_for <= IMU_LONGEST_REPEAT) {
        return force_stuck && stopped_short(&watch->force, IMU_NUMERICAL) &&
               apart(gyro, watch->gyro_at_force, 3) > 1e-3f;
    }
    /* A joint can't change speed without shaking the body, unless that is clamped. */
    const bool turning = gyro[0] != 0 || gyro[1] != 0 || gyro[2] != 0;
    if (force_stuck && !turning && weight > 0.8f && weight < 1.2f) return false;
    const float shaken = apart(reading->velocity, watch->joints_at_gyro, POISE_JOINTS);
    /* Some gyros show exactly zero at rest. */
    if (stopped_short(&watch->gyro, turning || weight == 0 ? IMU_NUMERICAL : IMU_AT_REST)) {
        return shaken > 0.1f || force_stuck;
    }
    return shaken > 2;
}

PoiseFault poise_imu_watch_check(ImuWatch *watch, PoiseSensors *reading, float dt)
{
    dt = lesser(dt, lesser(2 * PERIOD, 0.05f)); /* A gap is no proof of sameness. */
    if (changed(&watch->gyro, reading->angular_velocity, dt)) {
        memcpy(watch->joints_at_gyro, reading->velocity, sizeof watch->joints_at_gyro);
    }
    if (changed(&watch->force, reading->linear_acceleration, dt)) {
        memcpy(watch->gyro_at_force, reading->angular_velocity, sizeof watch->gyro_at_force);
    }
    if (has_orientation(reading)) check_orientation(watch, reading, dt);
    const float weight = norm(reading->linear_acceleration, 3) / GRAVITY;
    if (is_frozen(watch, reading, weight)) return POISE_FROZEN_IMU;
    watch->overweight +=
        (lesser(weight, 10) - 1 - watch->overweight) * dt / (IMU_WEIGHING_TIME + dt);
    const float mean = 1 + watch->overweight;
    const bool usual = (mean > 0.5f && mean < 4) || (weight == 0 && has_orientation(reading));
    watch->odd_for = usual ? 0 : later(watch->odd_for, dt);
    return watch->odd_for > IMU_LONGEST_FLIGHT ? POISE_BAD_READING : POISE_NO_FAULT;
}

bool poise_imu_watch_lively(const ImuWatch *watch) { return watch->gyro.changes > IMU_LIVELY; }
