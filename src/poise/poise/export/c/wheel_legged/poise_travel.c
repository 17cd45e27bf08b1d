#include "poise_travel.h"

#include "poise_wheels.h"

void poise_travel_start(Travel *travel, float speed)
{
    travel->bias = 0;
    travel->traction = 1;
    poise_travel_follow(travel, speed);
}

void poise_travel_follow(Travel *travel, float speed)
{
    *travel = (Travel){.speed = speed, .bias = travel->bias, .traction = travel->traction};
    travel->ramp = speed;
    travel->demand = travel->asked = travel->missed = travel->bias;
}

void poise_travel_advance(Travel *travel, const PoiseGoal *goal, float dt)
{
    const float speed = clip(goal->forward, DRIVE_MAX_SPEED);
    const float turn = limited_turn(goal->turn, speed, travel->speed);
    const float change = clip(speed - travel->ramp, travel->traction * DRIVE_MAX_ACCELERATION * dt);
    travel->ramp += change;
    /* Implicit steps, which lose none of the ramp however uneven they are. */
    const float easing = 2 * DRIVE_FREQUENCY * dt;
    const float following = TRAVEL_FOLLOWING * DRIVE_FREQUENCY * dt;
    travel->acceleration += (change / dt - travel->acceleration) * easing / (1 + easing);
    /* The speed waits for the lean, or the feedback would overshoot in catching up. */
    travel->leaning += (travel->acceleration - travel->leaning) * following / (1 + following);
    travel->speed += travel->leaning * dt;
    if (change == 0 && fabsf(travel->acceleration) + fabsf(travel->leaning) < 1e-5f) {
        /* Settled. What rounding left over would otherwise stay for ever. */
        travel->speed = travel->ramp;
        travel->acceleration = travel->leaning = 0;
    }
    travel->ahead -= travel->speed * dt;
    const float wanted =
        clip((turn - travel->turn) * lesser(15, 0.5f / dt), DRIVE_MAX_TURN_ACCELERATION);
    travel->turn_acceleration += (wanted - travel->turn_acceleration) * lesser(60 * dt, 1);
    travel->turn += travel->turn_acceleration * dt;
    travel->turned -= travel->turn * dt;
}

TravelErrors poise_travel_errors(Travel *travel, float speed, const float *figures)
{
    const float per_distance = greater(figures[FIGURE_PER_DISTANCE], 1e-9f);
    const float per_speed = greater(figures[FIGURE_PER_SPEED], 1e-9f);
    const float error = speed - travel->speed,
                fast = clip(error, TRAVEL_MOST_FOR_SPEED / per_speed);
    if (fast != error) {
        travel->speed += error - fast;
        travel->ramp += error - fast;
        travel->ahead = 0; /* After such a push, where it stood no longer matters. */
    }
    const float most = TRAVEL_MOST_FOR_PLACE / per_distance;
    travel->ahead = clip(travel->ahead, 2 * most);
    travel->turned = clip(travel->turned, TRAVEL_MOST_YAW_ERROR);
    const float ahead = clip(travel->ahead, most),
                feedback = -per_distance * ahead - per_speed * fast;
    const float braking = travel->traction * figures[FIGURE_MOST_BRAKING];
    const float speeding = travel->traction * figures[FIGURE_MOST_SPEEDING];
    travel->demand = between(travel->acceleration + feedback, -braking, speeding) + travel->bias;
    return (TravelErrors){ahead, travel->demand - feedback};
}

void poise_travel_learn(Travel *travel, float speed, bool slipping, float dt)
{
    if (slipping) {
        travel->traction += (TRAVEL_LEAST_TRACTION - travel->traction) * lesser(30 * dt, 1);
    } else {
        travel->traction = lesser(travel->traction + TRAVEL_TRACTION_RETURN * dt, 1);
    }
    if (travel->learning) {
        const float quick = lesser(TRAVEL_FOLLOWING * DRIVE_FREQUENCY * dt, 1);
        travel->asked += (travel->demand - travel->asked) * quick;
        travel->missed +=
            (travel->asked - (speed - travel->last_speed) / dt - travel->missed) * quick;
        /* The limit on the rate keeps a push from being taken for a slope. */
        const float change = clip(0.2f * (travel->missed - travel->bias), 0.03f * GRAVITY);
        travel->bias = clip(travel->bias + change * DRIVE_FREQUENCY * dt, TRAVEL_MOST_BIAS);
    }
    travel->last_speed = speed;
    travel->learning = true;
}
