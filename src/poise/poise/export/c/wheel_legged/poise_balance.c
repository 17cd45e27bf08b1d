#include "poise_balance.h"

#include "poise_motors.h"

static const float torque_limits[2] = DRIVE_TORQUE_LIMITS;

void poise_balance_look_up(Balance *balance, const Estimator *estimator)
{
    const Side *left = &estimator->sides[LEFT], *right = &estimator->sides[RIGHT];
    float *at = balance->figures, *angles = balance->angles, *rates = balance->rates;
    balance->cell = poise_schedule_cell(left->leg.length, right->leg.length);
    for (int i = 0; i < FIGURES; i++) at[i] = poise_schedule_figure(&balance->cell, i);
    angles[LEFT] = left->angle - at[FIGURE_LEFT_LEG];
    angles[RIGHT] = right->angle - at[FIGURE_RIGHT_LEG];
    angles[BODY] = estimator->state.pitch - at[FIGURE_PITCH];
    rates[LEFT] = left->rate - at[FIGURE_LEFT_SLOPE] * left->leg.length_rate;
    rates[RIGHT] = right->rate - at[FIGURE_RIGHT_SLOPE] * right->leg.length_rate;
    rates[BODY] = estimator->state.pitch_rate - at[FIGURE_PITCH_SLOPE] * estimator->stretching;
    balance->lean = at[FIGURE_LEFT_SHARE] * angles[LEFT] + at[FIGURE_RIGHT_SHARE] * angles[RIGHT] +
                    at[FIGURE_PITCH_SHARE] * angles[BODY];
    balance->speed = estimator->speed + at[FIGURE_LEFT_ARM] * rates[LEFT] +
                     at[FIGURE_RIGHT_ARM] * rates[RIGHT] + at[FIGURE_PITCH_ARM] * rates[BODY];
}

void poise_balance_forget(Balance *balance)
{
    memset(balance->torques, 0, sizeof balance->torques);
    memset(balance->losses, 0, sizeof balance->losses);
    memset(balance->queue, 0, sizeof balance->queue);
}

static float within_swing(const Balance *balance, float angle)
{
    return between(angle, balance->figures[FIGURE_LEAST_SWING] + BALANCE_SWING_MARGIN,
                   balance->figures[FIGURE_MOST_SWING] - BALANCE_SWING_MARGIN);
}

static void saturate(Balance *balance, const Side *left, const Side *right)
{
    float *torques = balance->torques, *losses = balance->losses;
    const float steer = torques[RIGHT] - torques[LEFT];
    share_torque(torques, left->standing ? torque_limits[LEFT] : 0,
                 right->standing ? torque_limits[RIGHT] : 0);
    /* The hips were to hold the legs against a turning force that the ground will not give. */
    losses[LEFT] = poise_motors_slip_loss(left);
    losses[RIGHT] = poise_motors_slip_loss(right);
    const float lost = (steer - torques[RIGHT] + losses[RIGHT] + torques[LEFT] - losses[LEFT]) / 2;
    torques[HIPS + LEFT] += lost * (1 + left->above / left->wheel->radius);
    torques[HIPS + RIGHT] -= lost * (1 + right->above / right->wheel->radius);
}

void poise_balance_regulate(Balance *balance, const Estimator *estimator, Travel *travel,
                            float pitch_goal)
{
    const Side *left = &estimator->sides[LEFT], *right = &estimator->sides[RIGHT];
    const TravelErrors of_travel = poise_travel_errors(travel, balance->speed, balance->figures);
    float pitch = balance->angles[BODY];
    if (!LOCKED) {
        /* Where the legs run out of swing, the body goes with them. */
        const float legs = (left->angle + right->angle) / 2;
        pitch -= legs - within_swing(balance, legs - pitch_goal);
    }
    const float errors[ERRORS] = {
        of_travel.ahead,
        estimator->speed - travel->speed,
        travel->turned,
        estimator->state.turn - travel->turn,
        balance->angles[LEFT],
        balance->rates[LEFT],
        balance->angles[RIGHT],
        balance->rates[RIGHT],
        pitch,
        balance->rates[BODY],
        of_travel.push,
        travel->turn_acceleration,
    };
    for (int i = 0; i < INPUTS; i++) {
        balance->torques[i] = -poise_schedule_feedback(&balance->cell, i, errors, balance->queue);
    }
    saturate(balance, left, right);
    memcpy(balance->queue + INPUTS * DELAY_STEPS, balance->torques, sizeof balance->torques);
    for (int i = 0; i < INPUTS * DELAY_STEPS; i++) balance->queue[i] = balance->queue[i + INPUTS];
}

void poise_balance_learn(const Balance *balance, const Estimator *estimator, Travel *travel,
                         float dt)
{
    const Inertial *state = &estimator->state;
    const Side *left = &estimator->sides[LEFT], *right = &estimator->sides[RIGHT];
    const float slip =
        greater(fabsf(left->slip) - left->tolerance, fabsf(right->slip) - right->tolerance);
    /* Banking slows the centre of mass on its circle with no force at all. */
    const float speed = balance->speed + state->turn * LEGS_COM_HEIGHT * sinf(state->roll);
    poise_travel_learn(travel, speed, slip > BALANCE_SLIPPING, dt);
}

float poise_balance_swing(const Balance *balance, const Leg *leg, int side)
{
    const float bent = within_swing(balance, leg->angle - balance->angles[side]) - leg->angle;
    return LOCKED ? 0 : LEGS_SWING_STIFFNESS * bent - LEGS_SWING_DAMPING * balance->rates[side];
}

float poise_balance_lock(const Balance *balance, int side)
{
    return -LEGS_LOCK_STIFFNESS * (balance->angles[side] - balance->angles[BODY]) -
           LEGS_LOCK_DAMPING * (balance->rates[side] - balance->rates[BODY]);
}
