/* The balance car's controller: an LQR about a smooth reference, with disturbances cancelled. */
#include "poise_car_disturbance.h"
#include "poise_car_estimator.h"
#include "poise_car_reference.h"
#include "poise_controller.h"
#include "poise_wheels.h"

#define STATES 6

/* For each wheel: on the errors of state, then on the torques that are on their way. */
static const float gain[2][STATES + 2 * DELAY_STEPS] = GAIN;
static const float torque_limits[2] = DRIVE_TORQUE_LIMITS;
static const float tilt_range[2] = DRIVE_TILT_RANGE; /* Backward and forward, to the ground. */

static CarEstimator estimator;
static const Inertial *const state = &estimator.state;
static bool balancing;

/* The queues hold pairs of torques, oldest first. */
static struct {
    CarReference reference;
    CarDisturbance found;
    float feedback[2 * (DELAY_STEPS + 1)]; /* The last DELAY_STEPS are on their way. */
    float sent[2 * (DELAY_STEPS + 1)];     /* What the linear model felt. */
    float speeds[2];
    float rested;
} car;

static float tilt(void) { return state->pitch - DRIVE_TRIM; }

static float whole_tilt(void) { return sqrtf(square(tilt()) + square(state->roll)); }

static bool is_clear_of_ground(float share)
{
    return tilt() > -share * tilt_range[0] && tilt() < share * tilt_range[1];
}

static void enqueue(float *queue, float left, float right)
{
    for (int i = 0; i < 2 * DELAY_STEPS; i++) queue[i] = queue[i + 2];
    queue[2 * DELAY_STEPS + LEFT] = left;
    queue[2 * DELAY_STEPS + RIGHT] = right;
}

void poise_controller_reset(void)
{
    poise_car_estimator_reset(&estimator);
    balancing = false;
}

void poise_controller_observe(const PoiseSensors *reading, float dt)
{
    poise_car_estimator_update(&estimator, reading, dt, balancing);
    if (balancing) {
        car.reference.ahead += state->travelled;
        car.reference.turned += state->turned;
    } else {
        estimator.state.corrected = 0;
    }
    balancing = false;
}

bool poise_controller_can_start(void)
{
    return is_clear_of_ground(0.85f) && whole_tilt() < CAR_START_TILT;
}

void poise_controller_start(void)
{
    memset(&car, 0, sizeof car);
    memcpy(car.speeds, estimator.wheel_rates, sizeof car.speeds);
    poise_car_disturbance_start(&car.found, state);
}

static void regulate(float torques[2])
{
    CarReference *reference = &car.reference;
    /* A car that was carried off, or held back, does not race to make up for it. */
    reference->ahead = clip(reference->ahead, 4 * DRIVE_MOST_DISTANCE_ERROR);
    reference->turned = clip(reference->turned, CAR_MOST_YAW_ERROR);
    const float errors[STATES] = {
        clip(reference->ahead, DRIVE_MOST_DISTANCE_ERROR) / leverage(state->turn),
        (state->speed - reference->speed) / leverage(state->turn),
        state->pitch - car.found.pitch.value - reference->lean,
        state->pitch_rate - reference->lean_rate,
        reference->turned,
        state->turn - reference->turn,
    };
    for (int side = LEFT; side <= RIGHT; side++) {
        torques[side] = -dot(gain[side], errors, STATES) -
                        dot(gain[side] + STATES, car.feedback + 2, 2 * DELAY_STEPS);
    }
}

/* Return what the linear model makes of these torques at one encoder, in rad/s^2. */
static float wheel_acceleration(const float torques[2], int side)
{
    const float drive = torques[LEFT] + torques[RIGHT] - car.found.drive.value;
    const float steer = torques[RIGHT] - torques[LEFT] - car.found.steer.value;
    const float toppling = SCALES_TOPPLING * (state->pitch - car.found.pitch.value);
    const float determinant = SCALES_TRAVEL * SCALES_PITCHING - SCALES_SWAY * SCALES_ROLLING;
    const float forward = (drive * SCALES_PITCHING - SCALES_SWAY * toppling) / determinant;
    const float pitching = (SCALES_TRAVEL * toppling - SCALES_ROLLING * drive) / determinant;
    const float turning = steer / SCALES_YAWING * MODEL_D / 2;
    return (forward - side_sign(side) * turning) / MODEL_R - pitching;
}

/* Return the torque that the URDF's joint friction and a leaning turn take from one wheel. */
static float beyond_linear(const float torques[2], int side)
{
    /* In a turn, the force that keeps a leaning body on its circle twists the car. */
    const float ahead = MODEL_LENGTH * sinf(state->pitch - car.found.pitch.value);
    const float twist =
        MODEL_M_B * ahead * state->speed * state->turn * 2 * MODEL_R / square(MODEL_D);
    const float offset = -side_sign(side) * MODEL_D / 2, lag = (DELAY_STEPS + 0.5f) * PERIOD;
    const float rate = estimator.wheel_rates[side] + lag * wheel_acceleration(torques, side);
    /* Coulomb friction goes by the reference: by its measured sign it would chatter. */
    const float wanted = (car.reference.speed_goal + offset * car.reference.turn) / MODEL_R;
    return wheels[side].damping * rate + wheels[side].friction * clip(2 * wanted, 1) +
           offset * twist;
}

void poise_controller_command(const PoiseSensors *reading, const PoiseGoal *goal, float dt,
                              PoiseCommand *command)
{
    float linear[2], known[2], torques[2];
    (void)reading;
    balancing = true;
    poise_car_reference_advance(&car.reference, goal, dt);
    poise_car_disturbance_update(&car.found, state, car.sent, dt);
    const float drive = car.reference.drive + car.found.drive.value;
    const float steer = car.reference.steer + car.found.steer.value;
    const float forward[2] = {(drive - steer) / 2, (drive + steer) / 2};
    regulate(linear);
    for (int side = LEFT; side <= RIGHT; side++) linear[side] += forward[side];
    share_torque(linear, torque_limits[LEFT], torque_limits[RIGHT]);
    for (int side = LEFT; side <= RIGHT; side++) {
        known[side] = TAKES_SPEED ? 0 : beyond_linear(linear, side);
        torques[side] = linear[side] + known[side];
    }
    share_torque(torques, torque_limits[LEFT], torque_limits[RIGHT]);
    for (int side = LEFT; side <= RIGHT; side++) linear[side] = torques[side] - known[side];
    enqueue(car.sent, linear[LEFT], linear[RIGHT]);
    enqueue(car.feedback, linear[LEFT] - forward[LEFT], linear[RIGHT] - forward[RIGHT]);

    car.rested = is_clear_of_ground(0.9f) ? 0 : car.rested + dt;
    for (int side = LEFT; side <= RIGHT; side++) {
        const Wheel *wheel = &wheels[side];
        if (TAKES_SPEED) {
            const float speed = car.speeds[side] + wheel_acceleration(linear, side) * dt;
            car.speeds[side] = clip(speed, wheel->top_speed);
            command->velocity[wheel->joint] = wheel->sign * car.speeds[side];
        } else {
            command->effort[wheel->joint] = wheel->sign * torques[side];
        }
    }
}

bool poise_controller_has_fallen(void)
{
    return whole_tilt() > CAR_FALL_TILT || car.rested > CAR_RESTING_TIME;
}

static Momenta momenta_at(float speed)
{
    const float driven = (SCALES_TRAVEL * speed + SCALES_SWAY * state->pitch_rate) / 2;
    const float steered = SCALES_YAWING * state->turn / 2;
    return (Momenta){
        {driven - steered, driven + steered},
        {car.sent[LEFT], car.sent[RIGHT]},
        SCALES_ROLLING * speed + SCALES_PITCHING * state->pitch_rate,
        SCALES_TOPPLING * leverage(state->turn) * (state->pitch - car.found.pitch.value),
    };
}

Rolling poise_controller_rolling(void)
{
    const float rate = state->speed / MODEL_R - state->pitch_rate;
    const float half_turn = state->turn * MODEL_D / 2 / MODEL_R, corrected = state->corrected;
    estimator.state.corrected = 0;
    return (Rolling){
        {rate - half_turn, rate + half_turn},
        corrected,
        true,
        momenta_at(state->speed - corrected),
        momenta_at(state->speed),
    };
}

void poise_controller_report(PoiseStatus *status) { poise_inertial_report(state, status); }
