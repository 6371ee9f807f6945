import numba
import numpy as np
import pytest

from shrinkwave.rules import RULES, ScaledSoft
from shrinkwave.shrinkers import Thresholded, Wiener


@pytest.mark.parametrize("name", RULES)
def test_the_gain_of_a_rule_shrinks_as_the_rule_does(name):
    rule, values = RULES[name](), np.linspace(0, 9, 30)
    gains = [Thresholded(rule, 2.0).gain(value**2, 2.0**2) for value in values]
    np.testing.assert_allclose(gains * values, rule(values, 2.0), atol=1e-6)


def test_wiener_keeps_half_at_its_threshold_and_nothing_of_nothing():
    assert Wiener().gain(4.0, 4.0) == pytest.approx(0.5)
    assert Wiener().gain(0.0, 0.0) == 0


def test_kernels_close_over_a_gain_that_every_threshold_shares():
    gain = Thresholded(ScaledSoft(3), 1.0).gain
    assert gain is Thresholded(ScaledSoft(3), 2.0).gain
    compiled = numba.njit(lambda energy, limit: gain(energy, limit))
    assert compiled(np.float32(4), np.float32(1)) == pytest.approx(15 / 16)
    assert compiled.nopython_signatures[0].return_type == numba.float32
