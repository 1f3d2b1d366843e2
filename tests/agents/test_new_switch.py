"""The shipped general models outlive a new switch."""

import numpy as np

from agents.models import Model
from agents.networks.sparse import general, rule_inputs
from tafl_env import Rules
from tafl_env.inputs.files import CONFIGS
from tafl_env.rules.switch import Switch
from tafl_env.rules.switches import SWITCHES

PATH = CONFIGS.parent / "agents" / "shipped" / "general-7.safetensors"


def test_a_general_model_plays_as_before_and_can_learn_the_new_input(monkeypatch):
    rules, count = Rules.load("magpie"), rule_inputs.SWITCHES
    before = Model.load(PATH).for_rules(rules).weights
    new = Switch(False, "king", "New", {}, {}, inputs={count: lambda rules: 1}, key="exit_fort")
    monkeypatch.setitem(SWITCHES, "new", new)
    for module in (rule_inputs, general):
        monkeypatch.setattr(module, "SWITCHES", count + 1)
    assert rule_inputs.switch_inputs(rules)[count] == 1
    model = Model.load(PATH)
    np.testing.assert_equal(model.for_rules(rules).weights, before)
    adopted = general.GeneralFamily().adopt(model, rules, model.architecture)
    assert len(adopted["switch_bias"]) == count + 1
