import tracemalloc

import numpy as np
import pytest
import pywt
from numpy.testing import assert_allclose

import shrinkwave as sw
from shrinkwave.thresholds import BandByBand
from shrinkwave.transforms import Cosine, Fourier, ShortTimeFourier, SlidingCosine, StationaryWavelet, Wavelet

BASES = [
    Wavelet("db2", 3, "periodic"),
    Wavelet("sym4", 3),
    Wavelet("bior3.5", 2),
    StationaryWavelet("db2", 3),
    StationaryWavelet("haar", 2, "periodic"),
    Cosine(),
    Fourier(),
]


def divergence(denoise, y):
    units = np.eye(y.size).reshape(-1, *y.shape)
    turns = (1, 1j) if np.iscomplexobj(y) else (1,)
    return (
        sum(np.vdot(t * unit, denoise(y + 1e-7 * t * unit) - denoise(y)).real for unit in units for t in turns) / 1e-7
    )


def test_equals_the_textbook_recipe(rng):
    y = rng.standard_normal((45, 38))
    approximation, *details = pywt.wavedecn(y, "db3", level=2)
    shrunk = [{key: pywt.threshold(band, 0.8, "soft") for key, band in level.items()} for level in details]
    fit = sw.fit(y, sw.Shrinkage(Wavelet("db3", 2), "soft", 0.8), noise=1.0)
    assert_allclose(fit.estimate, pywt.waverecn([approximation, *shrunk], "db3")[:45, :38], atol=1e-12)
    assert [band.survivors for band in fit.bands] == [np.count_nonzero(b) for level in shrunk for b in level.values()]


@pytest.mark.parametrize("basis", BASES, ids=str)
@pytest.mark.parametrize("form", ["signal", "image", "complex"])
def test_dof_is_the_divergence(rng, basis, form):
    y = rng.standard_normal((9, 11) if form == "image" else 61)
    y = y + 1j * rng.standard_normal(61) if form == "complex" else y
    method = sw.Shrinkage(basis, sw.rules.ScaledSoft(2), 0.9)
    expected = divergence(lambda z: sw.denoise(z, method, noise=1.0), y)
    assert_allclose(sw.fit(y, method, noise=1.0).dof, expected, rtol=1e-4)


@pytest.mark.parametrize("basis", BASES[1:4], ids=str)
@pytest.mark.parametrize("turn", [0, 1j])
def test_sure_is_unbiased(rng, basis, turn):
    truth = 2 * pywt.data.demo_signal("Blocks", 256)[:256]
    y = truth + 0.5 * (rng.standard_normal((2000, 256)) + turn * rng.standard_normal((2000, 256)))
    fit = sw.fit(y, sw.Shrinkage(basis, "garrote", 1.0), noise=0.5, axes=-1)
    assert_allclose(fit.sure, np.sum(abs(fit.estimate - truth) ** 2), rtol=0.03)


def test_the_hard_rule_has_no_dof_and_no_sure(rng):
    fit = sw.fit(rng.standard_normal(256), sw.Shrinkage("haar", "hard", "universal"), noise="white")
    assert (fit.dof, fit.sure) == (None, None)
    assert "no degrees of freedom" in fit.summary()


def test_a_chosen_threshold_is_called_optimistic(rng):
    y = rng.standard_normal(256)
    assert "optimistic" in sw.fit(y, sw.Shrinkage(threshold="sure"), noise=1.0).summary()
    assert "optimistic" not in sw.fit(y, sw.Shrinkage(threshold="universal"), noise=1.0).summary()


def test_a_batch_equals_its_items(rng):
    y = rng.standard_normal((700, 300)).cumsum(axis=1) * rng.uniform(0.1, 10, (700, 1))
    batch = sw.denoise(y, sw.Shrinkage("db4"), noise="white", axes=-1)
    for item in (0, 350, 699):
        assert_allclose(batch[item], sw.denoise(y[item], sw.Shrinkage("db4"), noise="white"))


@pytest.mark.parametrize("basis", [Wavelet("sym4"), StationaryWavelet("sym4")], ids=str)
def test_known_error_bars_beat_one_level(rng, basis):
    truth, level = 3 * np.sin(np.arange(4096) / 150), np.geomspace(0.05, 2, 4096)
    y, method = truth + level * rng.standard_normal(4096), sw.Shrinkage(basis, "garrote", "universal")
    errors = [np.mean((sw.denoise(y, method, noise=noise) - truth) ** 2) for noise in (level, np.median(level))]
    assert errors[0] < errors[1] / 5


def test_an_estimator_of_ones_own(rng):
    class Halve(BandByBand):
        def estimate(self, z):
            return z / 2, np.full(z.shape, 0.5)

    y = rng.standard_normal(100)
    fit = sw.fit(y, sw.Shrinkage("identity", estimator=Halve()), noise=3.0)
    assert_allclose(fit.estimate, y / 2)
    assert fit.dof == 50
    with pytest.raises(ValueError, match="one or the other"):
        sw.Shrinkage(rule="soft", estimator=Halve())


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_error_bars_of_any_spread(rng, dtype):
    y = rng.standard_normal(256).astype(dtype)
    estimate = sw.denoise(y, sw.Shrinkage(Wavelet("haar", 3), "soft", "universal"), noise=np.repeat([1e-200, 1], 128))
    assert_allclose(estimate[:128], y[:128], atol=1e-5)
    assert estimate[128:].std() < 0.6


@pytest.mark.parametrize("choice", [{"threshold": "fdr"}, {"estimator": "james-stein"}], ids=str)
def test_a_transform_with_no_band_to_shrink(choice):
    fit = sw.fit([1.0, 5.0, 2.0], sw.Shrinkage(SlidingCosine(1), **choice), noise=1.0)
    assert_allclose([*fit.estimate, fit.dof], [1, 5, 2, 3])


def test_many_short_items_in_many_bands_take_little_memory(rng):
    y, method = rng.standard_normal((400, 32)), sw.Shrinkage(ShortTimeFourier())
    sw.denoise(y[:2], method, noise=1.0, axes=-1)
    tracemalloc.start()
    sw.denoise(y, method, noise=1.0, axes=-1, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6


@pytest.mark.parametrize("basis", [Wavelet("sym4"), StationaryWavelet("db2", 3), SlidingCosine(16)], ids=str)
@pytest.mark.parametrize("estimator", ["james-stein", "block-james-stein"])
@pytest.mark.parametrize("turn", [0, 1j])
def test_dof_count_what_the_coefficients_of_a_group_do_to_each_other(rng, basis, estimator, turn):
    y, method = (
        2 * rng.standard_normal(96) + 2 * turn * rng.standard_normal(96),
        sw.Shrinkage(basis, estimator=estimator),
    )
    expected = divergence(lambda z: sw.denoise(z, method, noise=1.0), y)
    assert_allclose(sw.fit(y, method, noise=1.0).dof, expected, rtol=0.04)


@pytest.mark.parametrize("basis", [ShortTimeFourier(16), SlidingCosine(8)], ids=str)
def test_dof_in_a_frame_of_windows(rng, basis):
    y, method = rng.standard_normal(61), sw.Shrinkage(basis, "garrote", 0.9)
    assert_allclose(sw.fit(y, method, noise=1.0).dof, divergence(lambda z: sw.denoise(z, method, noise=1.0), y), 1e-4)


def test_a_number_is_the_threshold_whatever_the_noise(rng):
    counts = rng.poisson(400 + 390 * np.sin(np.arange(8000) / 300))
    method = sw.Shrinkage("sym8", "soft", 30)
    assert_allclose(sw.denoise(counts, method), sw.denoise(counts, method, noise=1.0))
    with pytest.raises(ValueError, match="Poisson noise is shrunk in other"):
        sw.denoise(counts, method, noise="poisson")
    clean = np.repeat([0.0, 3.0, -0.5], 50)
    assert_allclose(sw.fit(clean, sw.Shrinkage("identity", "soft", 1.0)).estimate, sw.shrink(clean, 1.0))


@pytest.mark.parametrize("noise", ["auto", "white"])
def test_the_noise_is_measured_where_the_signal_is_sparse(rng, noise):
    own = sw.transforms.Orthogonal(np.linalg.qr(rng.standard_normal((512, 512))).Q)
    for basis in (own, Fourier()):
        theta = np.where(np.arange(512) % 50 == 49, 60.0, 0.0)
        truth = basis.inverse(basis.forward(theta).with_values(theta))
        fit = sw.fit(truth + rng.standard_normal(512), sw.Shrinkage(basis), noise=noise)
        assert 0.85 < fit.sigma < 1.15
        assert np.mean((fit.estimate - truth) ** 2) < 0.15


def test_a_batch_of_different_noises_reports_every_items_bands(rng):
    wave = np.sin(np.arange(4000) / 90)
    y = np.stack([rng.normal(wave, 0.1), rng.poisson(30 + 28 * wave)])
    fit = sw.fit(y, sw.Shrinkage(), axes=-1)
    assert len(fit.noise.parts) == 2
    alone = [sw.fit(row, sw.Shrinkage(), noise=part) for row, part in zip(y, fit.noise.parts, strict=True)]
    assert_allclose(fit.bands[-1].threshold, np.concatenate([each.bands[-1].threshold for each in alone]))
