/* Which readings to believe, and how much time lies between them. */
#ifndef POISE_SCREEN_H
#define POISE_SCREEN_H

#include "poise_math.h"

typedef struct {
    PoiseSensors last; /* The last reading that was believed. */
    float dt;          /* From the one before it. */
    PoiseFault fault;  /* What the latest reading made evident. */
    bool comparing;    /* Whether the next reading is compared with the last. */
    bool suspicious;   /* Whether the latest was set aside for the value in suspect. */
    float suspect[3];
    float blind_for, skipped_for;
} Screen;

/* Make a reading the last, unless it is not finite or no motion could have led to it.
 *
 * If the sensors are lively, that is seen to vary, a wild value that comes again bit for bit is a
 * dead sensor, and no confirmation. */
bool poise_screen_admit(Screen *screen, const PoiseSensors *sensors, PoiseMode state, bool lively);

#endif
