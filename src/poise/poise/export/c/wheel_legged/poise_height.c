#include "poise_height.h"

static void begin(Height *height, Phase phase)
{
    height->phase = phase;
    height->time = 0;
}

/* Move as fast as the limits of rate and acceleration allow. */
static void move(Height *height, float target, float most_rate, float most_acceleration, float dt)
{
    const float gap = target - height->length, braking = 0.8f * most_acceleration;
    const float quick = lesser(most_acceleration / most_rate * 6, 0.3f / dt);
    const float stopping =
        sqrtf(2 * braking * fabsf(gap) + square(braking / quick)) - braking / quick;
    const float wanted = copysignf(lesser(stopping, most_rate), gap);
    height->acceleration = clip((wanted - height->rate) / dt, most_acceleration);
    height->rate += height->acceleration * dt;
    height->length += height->rate * dt;
}

/* Return the upward speed of the centre of mass at take-off. */
static float flight_speed(const Height *height)
{
    const float tuck = 0.4f * JUMP_SPRUNG_SHARE * (JUMP_TAKE_OFF - LEGS_MIN_HEIGHT);
    const float rise =
        greater(TUNING_BALLISTIC_SHARE * height->clearance, height->clearance - tuck);
    return sqrtf(2 * GRAVITY * rise);
}

/* Ask for the even acceleration that reaches the take-off speed as the stroke ends. */
static void thrust(Height *height, float length, float rate)
{
    const float speed = flight_speed(height) / JUMP_SPRUNG_SHARE, room = JUMP_TAKE_OFF - length;
    height->length = length;
    height->rate = rate;
    if (room <= rate * HEIGHT_LOOK_AHEAD || rate >= speed || height->time > HEIGHT_LONGEST_THRUST) {
        begin(height, TUCK);
        height->acceleration = 0;
    } else {
        height->acceleration =
            lesser((square(speed) - rate * fabsf(rate)) / (2 * room), 6 * GRAVITY);
    }
}

/* Draw the legs in until the top of the flight, and stretch them on the way down. */
static void tuck(Height *height, float landing, float dt)
{
    const float speed = flight_speed(height), climb = speed / GRAVITY;
    const float depth =
        (1.2f * height->clearance - square(speed) / (2 * GRAVITY)) / JUMP_SPRUNG_SHARE;
    const float tucked = greater(JUMP_TAKE_OFF - depth, LEGS_MIN_HEIGHT);
    move(height, height->time < climb ? tucked : landing, speed, 6 * GRAVITY, dt);
    if (height->time > 1.6f * climb) {
        begin(height, NO_JUMP);
        height->rate = clip(height->rate, LEGS_MAX_RATE);
    }
}

void poise_height_advance(Height *height, const PoiseGoal *goal, const Estimator *estimator,
                          bool steady, float dt)
{
    const float wanted = goal->height == 0 ? LEGS_HEIGHT : goal->height;
    const float target = between(wanted, LEGS_MIN_HEIGHT, LEGS_MAX_HEIGHT);
    const bool possible = goal->jump > 0 && goal->jump <= JUMP_HIGHEST;
    if (possible && height->may_jump && height->phase == NO_JUMP) {
        begin(height, CROUCH);
        height->clearance = goal->jump;
    }
    height->may_jump = goal->jump <= 0;
    height->time = later(height->time, dt);
    switch (height->phase) {
    case NO_JUMP:
        move(height, target, LEGS_MAX_RATE, LEGS_MAX_ACCELERATION, dt);
        break;
    case CROUCH:
        move(height, LEGS_MIN_HEIGHT, LEGS_MAX_RATE, LEGS_MAX_ACCELERATION, dt);
        if (!steady || height->length > LEGS_MIN_HEIGHT + 1e-3f) height->time = 0;
        if (height->time > HEIGHT_SETTLE_TIME) begin(height, THRUST);
        break;
    case THRUST:
        thrust(height, estimator->length, estimator->stretching);
        break;
    case TUCK:
        tuck(height, greater(target, LEGS_HEIGHT), dt);
        break;
    }
}
