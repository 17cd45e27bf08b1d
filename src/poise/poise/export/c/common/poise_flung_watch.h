/* Noticing a leg's motor that is reversed, in a robot that has never balanced. */
#ifndef POISE_FLUNG_WATCH_H
#define POISE_FLUNG_WATCH_H

#include "poise_joint_watch.h"

typedef struct {
    bool begun;
    float usual[3];           /* The accelerometer at the first check. */
    int shaken;               /* Checks since the first jolt. */
    int proofs[POISE_JOINTS]; /* For how many in a row each has been flung, or held at a stop. */
    bool fast[POISE_JOINTS];  /* Whether in those it went faster than weight could make it. */
} FlungWatch;

/* Forget all suspicion. */
void poise_flung_watch_start(FlungWatch *watch);

Trouble poise_flung_watch_check(FlungWatch *watch, const Interval *interval);

#endif
