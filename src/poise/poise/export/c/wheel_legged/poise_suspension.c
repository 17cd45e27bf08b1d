#include "poise_suspension.h"

/* One leg's part in holding the body. */
typedef struct {
    float length, rate;
    float roll_force;
} Target;

/* Take up a lasting error of height, and one of roll as a torque. */
static void learn(Suspension *suspension, float low, float twist, float dt)
{
    const float most = 0.3f * LEGS_WEIGHT; /* So a landing does not wind it up. */
    const float stiffness = greater(suspension->springs[LEFT].stiffness, LEGS_STIFFNESS);
    suspension->extra += SUSPENSION_LEARNING * clip(stiffness * low, most) * dt;
    suspension->extra = between(suspension->extra, -0.4f * LEGS_WEIGHT, LEGS_WEIGHT);
    /* Banked, the tyres must scrub for the roll to change, and learning would only hunt. */
    const float learning =
        SUSPENSION_LEARNING / 3 / (1 + square(suspension->bank / SUSPENSION_BANKED));
    suspension->twist += learning * clip(twist, most * TRACK) * dt;
    suspension->twist = clip(suspension->twist, 0.5f * LEGS_WEIGHT * TRACK);
}

static void spring_leg(Suspension *suspension, const Estimator *estimator, const Height *height,
                       int i, Target target)
{
    const Side *side = &estimator->sides[i];
    const bool on_ground = side->standing && height->phase != TUCK;
    const Spring spring = poise_motors_spring(&side->leg, on_ground);
    const float weight = LEGS_WEIGHT + suspension->extra;
    float push = spring.stiffness * (target.length - side->leg.length);
    if (on_ground) {
        const float mass = LEGS_SPRUNG_MASS + suspension->extra / GRAVITY;
        push += target.roll_force + (weight + mass * height->acceleration) * cosf(side->angle);
        if (height->phase != THRUST) {
            const float room = (LEGS_STOP - estimator->length) / (LEGS_STOP - LEGS_MAX_HEIGHT);
            push = lesser(push, greater(1.5f * weight * room, -0.3f * weight));
        }
    } else if (height->phase == TUCK) {
        /* In flight the leg has no weight to hold up. */
        push += LEGS_UNSPRUNG_MASS * height->acceleration + LEGS_HANGING_MASS * GRAVITY;
    } else {
        /* Reach for the ground, as far as the spring would with no weight on it. */
        const float reach = lesser(target.length + LEGS_WEIGHT / LEGS_STIFFNESS, LEGS_MAX_HEIGHT);
        push = lesser(spring.stiffness * (reach - side->leg.length), 2 * weight);
    }
    suspension->springs[i] = spring;
    suspension->forces[i] = push + spring.damping * (target.rate - side->leg.length_rate);
}

void poise_suspension_update(Suspension *suspension, const Estimator *estimator,
                             const Height *height, const Travel *travel, float speed, float dt)
{
    const Inertial *state = &estimator->state;
    const Side *left = &estimator->sides[LEFT], *right = &estimator->sides[RIGHT];
    const float turn = travel->turn;
    /* Banking takes the centre of mass inwards, where it circles more slowly. */
    const float steepness = turn * travel->speed / (GRAVITY + square(turn) * LEGS_COM_HEIGHT);
    const float bank = clip(-atanf(steepness), LEGS_MOST_BANK);
    const float bank_rate = (bank - suspension->bank) / (SUSPENSION_BANK_TIME + dt);
    suspension->bank += bank_rate * dt;
    /* The difference of the lengths that gives that roll on the ground as it lies now. */
    const float split = left->leg.length - right->leg.length;
    const float level = split + TRACK * (suspension->bank - state->roll);
    const float wanted =
        is_standing(estimator) ? clip(level, LEGS_MAX_HEIGHT - LEGS_MIN_HEIGHT) : 0;
    float mean = height->length, twist = LEGS_ROLL_STIFFNESS * (wanted - split) / TRACK;
    if (height->phase < THRUST) {
        const float room = fabsf(wanted) / 2;
        mean = between(mean, lesser(LEGS_MIN_HEIGHT, mean) + room,
                       greater(LEGS_MAX_HEIGHT, mean) - room);
        if (left->standing && right->standing) {
            const float total = twist + LEGS_STIFFNESS * (wanted - split) * TRACK / 2;
            learn(suspension, mean - estimator->length, total, dt);
        }
    }
    /* What the bank leaves of the turn's pull, the outer leg takes. */
    const float sideways = turn * (speed + turn * LEGS_COM_HEIGHT * sinf(state->roll));
    twist -= 2 * LEGS_WEIGHT * LEGS_COM_HEIGHT * (sideways / GRAVITY + tanf(suspension->bank));
    const float parting = (left->leg.length_rate - right->leg.length_rate) / TRACK;
    const float rolling = LEGS_ROLL_DAMPING > 0 ? state->roll_rate : parting;
    twist += suspension->twist + LEGS_ROLL_DAMPING * (bank_rate - rolling);
    for (int i = LEFT; i <= RIGHT; i++) {
        const float sign = side_sign(i);
        const Target target = {mean + sign * wanted / 2,
                               height->rate + sign * bank_rate * TRACK / 2, sign * twist / TRACK};
        spring_leg(suspension, estimator, height, i, target);
    }
}
