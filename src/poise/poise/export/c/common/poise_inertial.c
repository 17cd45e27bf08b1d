#include "poise_inertial.h"

static const float body_from_imu[3][3] = BODY_FROM_IMU;
static const float lever[3] = IMU_LEVER; /* From the point that odometry follows, in the body. */

static void in_body(const float vector[3], float turned[3])
{
    for (int i = 0; i < 3; i++) turned[i] = dot(body_from_imu[i], vector, 3);
}

static void to_heading(const Inertial *state, const float vector[3], float turned[3])
{
    const float sin_pitch = sinf(state->pitch), cos_pitch = cosf(state->pitch);
    const float sin_roll = sinf(state->roll), cos_roll = cosf(state->roll);
    const float up = vector[2] * cos_pitch - vector[0] * sin_pitch;
    turned[0] = vector[0] * cos_pitch + vector[2] * sin_pitch;
    turned[1] = vector[1] * cos_roll - up * sin_roll;
    turned[2] = up * cos_roll + vector[1] * sin_roll;
}

static void level(Inertial *state, const float up[3])
{
    state->roll = atan2f(up[1], sqrtf(square(up[0]) + square(up[2])));
    state->pitch = atan2f(-up[0], up[2]);
}

static void add_yaw(Inertial *state, float angle)
{
    state->turned += angle;
    state->yaw = wrapped(state->yaw + angle);
}

/* Add these to the rates of roll, pitch and yaw that the gyro will show from now on. */
static void learn_bias(Inertial *state, float roll, float pitch, float yaw)
{
    const float sine = sinf(state->pitch), cosine = cosf(state->pitch);
    state->bias[0] = clip(state->bias[0] - (roll * cosine - yaw * sine), INERTIAL_MOST_BIAS);
    state->bias[1] = clip(state->bias[1] - pitch, INERTIAL_MOST_BIAS);
    state->bias[2] = clip(state->bias[2] - (roll * sine + yaw * cosine), INERTIAL_MOST_BIAS);
}

static void take_tilt(Inertial *state, const float orientation[4])
{
    const float x = orientation[0], y = orientation[1], z = orientation[2], w = orientation[3];
    const float up_in_imu[3] = {2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)};
    const float roll = state->roll, pitch = state->pitch;
    float up[3];
    in_body(up_in_imu, up);
    level(state, up);
    if (greater(fabsf(state->roll - roll), fabsf(state->pitch - pitch)) < 0.02f) { /* No jump. */
        learn_bias(state, 0.5f * (state->roll - roll), 0.5f * (state->pitch - pitch), 0);
    }
}

/* Start again if the robot is still, and gravity is far from where it is believed to be. */
static void recover(Inertial *state, const float force[3], float dt)
{
    const float size = norm(force, 3);
    const bool still = fabsf(size - GRAVITY) < 0.05f * GRAVITY && norm(state->rates, 3) < 0.3f;
    float believed[3];
    to_heading(state, force, believed);
    const bool lost = still && believed[2] < 0.96f * size;
    state->lost_for = lost ? state->lost_for + dt : 0;
    if (lost && (state->lost_for > 0.05f || believed[2] < 0.8f * size)) {
        level(state, force);
        state->age = state->ahead = state->aside = 0;
        state->translated = false;
    }
}

void poise_inertial_rotate(Inertial *state, const PoiseSensors *reading, float dt, bool balancing)
{
    const float roll_rate = state->roll_rate, pitch_rate = state->pitch_rate, turn = state->turn;
    const float sine = sinf(state->pitch), cosine = cosf(state->pitch);
    float *rates = state->rates, force[3];
    in_body(reading->angular_velocity, rates);
    in_body(reading->linear_acceleration, force);
    for (int i = 0; i < 3; i++) rates[i] -= state->bias[i];
    state->roll_rate = rates[0] * cosine + rates[2] * sine;
    state->turn = (rates[2] * cosine - rates[0] * sine) / greater(cosf(state->roll), 0.1f);
    state->pitch_rate = rates[1] - state->turn * sinf(state->roll);
    state->travelled = state->turned = 0;
    if (state->rotated) {
        state->roll += (roll_rate + state->roll_rate) * dt / 2;
        state->pitch += (pitch_rate + state->pitch_rate) * dt / 2;
        add_yaw(state, (turn + state->turn) * dt / 2);
    } else if (fabsf(norm(force, 3) - GRAVITY) < 0.2f * GRAVITY) {
        level(state, force);
    }
    state->rotated = true;
    if (fabsf(state->roll) > HALF_TURN / 2) {
        state->roll = copysignf(HALF_TURN, state->roll) - state->roll;
        state->pitch += HALF_TURN;
        add_yaw(state, HALF_TURN);
    }
    state->pitch = wrapped(state->pitch);
    state->fused = has_orientation(reading);
    if (state->fused) {
        take_tilt(state, reading->orientation);
    } else if (!balancing) {
        state->age = lesser(state->age, 1);
        recover(state, force, dt);
    }
    to_heading(state, force, state->acceleration);
    state->acceleration[2] -= GRAVITY;
}

static void correct(Inertial *state, float pitch_error, float roll_error, float turn, float dt)
{
    /* A tyre's real track is not the drawn one, so in a turn the gyro is believed. */
    const float straight = 1 / (1 + square(state->turn / 0.1f));
    float roll_bias = 0, pitch_bias = 0;
    state->yaw_error = state->yaw_error * (1 - dt) + (turn - state->turn) * dt * straight;
    state->yaw_error = clip(state->yaw_error, 0.05f);
    add_yaw(state, state->yaw_error * dt);
    if (!state->fused) {
        /* As a straight-line fit would, trust the first readings much and later ones less. */
        state->age = later(state->age, dt);
        const float young = 4 / (state->age + greater(12 / state->bandwidth, 12 * dt));
        const float gain = greater(young, INERTIAL_TILT_GAIN);
        /* Large errors are slip. */
        const float step = dt / (1 + (square(pitch_error) + square(roll_error)) / 0.04f);
        state->pitch += gain * pitch_error * step;
        state->roll += gain * roll_error * step;
        /* In a turn, the error that a bias leaves is swept round by up to a right angle. */
        const float learning = lesser(gain / 4, 0.5f / gain) * step;
        roll_bias = learning * (gain * roll_error - state->turn * pitch_error);
        pitch_bias = learning * (gain * pitch_error + state->turn * roll_error);
    }
    learn_bias(state, roll_bias, pitch_bias, 0.25f * state->yaw_error * dt);
}

void poise_inertial_translate(Inertial *state, float speed, float sideways, float turn, float dt)
{
    const float x = state->rates[0], y = state->rates[1], z = state->rates[2];
    const float swing_in_body[3] = {y * lever[2] - z * lever[1], z * lever[0] - x * lever[2],
                                    x * lever[1] - y * lever[0]};
    float swing[3];
    to_heading(state, swing_in_body, swing);
    if (!state->translated) {
        /* From rest, since a single reading of a coarse encoder says nothing of speed. */
        state->translated = true;
        state->speed = state->sideways = 0;
        state->imu_speed = swing[0];
        state->imu_sideways = swing[1];
        return;
    }
    const float along =
        state->imu_speed + (state->acceleration[0] + state->turn * state->imu_sideways) * dt;
    const float mean_along = (along + state->imu_speed) / 2;
    const float across =
        state->imu_sideways + (state->acceleration[1] - state->turn * mean_along) * dt;
    const float travelled = (state->speed + along - swing[0]) * dt / 2;
    const float slid = (state->sideways + across - swing[1]) * dt / 2;

    const float pole = expf(-state->bandwidth * dt); /* Twice over: critically damped. */
    const float stiffness = square((1 - pole) / dt), most = INERTIAL_MOST_CORRECTION / stiffness;
    const float ahead = clip(state->ahead + speed * dt - travelled, most);
    const float aside = clip(state->aside + sideways * dt - slid, most);
    state->ahead = ahead * pole * pole;
    state->aside = aside * pole * pole;
    state->imu_speed = along + stiffness * ahead * dt;
    state->imu_sideways = across + stiffness * aside * dt;
    state->corrected += stiffness * ahead * dt;
    state->speed = state->imu_speed - swing[0];
    state->sideways = state->imu_sideways - swing[1];
    state->travelled = travelled + ahead - state->ahead;
    correct(state, stiffness * ahead / GRAVITY, -stiffness * aside / GRAVITY, turn, dt);
}

void poise_inertial_report(const Inertial *state, PoiseStatus *status)
{
    status->roll = state->roll;
    status->pitch = state->pitch;
    status->yaw = state->yaw;
    status->speed = state->speed;
    status->turn = state->turn;
}
