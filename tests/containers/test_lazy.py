import dask
import dask.array as da
import numpy as np
import pytest
from dask.callbacks import Callback
from distributed import Client, LocalCluster, as_completed
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import shrinkwave as sw
from shrinkwave.containers import lazy as tiles
from shrinkwave.containers import lazy_tiles
from shrinkwave.methods.base import Outcome


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    """Tiles that cut a small array as the real ones cut a large one."""
    monkeypatch.setattr(tiles, "TILE_SAMPLES", (2**15, 2**16, 2**15))
    monkeypatch.setattr(tiles, "FORMULA_SAMPLES", tiles.TILE_SAMPLES)
    monkeypatch.setattr(tiles, "UNCUT_SAMPLES", 2**16)
    monkeypatch.setattr(lazy_tiles, "REGION_SAMPLES", 2**17)
    monkeypatch.setattr(tiles, "GUARD", (2**10, 16, 4))
    monkeypatch.setattr(tiles, "WHOLE_SAMPLES", 2**16)
    monkeypatch.setattr(tiles, "MOSAIC_SAMPLES", 2**16)
    monkeypatch.setattr(tiles, "PIECE", (2**11, 64, 16))


@pytest.fixture
def long_clean():
    time = np.arange(2**17)
    return np.sin(time / 40) * np.cos(time / 900) + (time % 700 > 400)


@pytest.fixture
def long_noisy(long_clean, rng):
    return rng.normal(long_clean, 0.2)


class ReportsLevel:
    """A method whose estimate is the noise level that it was told."""

    def apply(self, stack, noise, explain=False):
        return Outcome(np.broadcast_to(noise.level, stack.shape).astype(stack.dtype), "the level")


class Sink:
    """A store that keeps nothing."""

    def __init__(self, shape):
        self.shape = shape

    def __setitem__(self, window, values):
        pass


class Halves:
    def apply(self, stack, noise, explain=False):
        return Outcome(stack / 2, "half")


class ReportsCorner:
    """A method whose estimate is its first sample, so that no two tiles agree."""

    def apply(self, stack, noise, explain=False):
        return Outcome(np.full_like(stack, stack.flat[0]), "the corner")


@settings(max_examples=12)
@given(st.sampled_from([(100_001,), (3, 70_000), (700, 2, 650), (70, 3, 81, 79), (9, 5, 3000)]), st.data())
def test_every_sample_comes_back_in_its_place_for_any_axes_and_chunks(shape, data):
    axes = data.draw(st.sets(st.sampled_from(range(len(shape)))).map(lambda axes: [*axes | {len(shape) - 1}]))
    chunks = tuple(data.draw(st.integers(1 + length // 5, length)) for length in shape)
    values = np.arange(np.prod(shape)).reshape(shape)
    assert_array_equal(sw.denoise(da.from_array(values, chunks), Halves(), noise=1, axes=axes), values / 2)


def test_tiles_that_disagree_fade_into_each_other():
    ramp = np.add.outer(np.arange(768), np.arange(768))
    joined = sw.denoise(da.from_array(ramp, 90), ReportsCorner(), noise=1).compute()
    assert np.ptp(joined) == 2 * (512 - 8 - 16)
    assert max(np.abs(np.diff(joined, axis=axis)).max() for axis in (0, 1)) < 2 * 256 / 16


@pytest.mark.parametrize(("shape", "chunks"), [((2**22,), 40_000), ((2560, 2560), 200)])
def test_only_a_small_part_of_the_array_is_in_memory_at_once(shape, chunks):
    data, held = da.random.default_rng(0).standard_normal(shape, chunks=chunks, dtype=np.float32), []

    def measure(key, result, tasks, state, worker):
        held.append(sum(value.nbytes for value in state["cache"].values() if type(value) is np.ndarray))

    with Callback(posttask=measure):
        da.store(sw.denoise(data, Halves(), noise="white"), Sink(shape), scheduler="sync", lock=False)
    assert max(held) < 0.15 * data.nbytes


def test_chunks_of_no_length_and_a_chain_of_tasks_are_read_correctly(long_noisy):
    data = da.from_array(long_noisy, ((5, 0, long_noisy.size - 5),)).rechunk(((0, 70_000, long_noisy.size - 70_000),))
    assert_array_equal(sw.denoise(sw.denoise(data, Halves(), noise=1), Halves(), noise=1), long_noisy / 4)


def test_nothing_is_computed_until_it_is_asked_for(long_noisy):
    data = da.from_array(long_noisy.astype(np.float32), 10_000)
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("computed")):
        result = sw.denoise(data)
    assert (result.chunks, result.dtype) == (data.chunks, np.float32)


@pytest.mark.parametrize(("method", "length"), [("auto", 2**17), ("fast", 2**22 + 9)])
def test_a_signals_error_is_that_of_the_result_in_memory(method, length, rng, monkeypatch):
    if method == "fast":
        monkeypatch.undo()  # quick enough for tiles of the real size
    clean = np.cumsum(rng.normal(size=length) * (rng.random(length) < 0.01)) + np.sin(np.arange(length) / 15)
    noisy = rng.normal(clean, 0.3)
    lazy, whole = sw.denoise(da.from_array(noisy, length // 10), method).compute(), sw.denoise(noisy, method)
    assert np.mean((lazy - clean) ** 2) == pytest.approx(np.mean((whole - clean) ** 2), rel=0.01)


def test_an_image_has_the_same_error_and_no_seams(rng):
    rows, columns = np.ogrid[:512, :512]
    clean = np.sin(rows / 9) * np.cos(columns / 13) + ((rows + 2 * columns) % 90 > 40)
    noisy = rng.normal(clean, 0.3)
    lazy, whole = sw.denoise(da.from_array(noisy, 100), "fast").compute() - clean, sw.denoise(noisy, "fast") - clean
    assert np.mean(lazy**2) == pytest.approx(np.mean(whole**2), rel=0.03)  # these small tiles see fewer patches
    for axis in 0, 1:
        jumps = [np.mean(np.diff(error, axis=axis) ** 2, axis=1 - axis) for error in (lazy, whole)]
        assert_allclose(*(each[248:264] for each in jumps), rtol=0.15)  # where the tiles fade into each other
        assert_allclose(*jumps, rtol=0.35)  # a tile's own grid of patches changes a line as a shift by a pixel does


def test_the_result_does_not_depend_on_the_chunks(long_noisy):
    assert_array_equal(*(sw.denoise(da.from_array(long_noisy, size), "fast") for size in (7_777, -1)))


def test_all_tiles_share_one_model(long_noisy):
    levels = sw.denoise(da.from_array(long_noisy, 10_000), ReportsLevel(), noise="white", outliers="remove").compute()
    assert_allclose(levels, levels[0])
    assert levels[0] == pytest.approx(0.2, rel=0.05)


def test_a_varying_level_is_followed_across_tiles(long_clean, rng):
    sigma = np.linspace(0.1, 0.5, long_clean.size)
    levels = sw.denoise(da.from_array(rng.normal(long_clean, sigma), 10_000), ReportsLevel(), outliers="remove")
    assert np.mean(np.abs(levels / sigma - 1)).compute() < 0.06


@pytest.mark.parametrize("shape", [(3, 70_000), (5, 20, 1000)])
def test_items_of_a_batch_keep_their_own_level(shape, rng):
    sigma = rng.uniform(1, 10, (*shape[:-1], 1))
    noisy = rng.normal(0, sigma, shape)
    for noise in "auto", sw.fit(noisy, "fast", axes=-1).noise:
        levels = sw.denoise(da.from_array(noisy), ReportsLevel(), axes=-1, noise=noise, outliers="remove")
        assert_allclose(levels.mean(axis=-1, keepdims=True), sigma, rtol=0.15)


@pytest.mark.parametrize("container", [np.asarray, da.from_array])
def test_error_bars_are_cut_with_the_data(long_noisy, container):
    bars = np.linspace(1, 2, long_noisy.size)
    assert_allclose(sw.denoise(da.from_array(long_noisy, 10_000), ReportsLevel(), noise=container(bars)), bars)


def test_error_bars_for_one_axis_broadcast_across_lanes():
    bars = np.linspace(1, 2, 800)
    result = sw.denoise(da.ones((900, 800), chunks=100), ReportsLevel(), noise=da.from_array(bars, 70))
    assert_allclose(result, np.broadcast_to(bars, result.shape))


def test_a_threshold_that_is_a_number_is_applied_to_counts_as_in_memory(long_clean, rng, monkeypatch):
    monkeypatch.setattr(tiles, "FORMULA_SAMPLES", tiles.TILE_SAMPLES)
    counts, method = rng.poisson(20 * (long_clean + 1.1)), sw.Shrinkage(sw.transforms.Wavelet("db2", 4), "soft", 8.0)
    assert_allclose(sw.denoise(da.from_array(counts, 10_000), method), sw.denoise(counts, method), atol=1e-9)
    assert sw.Denoiser(method).fit(counts.reshape(32, -1)).noise_ == ("white",)


def test_no_noise_gives_the_input_exactly(long_noisy):
    counts = (1000 * long_noisy).astype(np.int16)
    assert_array_equal(sw.denoise(da.from_array(counts, 10_000), noise=0), counts.astype(float), strict=True)


def test_missing_samples_and_blank_tiles_stay_missing(long_noisy, long_clean):
    long_noisy[25_000:105_000] = long_noisy[5] = np.nan
    fit = sw.fit(da.ma.masked_invalid(da.from_array(long_noisy, 10_000)), "fast")
    estimate = fit.estimate.compute()
    assert_array_equal(estimate.mask, np.isnan(long_noisy))
    assert np.std(estimate - long_clean) < 0.08


def test_noise_that_the_mosaic_misses_is_still_removed(monkeypatch, rng):
    monkeypatch.setattr(tiles, "MOSAIC_SAMPLES", 2**11)
    data = np.zeros(2**17)
    data[:20_000] = rng.normal(5, 1, 20_000)
    assert sw.denoise(da.from_array(data), "fast")[:19_000].std().compute() < 0.2


def test_a_fit_has_a_lazy_estimate_and_the_story_of_an_excerpt(long_clean, rng):
    data = da.from_array(long_clean + lfilter([0.2], [1, -0.6], rng.normal(size=long_clean.size)), 10_000)
    fit = sw.fit(data, "fast")
    assert isinstance(fit.residual, da.Array)
    assert_array_equal(fit.estimate, sw.denoise(data, "fast"))
    assert fit.noise.kinds == ("correlated",)
    assert "excerpt [64000:99840]" in fit.summary()
    view = next(fit.views(x=2 * np.arange(data.size)))
    assert_array_equal(view.data[0], data[64000:99840])
    assert view.x[0] == 2 * 64000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise": "pink"}, "unknown"),
        ({"noise": -1}, "at least 0"),
        ({"noise": da.ones(3)}, "broadcast"),
        ({"missing": "x"}, "keep"),
    ],
)
def test_a_wrong_argument_is_refused_at_once(options, message):
    with pytest.raises(ValueError, match=message):
        sw.denoise(da.zeros(10**6), **options)


def test_a_cluster_gives_the_same_result_even_when_it_loses_a_worker(long_noisy):
    data = da.from_array(np.tile(long_noisy, 4), 2**15)
    expected = sw.denoise(data, "fast").compute()
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster) as client:
        assert_array_equal(sw.denoise((2 * data[: 2**17]).persist(), noise=0), 2 * long_noisy)
        blocks = client.compute(list(sw.denoise(data, "fast").to_delayed()))
        first = next(as_completed(blocks))
        (holder, *_) = client.who_has([first])[first.key]
        next(nanny for nanny in cluster.workers.values() if nanny.worker_address == holder).process.process.kill()
        assert_array_equal(np.concatenate(client.gather(blocks)), expected)
