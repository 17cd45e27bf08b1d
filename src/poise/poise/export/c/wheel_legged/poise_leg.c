#include "poise_leg.h"

static const LegModel models[2] = LEG_MODELS;

void poise_leg_reset(Leg *leg, int side)
{
    *leg = (Leg){.model = &models[side]};
    memcpy(leg->variables, models[side].home, sizeof leg->variables);
}

/* Follow a long move in strides, so that the loops stay assembled as they were. */
static bool move_to(Leg *leg, const float *positions, Placement *placed)
{
    const LegModel *model = leg->model;
    const Linkage *linkage = &model->linkage;
    float moves[MOST_MOTORS] = {0}, before[MOST_VARIABLES], furthest = 0;
    for (int i = 0; i < linkage->motor_count; i++) {
        moves[i] = positions[model->joints[i]] - leg->variables[i];
        if (model->periodic[i]) moves[i] = wrapped(moves[i]);
        furthest = greater(furthest, fabsf(moves[i]));
    }
    const float needed = lesser(FOLLOWER_MOST_STRIDES, furthest / FOLLOWER_STRIDE);
    const int strides = linkage->loop_count ? 1 + (int)needed : 1;
    for (int left = strides - 1; left >= 0; left--) {
        memcpy(before, leg->variables, sizeof before);
        for (int i = 0; i < linkage->motor_count; i++) {
            leg->variables[i] =
                positions[model->joints[i]] - moves[i] * (float)left / (float)strides;
        }
        if (!poise_linkage_close(linkage, leg->variables, placed)) {
            memcpy(leg->variables, before, sizeof before);
            poise_linkage_close(linkage, before, placed);
            return false;
        }
    }
    return true;
}

static void find_mobility(Leg *leg, Plane outwards)
{
    const LegModel *model = leg->model;
    const int first = model->working[0], last = model->working[model->working_count - 1];
    leg->mobility = leg->along[first];
    leg->sway = 0;
    if (first == last) return;
    leg->mobility = leg->along[first] * leg->around[last] - leg->along[last] * leg->around[first];
    if (fabsf(leg->mobility) > 0.2f * fabsf(model->home_mobility)) {
        const Plane moved = minus(scaled(leg->moment[first + 1], leg->around[last]),
                                  scaled(leg->moment[last + 1], leg->around[first]));
        leg->sway = cross(moved, outwards) / leg->mobility;
    }
}

void poise_leg_follow(Leg *leg, const PoiseSensors *reading)
{
    const Linkage *linkage = &leg->model->linkage;
    Placement placed;
    Plane wheel[ROW], carrier[ROW];
    memset(&placed, 0, sizeof placed);
    leg->closed = move_to(leg, reading->position, &placed);
    leg->swinging = poise_linkage_moment(linkage, &placed, leg->moment);
    poise_linkage_wheel(linkage, &placed, wheel);
    poise_linkage_carrier(linkage, &placed, leg->variables, carrier);
    leg->length = greater(sqrtf(inner(wheel[0], wheel[0])), 1e-12f);
    leg->angle = atan2f(-wheel[0].x, -wheel[0].z);
    leg->carrier_angle = carrier[0].z;
    leg->length_rate = leg->angle_rate = leg->carrier_rate = 0;
    const Plane outwards = scaled(wheel[0], 1 / leg->length);
    for (int i = 0; i < linkage->motor_count; i++) {
        const float rate = reading->velocity[leg->model->joints[i]];
        leg->along[i] = inner(outwards, wheel[i + 1]);
        leg->around[i] = cross(outwards, wheel[i + 1]) / leg->length;
        leg->carrier[i] = carrier[i + 1].z;
        leg->length_rate += leg->along[i] * rate;
        leg->angle_rate += leg->around[i] * rate;
        leg->carrier_rate += leg->carrier[i] * rate;
    }
    find_mobility(leg, outwards);
}

float poise_leg_effort(const Leg *leg, int motor, const Loads *loads)
{
    const float swing = loads->hip - loads->wheel + times(loads->up, leg->swinging).x;
    return loads->force * leg->along[motor] + swing * leg->around[motor] +
           loads->wheel * leg->carrier[motor] + times(loads->up, leg->moment[motor + 1]).z;
}
