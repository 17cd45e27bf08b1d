/* Noticing a wheel that does the opposite of what it is told, or whose encoder is wrong.
 *
 * Pushes, slip, lifts and landings all turn a wheel against its torque for a while. Each test here
 * looks for something that none of them can do, and must find it several times in a row.
 */
#ifndef POISE_WHEEL_WATCH_H
#define POISE_WHEEL_WATCH_H

#include "poise_controller.h"
#include "poise_joint_watch.h"

/* Speeds are in rad/s, and they and the torque are positive forward. The counters count checks. */
typedef struct {
    float speed, torque;
    float count;     /* The smallest step of its encoder. */
    float corrected; /* The speed in m/s taken from the encoders since this one last moved. */
    float usual[2];  /* The smoothed acceleration by the encoder, and by the IMU. */
    float slip_from;
    int pushing;  /* The torque has been strong in one direction. */
    int slipping; /* The tyre has spun against it, starting at slip_from. */
    int opposing; /* The car has felt the opposite torque. */
    int missing;  /* The encoder has stood still while the ground went by. */
    int mirrored; /* The encoder has mirrored the IMU, less the checks in which it has not. */
    int agreed;   /* The two have been alike. */
} WatchedWheel;

typedef struct {
    WatchedWheel wheels[2];
    Rolling before, now;
    float drift;
} WheelWatch;

/* Forget all suspicion. */
void poise_wheel_watch_start(WheelWatch *watch);

Trouble poise_wheel_watch_check(WheelWatch *watch, const Interval *interval, const float *counts);

#endif
