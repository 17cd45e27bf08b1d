/* One leg as a virtual telescoping leg: from encoders to length and angle, and back to torques. */
#ifndef POISE_LEG_H
#define POISE_LEG_H

#include "poise_linkage.h"

typedef struct {
    Linkage linkage;
    int joints[MOST_MOTORS];    /* Each motor's index among the robot's joints. */
    bool periodic[MOST_MOTORS]; /* Whether a whole turn of it changes nothing. */
    int working_count;
    int working[2];             /* The one or two motors that set length and angle. */
    float home[MOST_VARIABLES]; /* The variables in the stance. */
    float home_mobility;
} LegModel;

/* In the body frame. A positive angle puts the wheel behind the hip. */
typedef struct {
    const LegModel *model;
    float variables[MOST_VARIABLES];
    float length, angle, carrier_angle;
    float length_rate, angle_rate, carrier_rate;
    float along[MOST_MOTORS], around[MOST_MOTORS], carrier[MOST_MOTORS]; /* Those by each motor. */
    Plane moment[ROW], swinging; /* See poise_linkage_moment. */
    float mobility;              /* Zero at a singularity; its sign tells the knee's side. */
    float sway;  /* The forward momentum that the leg gains for each m/s of stretch. */
    bool closed; /* If not, this is the last state on the way at which the loops do close. */
} Leg;

/* What a leg is to carry. */
typedef struct {
    float force; /* The ground's, along the leg towards the hip. */
    float hip;   /* The torque about +y that the body puts on the leg. */
    float wheel; /* The wheel motor's, about +y. */
    Plane up;    /* Gravity's size, turned by the body's pitch. */
} Loads;

void poise_leg_reset(Leg *leg, int side);

void poise_leg_follow(Leg *leg, const PoiseSensors *reading);

/* Return one motor's effort, with the leg's own weight made up for. */
float poise_leg_effort(const Leg *leg, int motor, const Loads *loads);

#endif
