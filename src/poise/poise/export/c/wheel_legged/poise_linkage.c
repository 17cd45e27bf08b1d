#include "poise_linkage.h"

/* A Newton step below this is the last. It is well above a float's rounding, and leaves an error of
 * about its square. */
#define SETTLED 5e-5f

static void clear(Plane row[ROW]) { memset(row, 0, ROW * sizeof *row); }

/* Return where a loop's two passive variables lie in a row. */
static int end_of(const Linkage *linkage, int loop)
{
    return variable_count(linkage) - 2 * loop - 1;
}

static void place(const Linkage *linkage, const float *variables, Placement *placed)
{
    placed->pivots[0] = (Plane){0, 0};
    placed->turns[0] = (Plane){1, 0};
    for (int i = 0; i < linkage->bar_count; i++) {
        const Bar *bar = &linkage->bars[i];
        const float moved = variables[bar->variable] - bar->drawn, angle = bar->spin * moved;
        const Plane turn = placed->turns[bar->parent];
        const Plane offset = plus(bar->offset, scaled(bar->slide, moved));
        placed->pivots[i + 1] = plus(placed->pivots[bar->parent], times(turn, offset));
        placed->turns[i + 1] = times(turn, (Plane){cosf(angle), sinf(angle)});
    }
}

/* Add sign times a point's position and derivatives to a row. */
static void add_point(const Linkage *linkage, const Placement *placed, Point point, float sign,
                      Plane row[ROW])
{
    const Plane where =
        plus(placed->pivots[point.bar], times(placed->turns[point.bar], point.offset));
    row[0] = plus(row[0], scaled(where, sign));
    for (int i = point.bar; i > 0; i = linkage->bars[i - 1].parent) {
        const Bar *bar = &linkage->bars[i - 1];
        const Plane turning = scaled(quarter_turned(minus(where, placed->pivots[i])), bar->spin);
        const Plane motion = plus(turning, times(placed->turns[i], bar->slide));
        row[bar->variable + 1] = plus(row[bar->variable + 1], scaled(motion, sign));
    }
}

/* Remove the passive variables of the first so many loops from a row. */
static void eliminate(const Linkage *linkage, const Placement *placed, int loops, Plane row[ROW])
{
    for (int loop = 0; loop < loops; loop++) {
        const int end = end_of(linkage, loop);
        for (int i = 0; i < end; i++) {
            row[i] = plus(row[i], scaled(row[end], placed->closures[loop][0][i]));
            row[i] = plus(row[i], scaled(row[end + 1], placed->closures[loop][1][i]));
        }
    }
}

/* Find how a loop's passive joints must move, unless it is singular or wrongly assembled. */
static bool find_closure(const Linkage *linkage, Placement *placed, int loop)
{
    const int end = end_of(linkage, loop);
    Plane gap[ROW];
    clear(gap);
    add_point(linkage, placed, linkage->loops[loop].a, 1, gap);
    add_point(linkage, placed, linkage->loops[loop].b, -1, gap);
    eliminate(linkage, placed, loop, gap);
    const Plane a = gap[end], b = gap[end + 1];
    const float determinant = cross(a, b), least = 1e-6f * sqrtf(inner(a, a) * inner(b, b));
    if (!(determinant * linkage->loops[loop].assembly > least + 1e-15f)) return false;
    for (int i = 0; i < end; i++) {
        placed->closures[loop][0][i] = cross(b, gap[i]) / determinant;
        placed->closures[loop][1][i] = cross(gap[i], a) / determinant;
    }
    return true;
}

bool poise_linkage_close(const Linkage *linkage, float *variables, Placement *placed)
{
    for (int attempt = 0; attempt < FOLLOWER_NEWTON_STEPS; attempt++) {
        float steps[ROW] = {1},
              longest = 0; /* All of each gap is to close, with the motors still. */
        place(linkage, variables, placed);
        for (int loop = 0; loop < linkage->loop_count; loop++) {
            if (!find_closure(linkage, placed, loop)) return false;
        }
        for (int loop = linkage->loop_count - 1; loop >= 0; loop--) {
            const int end = end_of(linkage, loop);
            for (int joint = 0; joint < 2; joint++) {
                steps[end + joint] = dot(placed->closures[loop][joint], steps, end);
                longest = greater(longest, fabsf(steps[end + joint]));
            }
        }
        const float share = longest > LINKAGE_LONGEST_STEP ? LINKAGE_LONGEST_STEP / longest : 1;
        for (int i = linkage->motor_count; i < variable_count(linkage); i++) {
            variables[i] += share * steps[i + 1];
        }
        if (longest < SETTLED) return true;
    }
    return false;
}

void poise_linkage_wheel(const Linkage *linkage, const Placement *placed, Plane row[ROW])
{
    clear(row);
    add_point(linkage, placed, linkage->wheel, 1, row);
    eliminate(linkage, placed, linkage->loop_count, row);
}

void poise_linkage_carrier(const Linkage *linkage, const Placement *placed, const float *variables,
                           Plane row[ROW])
{
    for (int i = 0; i < ROW; i++) row[i] = (Plane){linkage->carrier[i], 0};
    eliminate(linkage, placed, linkage->loop_count, row);
    row[0].z = linkage->carrier[0] + dot(linkage->carrier + 1, variables, variable_count(linkage));
}

Plane poise_linkage_moment(const Linkage *linkage, const Placement *placed, Plane row[ROW])
{
    Plane below[MOST_BARS + 1], swinging = {0, 0};
    memset(below, 0, sizeof below);
    clear(row);
    for (int i = linkage->bar_count; i > 0; i--) {
        const Bar *bar = &linkage->bars[i - 1];
        const Plane pivot = placed->pivots[i], turn = placed->turns[i];
        below[i] = plus(below[i], plus(scaled(pivot, bar->mass), times(turn, bar->moment)));
        below[bar->parent] = plus(below[bar->parent], below[i]);
        const Plane about_pivot = minus(below[i], scaled(pivot, bar->load));
        const Plane gain =
            plus(scaled(quarter_turned(about_pivot), bar->spin), times(turn, bar->heave));
        row[bar->variable + 1] = plus(row[bar->variable + 1], gain);
        if (bar->top) swinging = plus(swinging, below[i]);
    }
    row[0] = below[0];
    eliminate(linkage, placed, linkage->loop_count, row);
    return swinging;
}
