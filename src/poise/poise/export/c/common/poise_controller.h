/* What the loop asks of a car's or a wheel-legged robot's controller. All input is finite. */
#ifndef POISE_CONTROLLER_H
#define POISE_CONTROLLER_H

#include "poise_math.h"

/* A rigid car's momenta by the IMU alone in N m s, and the torques that change them in N m. */
typedef struct {
    float wheels[2];  /* Each changes by that wheel's torque, and by pushes. */
    float torques[2]; /* What was asked of each wheel, less its known friction. */
    float whole;      /* About the ground. It changes by toppling and by pushes, but by no motor. */
    float toppling;
} Momenta;

/* What the wheels' encoders are checked against. */
typedef struct {
    float rates[2];  /* Of the wheel joints if the tyres grip, positive forward. */
    float corrected; /* The speed that the estimate has taken from the encoders since last asked. */
    bool rigid;      /* Whether there are momenta. */
    Momenta before_correction, momenta;
} Rolling;

/* Forget everything, the estimate too. */
void poise_controller_reset(void);

/* Update the estimate with a reading taken dt after the last, armed or not. */
void poise_controller_observe(const PoiseSensors *reading, float dt);

/* Say whether the robot can balance, or get up, from where it is. */
bool poise_controller_can_start(void);

/* Forget all that control has accumulated, and hold the present place and heading. */
void poise_controller_start(void);

/* Answer the last reading. The command comes with the joints that only hold the stance filled in.
 */
void poise_controller_command(const PoiseSensors *reading, const PoiseGoal *goal, float dt,
                              PoiseCommand *command);

/* Say whether balance is lost for good. */
bool poise_controller_has_fallen(void);

Rolling poise_controller_rolling(void);

/* Fill in the estimate. */
void poise_controller_report(PoiseStatus *status);

#endif
