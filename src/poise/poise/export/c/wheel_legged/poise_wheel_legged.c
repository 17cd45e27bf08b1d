/* The wheel-legged robot's controller: a scheduled LQR turns the wheels and swings the legs, and
 * springs set the legs' lengths. */
#include "poise_balance.h"
#include "poise_controller.h"
#include "poise_suspension.h"

static Estimator estimator;
static Inertial *const state = &estimator.state;
static Balance balance;

static struct {
    Travel travel;
    Height height;
    Suspension suspension;
    float forces[2]; /* Along the legs, as the motors gave them. */
    float pitch_goal, lost_for;
    bool balancing; /* Whether the last reading was answered. */
    bool rising;    /* Whether the robot is getting up from the ground. */
} robot;

static float tilt(void) { return greater(fabsf(balance.lean), fabsf(balance.angles[BODY])); }

void poise_controller_reset(void)
{
    poise_estimator_reset(&estimator);
    memset(&robot, 0, sizeof robot);
}

void poise_controller_observe(const PoiseSensors *reading, float dt)
{
    poise_estimator_update(&estimator, reading, dt, robot.balancing);
    for (int i = LEFT; i <= RIGHT; i++) {
        if (robot.balancing && !robot.rising) {
            poise_estimator_weigh(&estimator.sides[i], state, robot.forces[i], dt);
        } else {
            poise_estimator_stand(&estimator.sides[i], state,
                                  robot.balancing ? robot.forces[i] : 0);
        }
    }
    if (robot.balancing) {
        robot.travel.ahead += estimator.travelled;
        robot.travel.turned += state->turned;
    } else {
        state->corrected = 0;
    }
    robot.balancing = false;
    poise_balance_look_up(&balance, &estimator);
}

bool poise_controller_can_start(void)
{
    const bool closed = estimator.sides[LEFT].leg.closed && estimator.sides[RIGHT].leg.closed;
    const bool can_rise = LEGS_CAN_RISE && norm(state->rates, 3) <= CONTROLLER_AT_REST;
    return closed && fabsf(state->roll) <= CONTROLLER_START_ROLL &&
           tilt() <= (can_rise ? STEP_FALL_TILT : STEP_UPRIGHT);
}

void poise_controller_start(void)
{
    memset(&robot, 0, sizeof robot);
    poise_balance_forget(&balance);
    poise_travel_start(&robot.travel, balance.speed);
    robot.height.length = estimator.length;
    robot.rising = tilt() > STEP_UPRIGHT;
    robot.pitch_goal = robot.rising ? balance.angles[BODY] : 0;
    for (int i = LEFT; i <= RIGHT; i++)
        poise_estimator_stand(&estimator.sides[i], state, LEGS_WEIGHT);
}

/* Move the references on, and notice the end of getting up or a loss of balance. */
static void advance(PoiseGoal goal, float dt)
{
    if (robot.rising) {
        goal = (PoiseGoal){0, 0, LEGS_MIN_HEIGHT, goal.jump};
        robot.lost_for += dt * STEP_LOST_TIME / STEP_LONGEST_RISE;
        robot.pitch_goal -= clip(robot.pitch_goal, STEP_RISE_RATE * dt);
        /* Not while it still swings, which lightens the wheels as if it were in the air. */
        if (tilt() < STEP_UPRIGHT / 2 && fabsf(balance.rates[BODY]) < 2 * STEP_RISE_RATE) {
            robot.rising = false;
            robot.lost_for = robot.pitch_goal = 0;
        }
        poise_travel_follow(&robot.travel, 0);
    } else {
        const bool lost = tilt() > STEP_LOST_LEAN && is_standing(&estimator);
        robot.lost_for = lost ? robot.lost_for + dt : 0;
    }
    poise_travel_advance(&robot.travel, &goal, dt);
    const bool steady = estimator.sides[LEFT].standing && estimator.sides[RIGHT].standing &&
                        fabsf(balance.speed - robot.travel.speed) < STEP_STEADY && !robot.rising;
    poise_height_advance(&robot.height, &goal, &estimator, steady, dt);
}

/* Turn the LQR's torques and the springs' forces into each motor's command. */
static void drive(const PoiseSensors *reading, bool flying, PoiseCommand *command)
{
    const Plane up = {GRAVITY * cosf(state->pitch), GRAVITY * sinf(state->pitch)};
    for (int i = LEFT; i <= RIGHT; i++) {
        const Side *side = &estimator.sides[i];
        const bool on_ground = side->standing && !flying;
        const float force = robot.suspension.forces[i],
                    wheel = balance.torques[i] - balance.losses[i];
        Loads loads = {force, poise_balance_lock(&balance, i), wheel, up};
        if (on_ground) {
            const float trim = balance.figures[i == LEFT ? FIGURE_LEFT_HIP : FIGURE_RIGHT_HIP];
            loads.hip += balance.torques[HIPS + i] + trim * greater(force, 0) / LEGS_WEIGHT;
            loads.force += wheel / side->wheel->radius * sinf(side->angle);
        } else {
            loads.hip += poise_balance_swing(&balance, &side->leg, i);
        }
        poise_motors_drive_wheel(command, side, balance.torques[i], on_ground);
        robot.forces[i] = poise_motors_drive_leg(command, reading, &side->leg, i, loads,
                                                 robot.suspension.springs[i]);
    }
}

void poise_controller_command(const PoiseSensors *reading, const PoiseGoal *goal, float dt,
                              PoiseCommand *command)
{
    robot.balancing = true;
    advance(*goal, dt);
    const bool flying = robot.height.phase == TUCK || !is_standing(&estimator);
    if (flying) {
        poise_travel_follow(&robot.travel, state->speed);
        poise_balance_forget(&balance);
    } else {
        poise_balance_regulate(&balance, &estimator, &robot.travel, robot.pitch_goal);
        if (!robot.rising && robot.height.phase != THRUST) {
            poise_balance_learn(&balance, &estimator, &robot.travel, dt);
        }
    }
    poise_suspension_update(&robot.suspension, &estimator, &robot.height, &robot.travel,
                            balance.speed, dt);
    drive(reading, flying, command);
}

bool poise_controller_has_fallen(void)
{
    return tilt() > (robot.rising ? STEP_RISING_TILT : STEP_FALL_TILT) ||
           fabsf(state->roll) > STEP_FALL_ROLL || robot.lost_for > STEP_LOST_TIME;
}

Rolling poise_controller_rolling(void)
{
    const Rolling rolling = {
        .rates = {estimator.sides[LEFT].spin, estimator.sides[RIGHT].spin},
        .corrected = state->corrected,
    };
    state->corrected = 0;
    return rolling;
}

void poise_controller_report(PoiseStatus *status)
{
    poise_inertial_report(state, status);
    status->speed = estimator.speed;
    status->height = estimator.length;
}
