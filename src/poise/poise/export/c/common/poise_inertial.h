/* A wheeled robot's attitude, gyro bias and velocity, from an IMU and odometry.
 *
 * A fast loop makes the integrated accelerometer follow odometry. The acceleration that this takes,
 * if it lasts, is gravity leaking through a wrong tilt; a slow loop corrects tilt and gyro bias by
 * it. Attitude is yaw, then roll, then pitch. The heading frame has x ahead and z up.
 *
 * A float could not hold a day's distance or yaw finely enough, so control uses their steps.
 */
#ifndef POISE_INERTIAL_H
#define POISE_INERTIAL_H

#include "poise_math.h"

typedef struct {
    float roll, pitch, yaw;
    float roll_rate, pitch_rate, turn;
    float rates[3]; /* The gyro less its bias, in the body frame. */
    float bias[3];
    float acceleration[3]; /* Of the IMU, gravity taken out, in the heading frame. */
    float speed, sideways; /* Of the point that odometry follows. */
    float travelled;       /* How far that point went forward in the last step. */
    float turned;          /* How far the yaw changed in it. */
    float corrected;       /* What odometry has added to the speed since this was last cleared. */
    float bandwidth;       /* Of the fast loop, in rad/s. */
    float imu_speed, imu_sideways;
    float ahead, aside, yaw_error; /* Odometry less the estimate. */
    float age, lost_for;
    bool fused, rotated, translated;
} Inertial;

/* Integrate the gyro, or take the tilt from the IMU's own orientation. While not balancing, the
 * robot may be in someone's hands, so tilt is relearnt quickly. */
void poise_inertial_rotate(Inertial *state, const PoiseSensors *reading, float dt, bool balancing);

/* Then correct the estimate by odometry's mean velocities over the last dt. */
void poise_inertial_translate(Inertial *state, float speed, float sideways, float turn, float dt);

void poise_inertial_report(const Inertial *state, PoiseStatus *status);

#endif
