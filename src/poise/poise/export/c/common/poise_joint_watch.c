#include "poise_joint_watch.h"

typedef struct {
    float most; /* More than the whole robot's weight could load it with; infinite off the legs. */
    float lower, upper;
} Stops;

static const Stops stops[POISE_JOINTS] = STOPS;

void poise_joint_watch_reset(JointWatch *watch)
{
    for (int i = 0; i < POISE_JOINTS; i++) watch->counts[i] = watch->steps[i] = INFINITY;
}

void poise_joint_watch_start(JointWatch *watch)
{
    memset(watch->pinned, 0, sizeof watch->pinned);
    memset(watch->stuck, 0, sizeof watch->stuck);
    memset(watch->dropped, 0, sizeof watch->dropped);
}

static bool is_frozen(JointWatch *watch, const Interval *interval, int i)
{
    const float position = interval->reading->position[i], count = watch->counts[i];
    const float velocity = interval->reading->velocity[i], before = interval->last->velocity[i];
    const float moved = fabsf(position - interval->last->position[i]);
    if (moved > 0) {
        const float most = 2 * fabsf(before) * interval->dt + 10 * count + JOINTS_LEAST_DROP;
        watch->stuck[i] = 0;
        watch->dropped[i] = position == 0 && velocity == 0 && moved > most;
        watch->counts[i] = lesser(count, moved);
        if (velocity != before) watch->steps[i] = lesser(watch->steps[i], fabsf(velocity - before));
        return false;
    }
    /* A driver may show a small velocity at rest, for want of resolution. */
    float least = count > JOINTS_COARSE ? 40 * count : JOINTS_LEAST_SPEED;
    least =
        greater(greater(least, 5 * watch->steps[i]), FLT_EPSILON * fabsf(position) / interval->dt);
    const bool wrong = velocity == before && (fabsf(velocity) > least || watch->dropped[i]);
    watch->stuck[i] = wrong ? watch->stuck[i] + 1 : 0;
    return watch->stuck[i] >= JOINTS_PROOFS;
}

static bool is_pinned(JointWatch *watch, const Interval *interval, int i)
{
    const float effort = interval->efforts[i], position = interval->reading->position[i];
    const float most = stops[i].most;
    if (!(effort > most && position < stops[i].lower) &&
        !(effort < -most && position > stops[i].upper)) {
        watch->pinned[i] *= 0.9f; /* It may only have bounced. */
        return false;
    }
    const bool landing =
        fabsf(effort) * GRAVITY <= most * norm(interval->reading->linear_acceleration, 3);
    if (!landing) watch->pinned[i] += 1;
    return watch->pinned[i] > JOINTS_PROOFS;
}

Trouble poise_joint_watch_check(JointWatch *watch, const Interval *interval)
{
    for (int i = 0; i < POISE_JOINTS; i++) {
        if (is_frozen(watch, interval, i)) return (Trouble){POISE_FROZEN_ENCODER, i};
    }
    for (int i = 0; i < POISE_JOINTS; i++) {
        if (is_pinned(watch, interval, i)) return against_its_torque(interval, i);
    }
    return (Trouble){POISE_NO_FAULT, NO_JOINT};
}
