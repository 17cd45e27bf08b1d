/* Virtual model control: from the forces of the virtual legs to what each motor is told.
 *
 * The springs and dampers that act on a motor's own motion are also handed to its driver, as gains
 * about the reading that the command answers. With no delay they add nothing. With one, they bring
 * that part of the feedback up to date, which is what keeps a light leg or a slipping wheel steady.
 */
#ifndef POISE_MOTORS_H
#define POISE_MOTORS_H

#include "poise_estimator.h"

/* Along a leg, in N/m and N s/m. */
typedef struct {
    float stiffness, damping;
} Spring;

/* Return a leg's spring. A nearly straight leg gets more, or its knee would be slack. A leg in the
 * air gets no more than its motors' drivers can take over, since it is far too light for a delay.
 */
Spring poise_motors_spring(const Leg *leg, bool on_ground);

/* Return the torque that a wheel's driver takes back because the tyre slips. */
float poise_motors_slip_loss(const Side *side);

/* Command a wheel's torque about +y, and hold it to the speed of the ground. */
void poise_motors_drive_wheel(PoiseCommand *command, const Side *side, float torque, bool gripping);

/* Command a leg's motors, and return the force along the leg that they really give. */
float poise_motors_drive_leg(PoiseCommand *command, const PoiseSensors *reading, const Leg *leg,
                             int side, Loads loads, Spring spring);

#endif
