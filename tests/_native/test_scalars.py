import numpy as np

from shrinkwave._native.compile import kernel
from shrinkwave._native.elementary import exp, log
from shrinkwave._native.pointers import address, call


def test_the_polynomials_agree_with_the_library():
    @kernel
    def both(values, out):
        for i in range(values.size):
            out[0, i], out[1, i] = exp(values[i]), log(1.0 + abs(values[i]))

    values = np.concatenate([np.linspace(-700, 700, 1001), np.linspace(-1, 1, 1001)])
    out = np.empty((2, len(values)))
    both(values, out)
    np.testing.assert_allclose(out, [np.exp(values), np.log(1 + abs(values))], rtol=1e-13)


def test_numba_still_gives_the_address_and_the_calling_convention_of_a_compiled_function():
    apply = kernel(lambda where: call(where, 2.0, 3.0, 5.0))
    assert [apply(address(formula)) for formula in (lambda a, b, c: a * b - c, lambda a, b, c: 7)] == [1.0, 7.0]
