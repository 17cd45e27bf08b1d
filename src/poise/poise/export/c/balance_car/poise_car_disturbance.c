#include "poise_car_disturbance.h"

#include "poise_car_reference.h"

static void remember(CarDisturbance *found, const Inertial *state)
{
    found->speed = state->speed;
    found->pitch_rate = state->pitch_rate;
    found->turn = state->turn;
}

/* Take the input and the momentum gained in dt. */
static void learn(Slow *slow, float given, float gained, float frequency, float rate, float dt)
{
    slow->quick += (given - gained / dt - slow->quick) * lesser(2 * frequency * dt, 1);
    /* The limit on the rate keeps a push from being taken for a slope. */
    slow->value += clip(0.35f * frequency * (slow->quick - slow->value), rate * frequency) * dt;
}

void poise_car_disturbance_start(CarDisturbance *found, const Inertial *state)
{
    *found = (CarDisturbance){.pitch = {DRIVE_TRIM, DRIVE_TRIM}};
    remember(found, state);
}

void poise_car_disturbance_update(CarDisturbance *found, const Inertial *state,
                                  const float torques[2], float dt)
{
    const float sped = state->speed - found->speed, turned = state->turn - found->turn;
    const float pitched = state->pitch_rate - found->pitch_rate;
    const float toppled = (SCALES_ROLLING * sped + SCALES_PITCHING * pitched) / SCALES_TOPPLING;
    const float driven = SCALES_TRAVEL * sped + SCALES_SWAY * pitched;
    const float drive = torques[LEFT] + torques[RIGHT], steer = torques[RIGHT] - torques[LEFT];
    const float rate = 0.15f * SCALES_TORQUE_PER_LEAN;
    remember(found, state);
    learn(&found->pitch, state->pitch, toppled / leverage(state->turn), SCALES_FREQUENCY, 0.03f,
          dt);
    learn(&found->drive, drive, driven, SCALES_FREQUENCY, rate, dt);
    learn(&found->steer, steer, SCALES_YAWING * turned, DISTURBANCE_STEERING, rate, dt);
    found->pitch.value = between(found->pitch.value, DRIVE_TRIM - DISTURBANCE_MOST_LEAN,
                                 DRIVE_TRIM + DISTURBANCE_MOST_LEAN);
}
