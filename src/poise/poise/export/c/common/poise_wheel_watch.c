#include "poise_wheel_watch.h"

#include "poise_wheels.h"

#define MOST_COUNTED 1000 /* A counter stops here, so that it can't overflow. */

typedef struct {
    float strong;    /* A torque that no unknown friction can hide. */
    float fast;      /* A speed that no error of the estimate can account for. */
    float very_fast; /* One that no hand twists the robot at. */
} Evidence;

static const Evidence evidence[2] = WHEEL_EVIDENCE;

static int counted(int count) { return count < MOST_COUNTED ? count + 1 : count; }

static bool is_driven(const WatchedWheel *wheel) { return wheel->pushing > 1 + LATE_CHECKS; }

void poise_wheel_watch_start(WheelWatch *watch)
{
    watch->now = poise_controller_rolling();
    watch->drift = 0;
    for (int side = LEFT; side <= RIGHT; side++) {
        watch->wheels[side] = (WatchedWheel){.agreed = watch->wheels[side].agreed};
    }
}

static void measure(WheelWatch *watch, const Interval *interval, int side)
{
    WatchedWheel *wheel = &watch->wheels[side];
    const PoiseSensors *reading = interval->reading, *last = interval->last;
    const int i = wheels[side].joint;
    const float sign = wheels[side].sign, position = reading->position[i];
    const float expected = (reading->velocity[i] + last->velocity[i]) / 2 * interval->dt;
    const bool still = position == last->position[i] && fabsf(expected) >= rounding(position);
    const float moved = still ? 0 : wheel_step(position, last->position[i], expected, INFINITY);
    const float torque =
        watch->now.rigid ? watch->now.momenta.torques[side] : sign * interval->efforts[i];
    const int held = torque * wheel->torque > 0 ? counted(wheel->pushing) : 1;
    wheel->speed = sign * moved / interval->dt;
    wheel->torque = torque;
    wheel->pushing = fabsf(torque) > evidence[side].strong ? held : 0;
}

/* Say whether a wheel that reads as still is rolling, by the IMU and one more witness. */
static bool misses_the_ground(WheelWatch *watch, int side, float dt)
{
    WatchedWheel *wheel = &watch->wheels[side];
    const WatchedWheel *other = &watch->wheels[1 - side];
    wheel->corrected += watch->now.corrected;
    const float ground = watch->now.rates[side];
    const float by_imu = ground - wheel->corrected / wheels[side].radius;
    const float least = evidence[side].fast / 2 + lesser(wheel->count, WATCH_COARSEST) / dt / 2;
    const bool moving = ground * by_imu > 0 && lesser(fabsf(ground), fabsf(by_imu)) > least;
    /* A robot that is carried moves with still wheels too, but neither wheel is then driven. */
    const bool gripping =
        fabsf(other->speed - watch->now.rates[1 - side]) < 0.6f * fabsf(other->speed);
    const bool driven = is_driven(wheel) && (wheel->count < INFINITY || other->speed != 0);
    wheel->missing = moving && (driven || gripping) ? wheel->missing + 1 : 0;
    return wheel->missing >= JOINTS_PROOFS;
}

/* Say whether an encoder keeps accelerating as much as the IMU does, the other way.
 * Only changes of acceleration count, since an error of tilt looks like a steady one. */
static bool mirrors_the_imu(WheelWatch *watch, const Interval *interval, int side)
{
    WatchedWheel *wheel = &watch->wheels[side];
    const int i = wheels[side].joint;
    const float read = interval->reading->velocity[i] - interval->last->velocity[i];
    const float felt = watch->now.rates[side] - watch->before.rates[side] -
                       watch->now.corrected / wheels[side].radius;
    const float by_encoder = wheels[side].sign * read / interval->dt - wheel->usual[0];
    const float by_imu = felt / interval->dt - wheel->usual[1];
    wheel->usual[0] += 0.15f * by_encoder;
    wheel->usual[1] += 0.15f * by_imu;
    if (fabsf(by_imu) * wheels[side].radius > WATCH_LEAST_JOLT) {
        if (by_encoder * by_imu > 0) {
            wheel->mirrored = 0;
            wheel->agreed = counted(wheel->agreed);
        } else if (fabsf(by_encoder + by_imu) < 0.35f * fabsf(by_imu)) {
            wheel->mirrored++;
        } else if (wheel->mirrored) {
            wheel->mirrored--;
        }
    }
    /* Noise mirrors the IMU now and then, so an encoder that has been right gets more doubt. */
    return wheel->mirrored >= 5 + wheel->agreed / 2 || wheel->mirrored >= 15;
}

/* Note whether a tyre keeps outrunning the ground, though torque and friction oppose it. */
static void count_slipping(WatchedWheel *wheel, int side, float ground, float dt)
{
    const float against = -copysignf(1, wheel->torque), speed = against * wheel->speed;
    const float slip = speed - against * ground;
    const float step = lesser(wheel->count, WATCH_COARSEST) / dt;
    if (lesser(speed, slip) < evidence[side].fast + step) {
        wheel->slipping = 0;
    } else if (!wheel->slipping || speed < 0.95f * wheel->slip_from - step) {
        wheel->slipping = 1;
        wheel->slip_from = speed;
    } else {
        wheel->slipping++;
    }
}

/* Note whether a car moves as under the opposite torque, with no push to blame. */
static void count_opposing(WheelWatch *watch, int side, float dt)
{
    WatchedWheel *wheel = &watch->wheels[side];
    const Momenta *before = &watch->before.momenta, *now = &watch->now.before_correction;
    const float against = -copysignf(1, wheel->torque), strong = evidence[side].strong;
    const float felt = against * (now->wheels[side] - before->wheels[side]) / dt;
    /* Wherever above the axle a push acts, it adds less than this to what is felt. */
    const float push =
        against * ((now->whole - before->whole) / dt - (now->toppling + before->toppling) / 2);
    /* A hand may twist the car against its steering, but not fast. */
    const bool balancing = against * (wheel->torque + watch->wheels[1 - side].torque) < -strong;
    const bool racing = against * wheel->speed > evidence[side].very_fast;
    const bool opposed = felt - greater(push, -push / 4) > 0.7f * strong && (balancing || racing);
    wheel->opposing = opposed ? wheel->opposing + 1 : 0;
}

static bool runs_backwards(WheelWatch *watch, const Interval *interval, int side)
{
    WatchedWheel *wheel = &watch->wheels[side];
    const float mean = (watch->before.rates[side] + watch->now.rates[side]) / 2;
    const float ground = mean - watch->drift / wheels[side].radius;
    count_slipping(wheel, side, ground, interval->dt);
    if (watch->now.rigid) count_opposing(watch, side, interval->dt);
    /* A wrong sign is likely in a robot that has never balanced, and fells it fast. */
    const bool contrary = wheel->speed * ground < 0 &&
                          lesser(fabsf(wheel->speed), fabsf(ground)) > evidence[side].fast;
    const int proofs = wheel->slipping > wheel->opposing ? wheel->slipping : wheel->opposing;
    const bool likely = !interval->proven && (contrary || wheel->slipping == proofs);
    return proofs + likely >= JOINTS_PROOFS;
}

Trouble poise_wheel_watch_check(WheelWatch *watch, const Interval *interval, const float *counts)
{
    const float dt = interval->dt;
    watch->before = watch->now;
    watch->now = poise_controller_rolling();
    watch->drift = watch->drift * expf(-dt / WATCH_DRIFT_TIME) + watch->now.corrected;
    for (int side = LEFT; side <= RIGHT; side++) {
        watch->wheels[side].count = counts[wheels[side].joint];
        measure(watch, interval, side);
    }
    for (int side = LEFT; side <= RIGHT; side++) {
        WatchedWheel *wheel = &watch->wheels[side];
        if (wheel->speed != 0) {
            wheel->missing = 0;
            wheel->corrected = 0;
        } else if (misses_the_ground(watch, side, dt)) {
            return (Trouble){POISE_FROZEN_ENCODER, wheels[side].joint};
        }
        if (mirrors_the_imu(watch, interval, side)) return (Trouble){POISE_REVERSED, NO_JOINT};
        if (!is_driven(wheel)) {
            wheel->slipping = wheel->opposing = 0;
        } else if (runs_backwards(watch, interval, side)) {
            return against_its_torque(interval, wheels[side].joint);
        }
    }
    return (Trouble){POISE_NO_FAULT, NO_JOINT};
}
