/* The state machine that decides whether any torque is sent, and the order of a step. */
#include "poise.h"

#include "poise_controller.h"
#include "poise_flung_watch.h"
#include "poise_imu_watch.h"
#include "poise_joint_watch.h"
#include "poise_limits.h"
#include "poise_screen.h"
#include "poise_wheel_watch.h"

static const PoiseCommand resting = RESTING_COMMAND;
static const PoiseGoal stand_still = {0, 0, 0, 0};

/* Every way out of POISE_ARMED holds until poise_arm is called again. */
static struct {
    PoiseMode state;
    Trouble trouble;      /* What ended the last time of being armed. */
    PoiseFault objection; /* What puts off arming. */
    bool begun;
    bool proven; /* It has balanced before, so its signs are right. */
    float armed_for, unchecked_for;
    PoiseSensors checked;
    Screen screen;
    ImuWatch imu;
    JointWatch joints;
    FlungWatch flung;
    WheelWatch wheels;
    Limits limits;
} loop;

/* Apart from the state, so that a step which it interrupts can't overwrite it. */
static volatile bool stopped;

static PoiseMode mode(void) { return stopped ? POISE_STOPPED : loop.state; }

void poise_arm(void)
{
    if (mode() == POISE_ARMED || stopped) return;
    loop.screen.comparing = false; /* The robot may have been moved. */
    loop.state = POISE_ARMING;
}

void poise_disarm(void) { loop.state = POISE_DISARMED; }

void poise_emergency_stop(void) { stopped = true; }

void poise_release_stop(void)
{
    if (!stopped) return;
    poise_disarm();
    stopped = false;
}

/* Stop driving the motors, or put off arming. */
static void trip(PoiseFault fault, int joint)
{
    if (loop.state == POISE_ARMED) {
        loop.state = POISE_FAULT;
        loop.trouble = (Trouble){fault, joint};
    } else if (loop.state == POISE_ARMING) {
        loop.objection = fault;
    }
}

static void check_joints(const PoiseSensors *reading)
{
    const Interval interval = {reading, &loop.checked, loop.limits.efforts, loop.unchecked_for,
                               loop.proven};
    const Trouble of_joints = poise_joint_watch_check(&loop.joints, &interval);
    const Trouble of_legs = poise_flung_watch_check(&loop.flung, &interval);
    const Trouble of_wheels = poise_wheel_watch_check(&loop.wheels, &interval, loop.joints.counts);
    if (of_joints.fault) trip(of_joints.fault, of_joints.joint);
    if (of_legs.fault) trip(of_legs.fault, of_legs.joint);
    if (of_wheels.fault) trip(of_wheels.fault, of_wheels.joint);
    loop.checked = *reading;
    loop.unchecked_for = 0;
}

static void start(const PoiseSensors *reading)
{
    poise_controller_start();
    poise_joint_watch_start(&loop.joints);
    poise_flung_watch_start(&loop.flung);
    poise_wheel_watch_start(&loop.wheels);
    loop.state = POISE_ARMED;
    loop.trouble.fault = POISE_NO_FAULT;
    loop.checked = *reading;
    loop.armed_for = loop.unchecked_for = 0;
}

/* Update the estimate, and the mode by what it shows. */
static void observe(PoiseSensors *reading, float dt)
{
    const PoiseFault fault = poise_imu_watch_check(&loop.imu, reading, dt);
    poise_controller_observe(reading, dt);
    loop.objection = POISE_NO_FAULT;
    if (fault) {
        trip(fault, NO_JOINT);
    } else if (mode() == POISE_ARMED) {
        loop.armed_for = later(loop.armed_for, dt);
        if (loop.armed_for > SUPERVISOR_PROVEN_AFTER) loop.proven = true;
        if (poise_controller_has_fallen()) loop.state = POISE_FALLEN;
        loop.unchecked_for += dt;
        if (loop.unchecked_for > JOINTS_PERIOD) check_joints(reading);
    } else if (mode() == POISE_ARMING) {
        if (!poise_limits_plausible(reading)) {
            loop.objection = POISE_BAD_READING;
        } else if (poise_controller_can_start()) {
            start(reading);
        }
    }
}

static void control(const PoiseSensors *reading, const PoiseGoal *goal, float dt)
{
    if (!goal ||
        !(fabsf(goal->forward) + fabsf(goal->turn) + fabsf(goal->height) + fabsf(goal->jump) <
          INPUTS_LARGEST)) {
        goal = &stand_still;
    }
    loop.limits.command = resting;
    poise_controller_command(reading, goal, lesser(dt, LOOP_LONGEST_STEP), &loop.limits.command);
    if (!poise_limits_apply(&loop.limits, reading)) {
        trip(POISE_BAD_COMMAND, NO_JOINT);
        poise_controller_reset(); /* A NaN would never leave the estimate. */
    }
}

PoiseMode poise_step(const PoiseSensors *sensors, const PoiseGoal *goal, PoiseCommand *command)
{
    Screen *screen = &loop.screen;
    if (!loop.begun) {
        poise_controller_reset();
        poise_joint_watch_reset(&loop.joints);
        loop.begun = true;
    }
    float before[POISE_JOINTS];
    memcpy(before, screen->last.velocity, sizeof before);
    const bool believed =
        poise_screen_admit(screen, sensors, loop.state, poise_imu_watch_lively(&loop.imu));
    if (screen->fault) trip(screen->fault, NO_JOINT);
    if (believed) {
        observe(&screen->last, screen->dt);
        if (mode() == POISE_ARMED) control(&screen->last, goal, screen->dt);
    }
    const PoiseMode now = mode();
    if (now == POISE_ARMED) {
        *command = loop.limits.command;
        loop.limits.limp = false;
        if (!believed) poise_limits_drop_wild_gains(sensors, &screen->last, command);
    } else {
        const bool faulted = loop.trouble.fault != POISE_NO_FAULT;
        poise_limits_watch_velocities(&loop.limits, sensors->velocity, before, believed, faulted);
        poise_limits_limp(&loop.limits, sensors, faulted ? loop.trouble.joint : NO_JOINT, command);
    }
    return now;
}

PoiseStatus poise_status(void)
{
    PoiseStatus status = {mode(), POISE_NO_FAULT, NO_JOINT, 0, 0, 0, 0, 0, 0};
    if (status.mode == POISE_ARMING) status.fault = loop.objection;
    if (status.mode == POISE_FAULT) {
        status.fault = loop.trouble.fault;
        status.joint = loop.trouble.joint;
    }
    poise_controller_report(&status);
    return status;
}
