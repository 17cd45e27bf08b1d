#include "poise_estimator.h"

typedef struct {
    float speed, sideways, turn;
} Odometry;

void poise_estimator_reset(Estimator *estimator)
{
    memset(estimator, 0, sizeof *estimator);
    estimator->state.pitch = STANCE_PITCH;
    estimator->doubted_for = ODOMETRY_UNSETTLED;
    for (int i = LEFT; i <= RIGHT; i++) {
        Side *side = &estimator->sides[i];
        *side = (Side){.wheel = &wheels[i], .grip = 1, .standing = true, .count = INFINITY};
        poise_leg_reset(&side->leg, i);
    }
}

/* Read the encoders, given how far the gyro says the body has just pitched. */
static void measure(const Estimator *estimator, Side *side, const PoiseSensors *reading,
                    float tipped, float dt)
{
    const Inertial *state = &estimator->state;
    const Wheel *wheel = side->wheel;
    Leg *leg = &side->leg;
    const float length = leg->length, angle = leg->angle, carrier_angle = leg->carrier_angle;
    const float position = reading->position[wheel->joint],
                moved = fabsf(position - side->position);
    poise_leg_follow(leg, reading);
    side->angle = leg->angle + state->pitch;
    side->rate = leg->angle_rate + state->pitch_rate;
    const float sine = sinf(side->angle);
    side->ahead = leg->length * sine;
    side->above = leg->length * cosf(side->angle);
    side->ahead_rate = leg->length_rate * sine + side->above * side->rate;
    const float velocity = reading->velocity[wheel->joint];
    float step = velocity * dt, turned = leg->carrier_rate * dt;
    side->swung = side->ahead_rate * dt;
    if (estimator->started) {
        if (moved > 0 && moved < side->count) {
            side->count = moved;
            side->tolerance = lesser(moved, 0.2f) * wheel->radius / ODOMETRY_SLIP_TIME;
        }
        step = step_velocity(position, velocity, side->velocity) * dt;
        step = wheel_step(position, side->position, step, ODOMETRY_LARGEST_COUNT);
        turned = leg->carrier_angle - carrier_angle;
        /* By the gyro alone: a correction of the tilt is no motion, and would feed on itself. */
        side->swung = side->ahead - length * sinf(angle + state->pitch - tipped);
    }
    side->position = position;
    side->velocity = velocity;
    side->rolled = (wheel->sign * step + turned + tipped) * wheel->radius;
}

/* Take in a step's slip, and return from 0 to 1 how far to believe the wheel. */
static float trust(Side *side, float slip, float slack, float dt)
{
    side->slip += (slip - side->slip) * dt / (ODOMETRY_SLIP_TIME + dt);
    return side->grip / (1 + square(square(side->slip / (slack + side->tolerance))));
}

/* Return odometry with what is slip taken out, given each side's own forward speed. */
static Odometry believed(Estimator *estimator, const float speeds[2], Odometry read, float dt)
{
    const Inertial *state = &estimator->state;
    const float expected =
        state->speed + (state->acceleration[0] + read.turn * state->sideways) * dt / 2;
    const float doubt = square(square(estimator->doubted_for / ODOMETRY_PATIENCE));
    const float slack = ODOMETRY_SLIP * (1 + doubt);
    const float left = trust(&estimator->sides[LEFT], speeds[LEFT] - expected, slack, dt);
    const float right = trust(&estimator->sides[RIGHT], speeds[RIGHT] - expected, slack, dt);
    estimator->flown_for = is_standing(estimator) ? 0 : later(estimator->flown_for, dt);
    if (estimator->flown_for > ODOMETRY_LONGEST_FLIGHT) {
        return (Odometry){0.8f * expected, 0.8f * state->sideways, read.turn};
    }
    const bool doubted = is_standing(estimator) && greater(left, right) < 0.7f;
    estimator->doubted_for = greater(later(estimator->doubted_for, doubted ? dt : -2 * dt), 0);
    const float error = left * (speeds[LEFT] - expected) + right * (speeds[RIGHT] - expected);
    return (Odometry){
        expected + error / greater(left + right, 1),
        state->sideways + left * right * (read.sideways - state->sideways),
        read.turn + left * right * (speeds[RIGHT] - speeds[LEFT]) / TRACK,
    };
}

void poise_estimator_update(Estimator *estimator, const PoiseSensors *reading, float dt,
                            bool balancing)
{
    Inertial *state = &estimator->state;
    Side *left = &estimator->sides[LEFT], *right = &estimator->sides[RIGHT];
    const float before[3] = {state->roll_rate, state->pitch_rate, state->turn};
    poise_inertial_rotate(state, reading, dt, balancing);
    const float roll_rate = (before[0] + state->roll_rate) / 2,
                turn = (before[2] + state->turn) / 2;
    const float tipped = (before[1] + state->pitch_rate) / 2 * dt;
    measure(estimator, left, reading, tipped, dt);
    measure(estimator, right, reading, tipped, dt);
    estimator->length = (left->leg.length + right->leg.length) / 2;
    estimator->stretching = (left->leg.length_rate + right->leg.length_rate) / 2;
    const float sine = sinf(state->roll), cosine = cosf(state->roll);
    const float height = (left->above + right->above) / 2 + WHEEL_RADIUS;
    const float sideways = turn * (left->ahead + right->ahead) / 2 - estimator->stretching * sine -
                           roll_rate * cosine * height;
    /* In a banked turn the hips take a shorter way than the axle, and one wheel than the other. */
    const float inside = turn * sine * height, half_turn = turn * TRACK / 2 / greater(cosine, 0.5f);
    const float speeds[2] = {
        (left->rolled + left->swung) / dt + inside + half_turn,
        (right->rolled + right->swung) / dt + inside - half_turn,
    };
    Odometry odometry = {(speeds[LEFT] + speeds[RIGHT]) / 2, sideways, turn};
    if (!balancing) estimator->doubted_for = ODOMETRY_UNSETTLED;
    if (estimator->started) odometry = believed(estimator, speeds, odometry, dt);
    estimator->started = true;
    const float ripple = lesser(left->count, right->count) * WHEEL_RADIUS / 2;
    state->bandwidth =
        between(ODOMETRY_RIPPLE * EULER / ripple, ODOMETRY_SLOWEST, ODOMETRY_FASTEST);
    poise_inertial_translate(state, odometry.speed, odometry.sideways, odometry.turn, dt);

    estimator->speed = state->speed - inside - (left->ahead_rate + right->ahead_rate) / 2;
    estimator->travelled = state->travelled - inside * dt - (left->swung + right->swung) / 2;
    for (int i = LEFT; i <= RIGHT; i++) {
        Side *side = &estimator->sides[i];
        const float along = state->speed - inside - side->ahead_rate - side_sign(i) * half_turn;
        side->spin = along / side->wheel->radius - side->leg.carrier_rate - state->pitch_rate;
    }
}

void poise_estimator_weigh(Side *side, const Inertial *state, float force, float dt)
{
    const float cosine = cosf(side->angle);
    const float rising = lesser(state->acceleration[2], 5 * GRAVITY); /* An impact is no use. */
    const float stretched = (side->leg.length_rate - side->length_rate) / dt;
    /* A bent knee's mass moves across the leg as it stretches, so a sideways jolt loads it too. */
    const float across = state->speed - side->ahead_rate / 2, jolt = (across - side->across) / dt;
    const float along = force + LEGS_HANGING_MASS * rising * cosine -
                        LEGS_UNSPRUNG_MASS * stretched - side->leg.sway * jolt;
    const float support = along / greater(cosine, 0.7f);
    side->length_rate = side->leg.length_rate;
    side->across = across;
    side->support += (support - side->support) * dt / (ODOMETRY_SUPPORT_TIME + dt);
    side->light_for =
        side->support < ODOMETRY_LIFTED * LEGS_WEIGHT ? later(side->light_for, dt) : 0;
    if (side->light_for >= ODOMETRY_LIFT_TIME) {
        side->standing = false;
    } else if (side->support > ODOMETRY_LANDED * LEGS_WEIGHT) {
        side->standing = true;
    }
    side->grip = side->standing ? between(2 * side->support / LEGS_WEIGHT, 0, 1) : 0;
}

void poise_estimator_stand(Side *side, const Inertial *state, float weight)
{
    side->standing = true;
    side->grip = 1;
    side->support = weight;
    side->light_for = 0;
    side->length_rate = side->leg.length_rate;
    side->across = state->speed - side->ahead_rate / 2;
}
