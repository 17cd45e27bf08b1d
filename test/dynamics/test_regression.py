import numpy as np

from poise import dynamics as dyn
from support.mechanisms import arm_urdf, close, model_of, over_random_states


@over_random_states()
def test_the_regressor_gives_the_torques(state, random):
    a = random.normal(size=len(state.v))
    pi = list(dyn.parameters(state.model, drives=True).values())
    torque = dyn.inverse_dynamics(state, a) + dyn.friction_torques(state)
    close(dyn.regressor(state, a, drives=True) @ pi, torque)


@over_random_states(rotors=[False], examples=10)
def test_fewer_base_parameters_give_the_same_torques(state, random):
    a, base = random.normal(size=len(state.v)), dyn.base_parameters(state.model)
    regressor = dyn.regressor(state, a)
    assert len(base.names) < regressor.shape[1]
    close(regressor[:, base.columns] @ base.values, dyn.inverse_dynamics(state, a), 1e-7)


def test_a_planar_arm_has_the_textbook_s_six():
    base = dyn.base_parameters(model_of(arm_urdf()))
    by_hand = {
        "upper.mx": 2 * 0.3 + 1.5 * 0.5,
        "upper.mz": 0,
        "upper.Iyy": 0.05 + 2 * 0.3**2 + 1.5 * 0.5**2,
        "fore.mx": 1.5 * 0.25,
        "fore.mz": 0,
        "fore.Iyy": 0.03 + 1.5 * 0.25**2,
    }
    assert base.names == tuple(by_hand)
    close(base.values, list(by_hand.values()))


def test_base_parameters_are_recovered_from_torques():
    model = model_of(arm_urdf(elbow='<dynamics damping="0.2" friction="0.5"/>'))
    base, rows, torques = dyn.base_parameters(model, drives=True), [], []
    for q, v, a in np.random.default_rng(5).normal(size=(20, 3, 2)):
        state = model.state(q, v)
        rows.append(dyn.regressor(state, a, drives=True)[:, base.columns])
        torques.append(dyn.inverse_dynamics(state, a) + dyn.friction_torques(state))
    fitted = np.linalg.lstsq(np.vstack(rows), np.concatenate(torques), rcond=None)[0]
    close(fitted, base.values)
    close(fitted[base.names.index("elbow.friction")], 0.5)
