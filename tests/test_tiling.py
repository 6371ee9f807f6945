import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shrinkwave._native import threads
from shrinkwave.tiling import Tiling, box_sides

AXIS = st.tuples(st.integers(1, 30), st.integers(4, 30), st.integers(0, 5), st.integers(0, 9))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(AXIS, min_size=1, max_size=3))
def test_tiles_that_change_nothing_join_into_the_array(axes):
    shape, sides, guards, fades = zip(*axes, strict=True)
    array = np.random.default_rng(0).normal(size=shape)
    joined = Tiling.of(shape, sides, guards, fades).run(lambda tile: array[tile.window].copy(), float)
    np.testing.assert_allclose(joined, array, atol=1e-12)


def test_guards_are_dropped_and_neighbours_fade_into_each_other():
    def work(tile):
        result = np.full(tile.window[0].stop - tile.window[0].start, float(tile.place[0]))
        result[slice(3) if tile.place[0] else slice(-3, None)] = np.nan
        return result

    joined = Tiling.of((40,), (20,), guards=(3,), fades=(10,)).run(work, float)
    assert (joined[:15] == 0).all() and (joined[25:] == 1).all()
    assert (np.diff(joined[14:26]) > 0).all()


def test_the_result_does_not_depend_on_the_workers():
    def work(tile):
        return np.random.default_rng(tile.place).normal(size=np.empty((2, 90, 90))[tile.window].shape)

    results = []
    for workers in (1, 4):
        with threads.limit(workers):
            results.append(Tiling.of((2, 90, 90), (1, 16, 16), (2, 2), (8, 8)).run(work, np.float32))
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize(
    ("shape", "sides"), [((110, 110), (110, 110)), ((300, 400), (100, 100)), ((10, 5000), (10, 1000))]
)
def test_boxes_are_even_and_short_axes_are_whole(shape, sides):
    assert box_sides(shape, 100**2) == sides
