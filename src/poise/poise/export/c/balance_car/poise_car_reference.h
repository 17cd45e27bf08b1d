/* The motion that a balance car is asked to make: its goal, within its limits.
 *
 * It obeys the linear model, so following it needs no feedback. One point of the body accelerates
 * in plain proportion to the lean, and that point is what follows the goal.
 */
#ifndef POISE_CAR_REFERENCE_H
#define POISE_CAR_REFERENCE_H

#include "poise_math.h"

typedef struct {
    float ahead, turned;   /* The car's distance and yaw, less the reference's. */
    float speed, turn;     /* Of the axle. */
    float lean, lean_rate; /* From the pitch of balance. */
    float drive, steer;    /* The sum of the wheel torques, and right less left. */
    float speed_goal;      /* Of the point that follows the goal. */
    float ramp, acceleration, jerk;
} CarReference;

/* Return how many times more a lean accelerates the car at a yaw rate. */
static inline float leverage(float turn)
{
    return greater(1 + turn * turn * SCALES_FLINGING / SCALES_TOPPLING, 0.5f);
}

void poise_car_reference_advance(CarReference *reference, const PoiseGoal *goal, float dt);

#endif
