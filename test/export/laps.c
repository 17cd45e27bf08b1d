/* Has the loop drive a linear robot, kept in double precision, round the same lap for hours.
 *
 * A lap goes forward and then turns on the spot, so that distance and yaw grow without end.
 * Reads a Plant. Writes the state at every step of the second lap and of the last.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "poise.h"

#define READINGS (2 * POISE_JOINTS + 6)
#define COLUMNS (STATES + POISE_JOINTS + 1) /* The state, the joints' torques and a one. */

static struct {
    double laps, wrapped[POISE_JOINTS];
    double next[STATES][COLUMNS], readings[READINGS][COLUMNS];
} plant;

static double now[COLUMNS];

static double apply(const double *row)
{
    double sum = 0;
    for (int i = 0; i < COLUMNS; i++) sum += row[i] * now[i];
    return sum;
}

static float noisy(int reading, double noise)
{
    return (float)(apply(plant.readings[reading]) + noise * (2.0 * rand() / RAND_MAX - 1));
}

static void step(const PoiseGoal *goal)
{
    static PoiseSensors sensors;
    PoiseCommand command;
    double next[STATES];
    sensors.time_us += (uint32_t)(1e6f / POISE_RATE + 0.5f);
    for (int i = 0; i < POISE_JOINTS; i++) {
        const double angle = apply(plant.readings[i]), turn = 6.283185307179586;
        sensors.position[i] = (float)(angle - plant.wrapped[i] * turn * floor(angle / turn));
        sensors.velocity[i] = noisy(POISE_JOINTS + i, 1e-3);
    }
    for (int i = 0; i < 3; i++) {
        sensors.angular_velocity[i] = noisy(2 * POISE_JOINTS + i, 1e-3);
        sensors.linear_acceleration[i] = noisy(2 * POISE_JOINTS + 3 + i, 1e-2);
    }
    if (poise_step(&sensors, goal, &command) != POISE_ARMED) exit(1);
    for (int i = 0; i < POISE_JOINTS; i++) {
        now[STATES + i] =
            (double)poise_torque(&command, i, sensors.position[i], sensors.velocity[i]);
    }
    for (int i = 0; i < STATES; i++) next[i] = apply(plant.next[i]);
    for (int i = 0; i < STATES; i++) now[i] = next[i];
}

int main(void)
{
    const int second = (int)POISE_RATE;
    if (!fread(&plant, sizeof plant, 1, stdin)) return 2;
    now[COLUMNS - 1] = 1;
    poise_arm();
    for (int lap = 1; lap <= plant.laps; lap++) {
        srand(0);
        for (int i = 0; i < 60 * second; i++) {
            const int driving = i<25 * second, turning = i> 30 * second && i < 55 * second;
            const PoiseGoal goal = {driving ? 0.83f : 0, turning ? 0.71f : 0, 0, 0};
            step(&goal);
            if (lap == 2 || lap == plant.laps) fwrite(now, sizeof *now, STATES, stdout);
        }
    }
    return 0;
}
