#include "poise_motors.h"

/* A spring on a leg's motors that keeps it from going through straight. */
typedef struct {
    float positions[MOST_MOTORS]; /* Where it begins. */
    float direction[MOST_MOTORS]; /* The unit vector in which the leg stretches there. */
    float stiffness, damping;
} Guard;

static const Guard guards[2] = GUARDS;
static const float most_effort[POISE_JOINTS] = MOST_EFFORT;
static const float most_kp[POISE_JOINTS] = MOST_KP, most_kd[POISE_JOINTS] = MOST_KD;

static void add_gains(PoiseCommand *command, int joint, float kp, float kd)
{
    command->kp[joint] = lesser(command->kp[joint] + kp, most_kp[joint]);
    command->kd[joint] = lesser(command->kd[joint] + kd, most_kd[joint]);
}

/* Return the sum of the sizes of the working motors' entries. */
static float spread(const LegModel *model, const float *by_motor)
{
    float sum = 0;
    for (int k = 0; k < model->working_count; k++) sum += fabsf(by_motor[model->working[k]]);
    return sum;
}

Spring poise_motors_spring(const Leg *leg, bool on_ground)
{
    const LegModel *model = leg->model;
    const float leverage = spread(model, leg->along) + 1e-9f;
    const float boost = between(LEGS_LEVERAGE / leverage, 1, SUSPENSION_MOST_BOOST);
    float softest = 1e-12f, slackest = 1e-12f;
    for (int k = 0; k < model->working_count; k++) {
        const int i = model->working[k];
        softest = greater(softest, fabsf(leg->along[i]) / most_kp[model->joints[i]]);
        slackest = greater(slackest, fabsf(leg->along[i]) / most_kd[model->joints[i]]);
    }
    const float stiffness = lesser(LEGS_STIFFNESS * square(boost), 0.5f / (softest * leverage));
    const float damping = lesser(LEGS_DAMPING * boost, 0.9f / (slackest * leverage));
    if (!on_ground) return (Spring){stiffness, damping};
    return (Spring){greater(stiffness, LEGS_STIFFNESS), greater(damping, LEGS_DAMPING)};
}

float poise_motors_slip_loss(const Side *side)
{
    const float beyond = side->slip - clip(side->slip, MOTORS_FREE_SLIP + side->tolerance);
    const float damping = MOTORS_WHEEL_DAMPING * most_kd[side->wheel->joint];
    return side->standing ? damping * beyond / side->wheel->radius : 0;
}

void poise_motors_drive_wheel(PoiseCommand *command, const Side *side, float torque, bool gripping)
{
    const Wheel *wheel = side->wheel;
    const float friction =
        wheel->damping * side->spin + wheel->friction * clip(side->spin / 2, 0.7f);
    const float slip = gripping ? clip(side->slip, MOTORS_FREE_SLIP) : 0;
    command->velocity[wheel->joint] = wheel->sign * (side->spin + slip / wheel->radius);
    command->effort[wheel->joint] = wheel->sign * (torque + friction);
    command->kd[wheel->joint] = MOTORS_WHEEL_DAMPING * most_kd[wheel->joint];
}

/* Return the force that the motors have room for. The hip torque, which balances, has first call.
 */
static float within_limits(const Leg *leg, const Loads *loads)
{
    const LegModel *model = leg->model;
    float given = fabsf(loads->force);
    for (int k = 0; k < model->working_count; k++) {
        const int i = model->working[k];
        const float effort = poise_leg_effort(leg, i, loads), slope = leg->along[i];
        const float over = effort - clip(effort, most_effort[model->joints[i]]);
        if (over * slope * loads->force > 0) {
            /* But not so far that the leg folds under the robot. */
            given =
                lesser(given, greater(fabsf(loads->force) - fabsf(over / slope), LEGS_WEIGHT / 2));
        }
    }
    return copysignf(given, loads->force);
}

/* Push back a leg that nears straight or has gone through, and return the effort in all. */
static float push_back(PoiseCommand *command, const LegModel *model, const Guard *guard)
{
    const float total = spread(model, guard->direction);
    float beyond = -MOTORS_GUARD_GAP, rate = 0;
    for (int k = 0; k < model->working_count; k++) {
        const int i = model->working[k];
        const float moved = command->position[model->joints[i]] - guard->positions[i];
        beyond += guard->direction[i] * (model->periodic[i] ? wrapped(moved) : moved);
        rate += guard->direction[i] * command->velocity[model->joints[i]];
    }
    if (beyond <= 0) return 0;
    const float back =
        greater(guard->stiffness * lesser(beyond, MOTORS_GUARD_REACH) + guard->damping * rate, 0);
    for (int k = 0; k < model->working_count; k++) {
        const int i = model->working[k];
        const float share = fabsf(guard->direction[i]) * total;
        command->effort[model->joints[i]] -= guard->direction[i] * back;
        add_gains(command, model->joints[i], guard->stiffness * share, guard->damping * share);
    }
    return back * total;
}

float poise_motors_drive_leg(PoiseCommand *command, const PoiseSensors *reading, const Leg *leg,
                             int side, Loads loads, Spring spring)
{
    const LegModel *model = leg->model;
    const float stretches = spread(model, leg->along), swings = spread(model, leg->around);
    loads.force = within_limits(leg, &loads);
    for (int i = 0; i < model->linkage.motor_count; i++) {
        command->effort[model->joints[i]] = poise_leg_effort(leg, i, &loads);
    }
    for (int k = 0; k < model->working_count; k++) {
        const int i = model->working[k], joint = model->joints[i];
        const float stretch = fabsf(leg->along[i]) * stretches,
                    swing = fabsf(leg->around[i]) * swings;
        command->position[joint] = reading->position[joint];
        command->velocity[joint] = reading->velocity[joint];
        add_gains(command, joint, spring.stiffness * stretch + LEGS_LOCK_STIFFNESS * swing,
                  spring.damping * stretch + LEGS_LOCK_DAMPING * swing);
    }
    if (leg->length > LEGS_MAX_HEIGHT || leg->mobility * model->home_mobility < 0) {
        /* The guard takes up force that would otherwise be counted as the ground's. */
        const float taken = push_back(command, model, &guards[side]) / (stretches + 1e-9f);
        loads.force -= lesser(taken, greater(loads.force, 0));
    }
    return loads.force;
}
