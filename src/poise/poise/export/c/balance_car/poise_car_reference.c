#include "poise_car_reference.h"

#include "poise_wheels.h"

void poise_car_reference_advance(CarReference *reference, const PoiseGoal *goal, float dt)
{
    const float speed = clip(goal->forward, DRIVE_MAX_SPEED);
    const float turn = limited_turn(goal->turn, speed, reference->speed_goal);

    /* A ramp through a critically damped filter has a finite jerk and snap. */
    const float change = clip(speed - reference->ramp, DRIVE_MAX_ACCELERATION * dt);
    const float smoothing = lesser(1.5f * SCALES_FREQUENCY, 0.4f / dt);
    const float snap = square(smoothing) * (change / dt - reference->acceleration) -
                       2 * smoothing * reference->jerk;
    reference->ramp += change;
    reference->jerk += snap * dt;
    reference->acceleration += reference->jerk * dt;
    reference->speed_goal += reference->acceleration * dt;
    if (change == 0 && fabsf(reference->acceleration) + fabsf(reference->jerk) < 1e-5f) {
        /* Settled. What rounding and uneven steps left over would otherwise stay for ever. */
        reference->speed_goal = reference->ramp;
        reference->acceleration = reference->jerk = 0;
    }
    const float per_lean = SCALES_ACCELERATION_PER_LEAN * leverage(reference->turn);
    const float height = SCALES_PITCHING / SCALES_ROLLING, pitching = snap / per_lean;
    reference->lean = reference->acceleration / per_lean;
    reference->lean_rate = reference->jerk / per_lean;
    reference->speed = reference->speed_goal - height * reference->lean_rate;
    reference->ahead -= reference->speed * dt;
    reference->drive =
        SCALES_TRAVEL * (reference->acceleration - height * pitching) + SCALES_SWAY * pitching;

    const float turning = clip(turn - reference->turn, DRIVE_MAX_TURN_ACCELERATION * dt);
    reference->turn += turning;
    reference->turned -= reference->turn * dt;
    reference->steer = SCALES_YAWING * turning / dt;
}
