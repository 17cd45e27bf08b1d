import numpy as np
import pytest

from poise import dynamics as dyn
from support import example_path
from support.mechanisms import arm_urdf, five_bar, link, model_of, random_model

BOX = '<collision><origin xyz="0.2 0 0"/><geometry><box size="0.4 0.1 0.1"/></geometry></collision>'
GOOD = np.array([0.0025, 0.021, 0.021])


def fore(inertia=GOOD, mass=1.5, com=(0.2, 0, 0), extra=BOX):
    return link("fore", mass, com, inertia, extra=extra)


@pytest.mark.parametrize("floating", [False, True])
def test_sound_models_pass(floating):
    for model in (
        model_of(arm_urdf(fore()), floating),
        model_of(arm_urdf(fore([0, 0.02, 0.02])), floating),
        random_model(0, 1, floating),
        random_model(8, 9, floating, True),
        dyn.Model(five_bar(), floating=floating),
    ):
        report = dyn.check(model)
        assert report.passed
        assert not report.faults
        assert len(report.identities) == 13


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        (fore([0.0025, 0.21, 0.021]), "larger than the other two"),
        (fore([-0.0025, 0.021, 0.021]), "none can be negative"),
        (fore([[0.02, 0.03, 0], [0.03, 0.02, 0], [0, 0, 0.02]]), "none can be negative"),
        (fore(GOOD * 1e3), "its shapes reach only"),
        (fore([1, 1, 1], mass=0.5), "its shapes reach only"),
        (fore(GOOD * 1e6, extra=""), "the whole robot spans"),
        (fore(com=(200, 0, 0)), "outside its shapes"),
        (fore(mass=0), "inertia but no mass"),
        (fore(mass=None), "'elbow' moves no mass"),
        (fore([0, 0, 0], com=(0, 0, 0), extra=""), "'elbow' can move with no inertia"),
    ],
    ids=lambda value: "" if "<" in value else value,
)
def test_the_link_with_the_wrong_inertia_is_named(part, cause):
    report = dyn.check(model_of(arm_urdf(part)))
    assert not report.passed
    assert {fault.link for fault in report.faults} == {"fore"}
    assert cause in report.faults[0].message


def test_an_inertia_that_is_only_unlikely_is_named_but_passes():
    report = dyn.check(model_of(arm_urdf(fore(GOOD * 1e-4))))
    assert report.passed
    assert [(fault.link, fault.certain) for fault in report.faults] == [("fore", False)]


def test_a_fault_is_found_in_a_link_that_is_merged_into_its_parent():
    text = arm_urdf().replace(link("hand", None), link("hand", 0.1, inertia=(1e-4, 1e-4, 3e-4)))
    assert [fault.link for fault in dyn.check(model_of(text)).faults] == ["hand"]


def test_a_model_that_no_longer_matches_its_links_fails_an_identity():
    model = model_of(arm_urdf())
    model.pinocchio.inertias[2].mass *= 1.01
    failed = [identity.name for identity in dyn.check(model).identities if not identity.holds]
    assert "M = sum(m Jv^T Jv + Jw^T I Jw)" in failed


def test_a_published_arm_passes_with_doubts_about_its_wrist():
    report = dyn.check(dyn.Model(example_path("ur5"), floating=False))
    assert report.passed
    assert "wrist_1_link" in {fault.link for fault in report.faults}  # 0.22 kg m² for 1.2 kg.
