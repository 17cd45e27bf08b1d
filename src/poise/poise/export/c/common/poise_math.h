/* Small functions of floats that every part uses. */
#ifndef POISE_MATH_H
#define POISE_MATH_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "poise.h"
#include "poise_numbers.h"

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "-ffast-math, -Ofast and -ffinite-math-only remove the checks for NaN. Leave them out."
#endif

#define HALF_TURN 3.14159265f
#define WHOLE_TURN 6.28318531f
#define EULER 2.71828183f
#define PERIOD (1 / POISE_RATE)

enum { LEFT, RIGHT };

/* fminf and fmaxf are library calls on a Cortex-M4, and they hide a NaN. */
static inline float lesser(float a, float b) { return b < a ? b : a; }
static inline float greater(float a, float b) { return b > a ? b : a; }
static inline float between(float x, float low, float high)
{
    return lesser(greater(x, low), high);
}
static inline float clip(float x, float limit) { return between(x, -limit, limit); }
static inline float square(float x) { return x * x; }

/* Return +1 for the left side and -1 for the right. */
static inline float side_sign(int side) { return side == LEFT ? 1.0f : -1.0f; }

/* Return the same angle from -pi to pi. */
static inline float wrapped(float angle)
{
    return fabsf(angle) <= HALF_TURN ? angle : remainderf(angle, WHOLE_TURN);
}

/* Advance a timer. It stops long after anything waits for it, and before it grows coarse. */
static inline float later(float timer, float dt) { return lesser(timer + dt, 100.0f); }

/* Return how far rounding may have moved an angle that its driver never wraps, once it matters. */
static inline float rounding(float angle)
{
    return fabsf(angle) < 1000 ? 0.0f : 2 * FLT_EPSILON * fabsf(angle);
}

/* Return a wheel's velocity over the last step. The newer one does while the angle corrects it. */
static inline float step_velocity(float position, float velocity, float before)
{
    return rounding(position) > 0 ? (velocity + before) / 2 : velocity;
}

/* Return how far a wheel turned: by its position, or by its velocity where that is in doubt.
 * Some drivers wrap their angles, and some set them to zero when they restart. */
static inline float wheel_step(float position, float before, float expected, float largest_count)
{
    const float missed = wrapped(position - before - expected);
    const bool believed = fabsf(missed) < largest_count && fabsf(missed) > rounding(position);
    return believed ? expected + missed : expected;
}

static inline float dot(const float *a, const float *b, int count)
{
    float sum = 0;
    for (int i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

static inline float norm(const float *a, int count) { return sqrtf(dot(a, a, count)); }

static inline float apart(const float *a, const float *b, int count)
{
    float sum = 0;
    for (int i = 0; i < count; i++) sum += square(a[i] - b[i]);
    return sqrtf(sum);
}

static inline bool same(const float *a, const float *b, int count)
{
    for (int i = 0; i < count; i++) {
        if (a[i] != b[i]) return false;
    }
    return true;
}

static inline bool has_orientation(const PoiseSensors *reading)
{
    return dot(reading->orientation, reading->orientation, 4) > 0;
}

static inline void drop_orientation(PoiseSensors *reading)
{
    memset(reading->orientation, 0, sizeof reading->orientation);
}

#endif
