#include "poise_schedule.h"

#define COLUMNS (ERRORS + INPUTS * DELAY_STEPS)

static const float lengths[GRID] = SCHEDULE_LENGTHS;

/* By left and right length: the figures, and then the gain's rows. */
static const float table[GRID][GRID][FIGURES + INPUTS * COLUMNS] = SCHEDULE_TABLE;

/* Return the interval that a length is in, or nearest to, and give how far along it. */
static int locate(float length, float *share)
{
    int i = 0;
    while (i < GRID - 2 && length >= lengths[i + 1]) i++;
    *share = between((length - lengths[i]) / (lengths[i + 1] - lengths[i]), 0, 1);
    return i;
}

Cell poise_schedule_cell(float left_length, float right_length)
{
    float a, b;
    const int i = locate(left_length, &a), j = locate(right_length, &b);
    return (Cell){
        {table[i][j], table[i][j + 1], table[i + 1][j], table[i + 1][j + 1]},
        {(1 - a) * (1 - b), (1 - a) * b, a * (1 - b), a * b},
    };
}

float poise_schedule_figure(const Cell *cell, int figure)
{
    float sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        sum += cell->weights[corner] * cell->rows[corner][figure];
    }
    return sum;
}

float poise_schedule_feedback(const Cell *cell, int input, const float *errors, const float *queue)
{
    float sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        const float *gain = cell->rows[corner] + FIGURES + input * COLUMNS;
        const float late = dot(gain + ERRORS, queue, INPUTS * DELAY_STEPS);
        sum += cell->weights[corner] * (dot(gain, errors, ERRORS) + late);
    }
    return sum;
}
