/* The scheduled LQR: from the estimate and the reference to the wheels' and the hips' torques. */
#ifndef POISE_BALANCE_H
#define POISE_BALANCE_H

#include "poise_estimator.h"
#include "poise_schedule.h"
#include "poise_travel.h"

enum { BODY = 2 }; /* After LEFT and RIGHT. */
enum { HIPS = 2 }; /* Where their torques begin. */

/* Torques are about +y. */
typedef struct {
    Cell cell;
    float figures[FIGURES];    /* The schedule's, at the legs' present lengths. */
    float angles[3], rates[3]; /* Of each leg and the body, from their trims. */
    float lean;                /* Of the centre of mass from above the axle. */
    float speed;           /* Of the robot as a whole, which swinging the legs does not change. */
    float torques[INPUTS]; /* Less the trim. */
    float losses[2];       /* The part of each wheel's torque that slip keeps from the ground. */
    float queue[INPUTS * (DELAY_STEPS + 1)]; /* Torques, oldest first, and a place to spare. */
} Balance;

/* For each reading: read the schedule, and compare the estimate with the trim. */
void poise_balance_look_up(Balance *balance, const Estimator *estimator);

/* Note that no torque is on its way. */
void poise_balance_forget(Balance *balance);

/* Find the torques, for a pitch from the trim. */
void poise_balance_regulate(Balance *balance, const Estimator *estimator, Travel *travel,
                            float pitch_goal);

/* Let the reference learn its bias and the traction from this step. */
void poise_balance_learn(const Balance *balance, const Estimator *estimator, Travel *travel,
                         float dt);

/* Return the hip torque that keeps a leg in the air ready to land. */
float poise_balance_swing(const Balance *balance, const Leg *leg, int side);

/* Return the hip torque that holds a leg to the body, if the legs are locked. */
float poise_balance_lock(const Balance *balance, int side);

#endif
