/* Its own feedback flings a reversed joint away, ever faster, and then holds it at a stop. A
 * landing or a blow moves a joint against its torque too, but shakes the IMU first, and
 * that ends the watch until the next arming. */
#include "poise_flung_watch.h"

typedef struct {
    float strong; /* An effort that is no accident; infinite off the legs. */
    float lower, upper;
} Limb;

static const Limb limbs[POISE_JOINTS] = LIMBS;

void poise_flung_watch_start(FlungWatch *watch) { memset(watch, 0, sizeof *watch); }

static bool is_reversed(FlungWatch *watch, const Interval *interval, int i, bool calm)
{
    const Limb *limb = &limbs[i];
    const float effort = interval->efforts[i], position = interval->reading->position[i];
    const float velocity = interval->reading->velocity[i], speed = fabsf(velocity);
    const bool fast = speed > FLUNG_FAST * LEG_PACE, strong = fabsf(effort) > limb->strong;
    const float grown = (fast ? FLUNG_KEPT : FLUNG_GROWTH) * fabsf(interval->last->velocity[i]);
    const float least = greater(FLUNG_BRISK * LEG_PACE, grown);
    if (effort * velocity < 0 && speed > least && (calm || watch->proofs[i])) {
        watch->proofs[i]++;
        if (fast) watch->fast[i] = true;
    } else if (watch->fast[i] && (effort > 0 ? position < limb->lower : position > limb->upper)) {
        if (strong) watch->proofs[i]++;
    } else {
        watch->proofs[i] = 0;
        watch->fast[i] = false;
    }
    return watch->proofs[i] > JOINTS_PROOFS && watch->fast[i] && strong;
}

Trouble poise_flung_watch_check(FlungWatch *watch, const Interval *interval)
{
    if (interval->proven) return (Trouble){POISE_NO_FAULT, NO_JOINT};
    const float *force = interval->reading->linear_acceleration;
    const float weight = norm(force, 3) / GRAVITY;
    const bool calm = watch->shaken <= FLUNG_GRACE && weight < FLUNG_BLOW;
    if (!watch->begun) memcpy(watch->usual, force, sizeof watch->usual);
    watch->begun = true;
    if (weight <= FLUNG_LIGHTEST || weight >= FLUNG_HEAVIEST) {
        watch->shaken = FLUNG_GRACE + 1;
    } else if (watch->shaken || apart(force, watch->usual, 3) > FLUNG_JOLT * GRAVITY) {
        watch->shaken++;
    }
    for (int i = 0; i < POISE_JOINTS; i++) {
        if (is_reversed(watch, interval, i, calm)) return against_its_torque(interval, i);
    }
    return (Trouble){POISE_NO_FAULT, NO_JOINT};
}
