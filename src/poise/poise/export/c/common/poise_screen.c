#include "poise_screen.h"

/* No comparison with a NaN holds, so this refuses those too. */
static bool is_possible(const PoiseSensors *reading)
{
    return norm(reading->position, POISE_JOINTS) < INPUTS_LARGEST &&
           norm(reading->velocity, POISE_JOINTS) <= SCREEN_MOST_JOINT_SPEED &&
           norm(reading->angular_velocity, 3) <= SCREEN_MOST_GYRO &&
           norm(reading->linear_acceleration, 3) * PERIOD <= SCREEN_MOST_IMPACT;
}

static bool set_aside(Screen *screen, PoiseMode state)
{
    const float longest = greater(SCREEN_LONGEST_BLINDNESS, 1.5f * PERIOD);
    screen->skipped_for = later(screen->skipped_for, PERIOD);
    screen->blind_for = lesser(screen->blind_for + PERIOD, longest + PERIOD);
    if (screen->blind_for > longest || state == POISE_ARMING) screen->fault = POISE_BAD_READING;
    return false;
}

/* Return the seconds between two stamps, across a wrap of the clock too. */
static float stamped_interval(uint32_t now, uint32_t before)
{
    const uint32_t ahead = now - before, back = before - now;
    return ahead <= back ? (float)ahead / 1e6f : -(float)back / 1e6f;
}

/* Return the time that has really passed, or zero to wait for the next reading. */
static float interval(Screen *screen, const PoiseSensors *reading, PoiseMode state)
{
    const PoiseSensors *last = &screen->last;
    const float dt = stamped_interval(reading->time_us, last->time_us);
    const float usual = PERIOD + screen->skipped_for;
    if (dt <= 0.01f * PERIOD) return lesser(usual, SCREEN_LONGEST_GAP);
    if (dt <= SCREEN_LONGEST_GAP) return dt;
    if (state != POISE_ARMED) return PERIOD;
    if (screen->skipped_for == 0) { /* It may be one wild stamp. */
        set_aside(screen, state);
        return 0;
    }
    const float moved = apart(reading->position, last->position, POISE_JOINTS) -
                        norm(last->velocity, POISE_JOINTS) * usual;
    const float turned = apart(reading->angular_velocity, last->angular_velocity, 3);
    const float tipped =
        apart(reading->linear_acceleration, last->linear_acceleration, 3) / GRAVITY;
    if (!(moved < SCREEN_POSITION_JUMP && turned < 1 && tipped < 0.5f)) screen->fault = POISE_GAP;
    return usual;
}

/* Say whether something has jumped, and give its value. A real knock shakes IMU and encoders. */
static bool is_wild(const PoiseSensors *reading, const PoiseSensors *last, float dt, float value[3])
{
    const float *gyro = reading->angular_velocity, *force = reading->linear_acceleration;
    const float turned = apart(gyro, last->angular_velocity, 3);
    const float knocked = apart(force, last->linear_acceleration, 3);
    const float shaken = apart(reading->velocity, last->velocity, POISE_JOINTS);
    if (turned > SCREEN_GYRO_JUMP + SCREEN_ANGULAR_ACCELERATION * dt && shaken < 0.5f * turned) {
        memcpy(value, gyro, 3 * sizeof *value);
        return true;
    }
    if (norm(force, 3) > SCREEN_KNOCK && knocked > SCREEN_KNOCK && shaken < 2 * knocked * dt) {
        memcpy(value, force, 3 * sizeof *value);
        return true;
    }
    for (int i = 0; i < POISE_JOINTS; i++) {
        const float position = reading->position[i], velocity = reading->velocity[i];
        const float change = fabsf(velocity - last->velocity[i]);
        const float missed = position - last->position[i] - velocity * dt;
        const float slack = SCREEN_POSITION_JUMP + (change + 0.1f * fabsf(velocity) + 20 * dt) * dt;
        value[0] = position;
        if (fabsf(wrapped(missed)) > slack + rounding(position)) return true;
        /* A real change of speed moves the position too, and turns the body. */
        const bool alone = fabsf(missed) > 0.8f * change * dt && turned < 0.02f * change;
        value[0] = velocity;
        if (alone && change > SCREEN_VELOCITY_JUMP + 100 * dt) return true;
    }
    return false;
}

static void normalise_orientation(PoiseSensors *reading)
{
    const float size = norm(reading->orientation, 4);
    if (size > 0.9f && size < 1.1f) {
        for (int i = 0; i < 4; i++) reading->orientation[i] /= size;
    } else {
        drop_orientation(reading);
    }
}

static bool orientation_jumped(const PoiseSensors *reading, const PoiseSensors *last, float dt)
{
    const float *now = reading->orientation, *before = last->orientation;
    const float opposite[4] = {-before[0], -before[1], -before[2], -before[3]};
    const float most = SCREEN_ORIENTATION_JUMP + norm(reading->angular_velocity, 3) * dt;
    return has_orientation(last) && apart(now, before, 4) > most && apart(now, opposite, 4) > most;
}

bool poise_screen_admit(Screen *screen, const PoiseSensors *sensors, PoiseMode state, bool lively)
{
    PoiseSensors reading = *sensors;
    float dt = PERIOD, value[3] = {0, 0, 0};
    screen->fault = POISE_NO_FAULT;
    if (!is_possible(&reading)) return set_aside(screen, state);
    normalise_orientation(&reading);
    if (screen->comparing) {
        dt = interval(screen, &reading, state);
        if (dt == 0) return false;
        if (is_wild(&reading, &screen->last, dt, value) &&
            (!screen->suspicious || (lively && same(value, screen->suspect, 3)))) {
            screen->suspicious = true;
            memcpy(screen->suspect, value, sizeof value);
            const bool armed = state == POISE_ARMED && !screen->fault;
            if (armed || screen->skipped_for == 0) return set_aside(screen, state);
        }
        if (orientation_jumped(&reading, &screen->last, dt)) drop_orientation(&reading);
    }
    screen->last = reading;
    screen->dt = dt;
    screen->comparing = true;
    screen->suspicious = false;
    screen->skipped_for = 0;
    screen->blind_for = greater(screen->blind_for - 2 * PERIOD, 0);
    return true;
}
