/* Where a wheel-legged robot is asked to be on the ground, and how hard to get there.
 *
 * The reference ramps to the goal, and gives way to a push instead of fighting it.
 */
#ifndef POISE_TRAVEL_H
#define POISE_TRAVEL_H

#include "poise_math.h"

typedef struct {
    float ahead, turned; /* The robot's distance and yaw, less the reference's. */
    float speed, turn, turn_acceleration;
    float bias;     /* The acceleration that has to be asked for to get none, as on a slope. */
    float traction; /* The share of the usual acceleration that the tyres are trusted with. */
    float ramp, acceleration, leaning;
    float demand, asked, missed, last_speed;
    bool learning; /* Whether there is a last speed. */
} Travel;

/* What the gains are to act on, besides Travel.turned. */
typedef struct {
    float ahead;
    float push; /* An acceleration that takes back what the errors ask for beyond a safe lean. */
} TravelErrors;

/* Forget what was learnt, and go on from the robot's own motion. */
void poise_travel_start(Travel *travel, float speed);

/* Take the robot's own motion as the reference, while it can't steer. */
void poise_travel_follow(Travel *travel, float speed);

void poise_travel_advance(Travel *travel, const PoiseGoal *goal, float dt);

/* Compare with the speed of the robot as a whole, given the schedule's figures. */
TravelErrors poise_travel_errors(Travel *travel, float speed, const float *figures);

/* Update the traction, and the bias by how the acceleration differs from that asked for. */
void poise_travel_learn(Travel *travel, float speed, bool slipping, float dt);

#endif
