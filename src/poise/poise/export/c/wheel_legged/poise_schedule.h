/* Gains over the lengths of both legs: a table that is read by bilinear interpolation.
 *
 * The control law is u = u_trim - gain z. The vector z holds the ten errors of state, the forward
 * and yaw accelerations that are asked for, and then the inputs that are still on their way to the
 * motors, oldest first. The inputs are the wheels' torques and then the hips', left before right.
 */
#ifndef POISE_SCHEDULE_H
#define POISE_SCHEDULE_H

#include "poise_math.h"

#define INPUTS 4
#define ERRORS 12

/* The four rows of the table around some lengths, and their weights. */
typedef struct {
    const float *rows[4];
    float weights[4];
} Cell;

Cell poise_schedule_cell(float left_length, float right_length);

/* Return one of what is scheduled besides the gains, by its index FIGURE_... */
float poise_schedule_figure(const Cell *cell, int figure);

/* Return one entry of gain z, for the errors and the queue of DELAY_STEPS past inputs. */
float poise_schedule_feedback(const Cell *cell, int input, const float *errors, const float *queue);

#endif
