#include "poise_limits.h"

typedef struct {
    float limit;     /* Of the motor's command. */
    float most;      /* What the motor really gives. */
    float top_speed; /* Beyond this it is driven no faster. */
    float dead_zone;
    float scale; /* Real torque over commanded. */
    float lower, upper;
    float damping; /* While not armed. */
} Motor;

static const Motor motors[POISE_JOINTS] = MOTORS;

static float sum_of_terms(const PoiseCommand *command, int i, float position, float velocity)
{
    return command->effort[i] + command->kp[i] * (command->position[i] - position) +
           command->kd[i] * (command->velocity[i] - velocity);
}

/* Make a joint's sum this total: by its effort if that can be, else by its gains too. */
static void change(Limits *limits, int i, float total)
{
    PoiseCommand *command = &limits->command;
    const float feedback = limits->efforts[i] - command->effort[i];
    command->effort[i] = clip(total - feedback, motors[i].most);
    if (fabsf(total - feedback) > motors[i].most) {
        const float share = (total - command->effort[i]) / feedback;
        command->kp[i] *= share;
        command->kd[i] *= share;
    }
    limits->efforts[i] = total;
}

bool poise_limits_apply(Limits *limits, const PoiseSensors *reading)
{
    PoiseCommand *command = &limits->command;
    for (int i = 0; i < POISE_JOINTS; i++) {
        const Motor *motor = &motors[i];
        const float velocity = reading->velocity[i];
        const float total = sum_of_terms(command, i, reading->position[i], velocity);
        if (!isfinite(total)) return false;
        limits->efforts[i] = total;
        if (fabsf(total) > motor->most || fabsf(command->effort[i]) > motor->most) {
            change(limits, i, clip(total, motor->most));
        }
        /* Twice in a row, since a coarse encoder's velocity has spikes. */
        const bool too_fast = fabsf(velocity) > motor->top_speed;
        if (too_fast && limits->too_fast[i] && limits->efforts[i] * velocity > 0) {
            change(limits, i, 0);
        }
        limits->too_fast[i] = too_fast;
        if (command->kd[i] == 0) { /* The motor may take only a speed. */
            command->velocity[i] = clip(command->velocity[i], motor->top_speed);
        }
        command->effort[i] /= motor->scale;
        command->kp[i] /= motor->scale;
        command->kd[i] /= motor->scale;
        command->effort[i] += clip(limits->efforts[i] / LIMITS_DEAD_ZONE_RAMP, motor->dead_zone);
    }
    return true;
}

void poise_limits_drop_wild_gains(const PoiseSensors *set_aside, const PoiseSensors *last,
                                  PoiseCommand *command)
{
    for (int i = 0; i < POISE_JOINTS; i++) {
        const float position = last->position[i], velocity = last->velocity[i];
        const bool placed =
            command->kp[i] == 0 || fabsf(set_aside->position[i] - position) <= SCREEN_POSITION_JUMP;
        if (placed && fabsf(set_aside->velocity[i] - velocity) <= SCREEN_VELOCITY_JUMP) continue;
        command->effort[i] = poise_torque(command, i, position, velocity);
        command->kp[i] = command->kd[i] = 0;
    }
}

/* No driver makes a torque of NaN, and its own loop may still have the true velocity. */
static float finite_or_zero(float velocity) { return isfinite(velocity) ? velocity : 0; }

void poise_limits_watch_velocities(Limits *limits, const float *now, const float *before,
                                   bool believed, bool faulted)
{
    /* Other encoders may have stopped with the sensor that was at fault. */
    const float passed = faulted && !limits->limp ? INFINITY : PERIOD;
    for (int i = 0; i < POISE_JOINTS; i++) {
        float *same_for = &limits->same_for[i];
        if (!limits->limp) *same_for = 0;
        const bool jumped = fabsf(finite_or_zero(now[i]) - before[i]) > SCREEN_VELOCITY_JUMP;
        if (jumped && (!believed || isinf(*same_for))) {
            *same_for = INFINITY;
        } else {
            const bool same = now[i] == before[i] && fabsf(now[i]) > FEEDBACK_HARMLESS;
            *same_for = same ? *same_for + passed : 0;
        }
    }
    limits->limp = true;
}

void poise_limits_limp(const Limits *limits, const PoiseSensors *reading, int undamped,
                       PoiseCommand *command)
{
    memset(command, 0, sizeof *command);
    for (int i = 0; i < POISE_JOINTS; i++) {
        if (i == undamped || limits->same_for[i] > IMU_LONGEST_REPEAT) continue;
        const Motor *motor = &motors[i];
        const float speed = fabsf(finite_or_zero(reading->velocity[i]));
        const float kd =
            motor->damping * speed > motor->most ? motor->most / speed : motor->damping;
        command->kd[i] = kd / motor->scale;
    }
}

bool poise_limits_plausible(const PoiseSensors *reading)
{
    for (int i = 0; i < POISE_JOINTS; i++) {
        const float position = reading->position[i];
        if (position < motors[i].lower - LIMITS_POSE_SLACK) return false;
        if (position > motors[i].upper + LIMITS_POSE_SLACK) return false;
    }
    return true;
}

float poise_torque(const PoiseCommand *command, int joint, float position, float velocity)
{
    if (joint < 0 || joint >= POISE_JOINTS) return 0;
    const float total = sum_of_terms(command, joint, position, velocity);
    return isfinite(total) ? clip(total, motors[joint].limit) : 0;
}
