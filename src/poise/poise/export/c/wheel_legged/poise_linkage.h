/* Any planar linkage as plain data, and the algorithm that closes its loops.
 *
 * A point of the body's side view is the complex number z + i x, measured from the hip, so turning
 * it about +y is a multiplication. The variables are the positions of the motors and then of the
 * passive joints, two for each loop. A row holds a quantity followed by its derivative by each
 * variable. Closing a loop removes the last two variables from every row.
 */
#ifndef POISE_LINKAGE_H
#define POISE_LINKAGE_H

#include "poise_math.h"

#define ROW (MOST_VARIABLES + 1)

typedef struct {
    float z, x;
} Plane;

static inline Plane plus(Plane a, Plane b) { return (Plane){a.z + b.z, a.x + b.x}; }
static inline Plane minus(Plane a, Plane b) { return (Plane){a.z - b.z, a.x - b.x}; }
static inline Plane scaled(Plane a, float by) { return (Plane){a.z * by, a.x * by}; }
static inline Plane quarter_turned(Plane a) { return (Plane){-a.x, a.z}; }
static inline float inner(Plane a, Plane b) { return a.z * b.z + a.x * b.x; }
static inline float cross(Plane a, Plane b) { return a.z * b.x - a.x * b.z; }

static inline Plane times(Plane a, Plane b)
{
    return (Plane){a.z * b.z - a.x * b.x, a.z * b.x + a.x * b.z};
}

/* A joint and the rigid body that it moves. Vectors are as they lie in the drawn pose. */
typedef struct {
    int parent;   /* Counted from 1; 0 is the robot's body. */
    int variable; /* The one that moves it; a mimic joint has its leader's. */
    float drawn;  /* That variable's value in the drawn pose. */
    Plane offset; /* From the parent's pivot to this one. */
    float spin;   /* Its turn for each unit of the variable. */
    Plane slide;  /* Its travel for each. */
    float mass;
    Plane moment; /* Its own first moment of mass about its pivot. */
    float load;   /* Its mass with that of all the bars that hang from it. */
    Plane heave;  /* The first moment that the load gains by sliding. */
    bool top;     /* Whether the swinging part of the leg hangs from it. */
} Bar;

typedef struct {
    int bar;
    Plane offset; /* From that bar's pivot. */
} Point;

/* Two points that a hinge holds together. The first loop fixes the last two variables. */
typedef struct {
    Point a, b;
    float assembly; /* Its sign tells the two ways of closing the loop apart. */
} Loop;

typedef struct {
    int motor_count, bar_count, loop_count;
    Bar bars[MOST_BARS]; /* Parents come before their children. */
    Loop loops[MOST_LOOPS];
    Point wheel;
    float carrier[ROW]; /* The turn of the bar that carries the wheel, at zero variables. */
} Linkage;

/* Where the bars lie. Entry 0 is the robot's body. */
typedef struct {
    Plane pivots[MOST_BARS + 1], turns[MOST_BARS + 1];
    float closures[MOST_LOOPS][2][ROW]; /* The moves of each loop's two passive joints, as rows. */
} Placement;

static inline int variable_count(const Linkage *linkage)
{
    return linkage->motor_count + 2 * linkage->loop_count;
}

/* Close the loops by changing the passive variables, and say whether they are assembled rightly. */
bool poise_linkage_close(const Linkage *linkage, float *variables, Placement *placed);

/* Each of these finds a row over the motors alone: the wheel's axis; the carrier's turn, in z; and
 * the leg's first moment of mass, whose swinging part is returned. */
void poise_linkage_wheel(const Linkage *linkage, const Placement *placed, Plane row[ROW]);
void poise_linkage_carrier(const Linkage *linkage, const Placement *placed, const float *variables,
                           Plane row[ROW]);
Plane poise_linkage_moment(const Linkage *linkage, const Placement *placed, Plane row[ROW]);

#endif
