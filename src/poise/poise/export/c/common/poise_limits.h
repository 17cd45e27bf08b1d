/* The last word on each command: limits on effort and speed, and the motors' dead zones. */
#ifndef POISE_LIMITS_H
#define POISE_LIMITS_H

#include "poise_math.h"

typedef struct {
    PoiseCommand command;        /* The last one while armed. */
    float efforts[POISE_JOINTS]; /* What all its terms add up to, less the dead zones. */
    bool too_fast[POISE_JOINTS];
} Limits;

/* Limit the command in place, and say whether it is finite. */
bool poise_limits_apply(Limits *limits, const PoiseSensors *reading);

/* Make a command of damping alone, with none for one joint. */
void poise_limits_limp(const PoiseSensors *reading, int undamped, PoiseCommand *command);

/* Say whether the encoders show a pose within the joints' ranges. */
bool poise_limits_plausible(const PoiseSensors *reading);

#endif
