/* A wheel-legged robot's state, from its encoders and its IMU.
 *
 * It follows the point between the hips, and from it the middle of the axle. A wheel is believed as
 * far as it is on the ground and agrees with the IMU.
 */
#ifndef POISE_ESTIMATOR_H
#define POISE_ESTIMATOR_H

#include "poise_inertial.h"
#include "poise_leg.h"
#include "poise_wheels.h"

/* One leg and its wheel. Angles are absolute, and about +y. */
typedef struct {
    Leg leg;
    const Wheel *wheel;
    float angle, rate;       /* Of the line from wheel to hip. */
    float ahead, ahead_rate; /* How far the hip is ahead of the axle. */
    float above;
    float rolled;    /* How far the tyre turned in the last step, in m. */
    float swung;     /* How far the hip moved ahead of the axle in it. */
    float spin;      /* The wheel joint's rate, positive forward, if the tyre does not slip. */
    float slip;      /* How much faster the tyre runs than the ground passes. */
    float tolerance; /* The slip that the encoder's counts alone may show. */
    float support;   /* The ground's upward force on the wheel. */
    float grip;      /* From 0 in the air to 1 under half of its usual load or more. */
    bool standing;
    float count; /* The smallest step that the wheel's encoder has made. */
    float position, velocity, light_for, length_rate, across;
} Side;

typedef struct {
    Inertial state;
    Side sides[2];
    float speed;              /* Of the axle's middle. */
    float travelled;          /* How far that rolled in the last step. */
    float length, stretching; /* The mean of the legs', and its rate. */
    float flown_for, doubted_for;
    bool started;
} Estimator;

static inline bool is_standing(const Estimator *estimator)
{
    return estimator->sides[LEFT].standing || estimator->sides[RIGHT].standing;
}

void poise_estimator_reset(Estimator *estimator);

void poise_estimator_update(Estimator *estimator, const PoiseSensors *reading, float dt,
                            bool balancing);

/* Update a wheel's support force, given what the motors were asked to push with along the leg. */
void poise_estimator_weigh(Side *side, const Inertial *state, float force, float dt);

/* Take a wheel to be on the ground, under a weight. */
void poise_estimator_stand(Side *side, const Inertial *state, float weight);

#endif
