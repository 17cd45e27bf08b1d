import re

from poise import dynamics
from poise.dynamics.state_file import read_state
from support import ROOT
from support.mechanisms import arm_urdf, close, model_of

PAGE = (ROOT / "docs" / "dynamics.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_examples_run_in_order_and_their_assertions_hold():
    examples, names = blocks("python"), {}
    assert len(examples) >= 5
    for example in examples:
        exec(example, names)


def test_the_state_file_is_read(tmp_path):
    (tmp_path / "state.yaml").write_text(blocks("yaml")[0])
    state = read_state(model_of(arm_urdf(), floating=True), tmp_path / "state.yaml")
    close(state.q, [0, 0, 0.5, 0, 0, 0, 1, 0.3, -0.9])
    close(state.v, [0.2, 0, 0, 0, 0, 0, 1.1, 0])


def test_every_public_name_is_on_the_page():
    assert [name for name in dynamics.__all__ if not re.search(rf"`{name}\b", PAGE)] == []
