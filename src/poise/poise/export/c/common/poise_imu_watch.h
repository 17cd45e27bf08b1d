/* Noticing an IMU that has stopped measuring.
 *
 * Sameness alone proves nothing. A sensor is frozen if it was varying and stopped short, or if
 * another one shows the motion that it misses.
 */
#ifndef POISE_IMU_WATCH_H
#define POISE_IMU_WATCH_H

#include "poise_math.h"

/* For how long a vector has stayed the same, bit for bit. */
typedef struct {
    float value[3], before[3];
    float same_for;
    int changes;
} Channel;

typedef struct {
    Channel gyro, force;
    float joints_at_gyro[POISE_JOINTS]; /* The velocities when the gyro last changed. */
    float gyro_at_force[3];             /* The gyro when the accelerometer last did. */
    float orientation[4];
    float overweight; /* The accelerometer's mean size in g, less 1. */
    float missed_turn, odd_for;
} ImuWatch;

/* Return the fault that is evident now. A frozen orientation is taken out instead. */
PoiseFault poise_imu_watch_check(ImuWatch *watch, PoiseSensors *reading, float dt);

/* Say whether the gyro has been seen to vary. */
bool poise_imu_watch_lively(const ImuWatch *watch);

#endif
