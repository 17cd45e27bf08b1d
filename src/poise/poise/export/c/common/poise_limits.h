/* The last word on each command: limits on effort and speed, and the motors' dead zones. */
#ifndef POISE_LIMITS_H
#define POISE_LIMITS_H

#include "poise_math.h"

typedef struct {
    PoiseCommand command;        /* The last one while armed. */
    float efforts[POISE_JOINTS]; /* What all its terms add up to, less the dead zones. */
    bool too_fast[POISE_JOINTS];
    bool limp;                    /* Whether the last step was not armed. */
    float same_for[POISE_JOINTS]; /* While limp: for how long each velocity has been stuck. */
} Limits;

/* Limit the command in place, and say whether it is finite. */
bool poise_limits_apply(Limits *limits, const PoiseSensors *reading);

/* Turn the gains of each joint whose encoder has jumped into their torque at the last reading.
 * The driver would multiply them by the wild number. */
void poise_limits_drop_wild_gains(const PoiseSensors *set_aside, const PoiseSensors *last,
                                  PoiseCommand *command);

/* While not armed, compare each reading's velocities with the last that were believed. */
void poise_limits_watch_velocities(Limits *limits, const float *now, const float *before,
                                   bool believed, bool faulted);

/* Make a command of damping alone, with none for one joint, nor where the velocity is wild or
 * stuck: that would be a torque that never ends. */
void poise_limits_limp(const Limits *limits, const PoiseSensors *reading, int undamped,
                       PoiseCommand *command);

/* Say whether the encoders show a pose within the joints' ranges. */
bool poise_limits_plausible(const PoiseSensors *reading);

#endif
