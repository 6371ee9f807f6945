"""Real recordings keep what their owners measure."""

import numpy as np
import pytest

import shrinkwave as sw


def column(data, name):
    return np.genfromtxt(data / "signals" / name, delimiter=",", skip_header=1)[:, 1]


def test_weak_diffraction_peaks_keep_their_height_and_area(data):
    counts = column(data, "noisy_xrd_counts.csv")
    fit = sw.fit(counts)
    assert fit.noise.kinds == ("poisson",)
    for near in (1720, 2515, 3100, 3320):
        top = near - 30 + fit.estimate[near - 30 : near + 30].argmax()
        assert fit.estimate[top - 3 : top + 4].mean() == pytest.approx(counts[top - 3 : top + 4].mean(), rel=0.07)
        assert fit.estimate[top - 40 : top + 40].sum() == pytest.approx(counts[top - 40 : top + 40].sum(), rel=0.015)


def test_transits_keep_their_depth_and_blanks_stay(data):
    flux = column(data, "noisy_kepler_lightcurve.csv")
    estimate = sw.denoise(flux)
    assert np.array_equal(np.isnan(estimate), np.isnan(flux))
    depths = [np.nanmean(curve[500:1000]) - np.nanmean(curve[1170:1260]) for curve in (estimate, flux)]
    assert depths[0] == pytest.approx(depths[1], rel=0.005)
    assert np.nanmedian(np.abs(np.diff(estimate))) < 0.1 * np.nanmedian(np.abs(np.diff(flux)))


def test_the_soil_loggers_jump_stays_sharp(data):
    temperature = column(data, "noisy_soil_temperature_quantised.csv")
    fit = sw.fit(temperature)
    assert fit.noise.step == pytest.approx(0.0625)
    assert np.diff(fit.estimate).min() == pytest.approx(np.diff(temperature).min(), rel=0.02)
    assert np.abs(np.diff(fit.estimate[450:900], 2)).mean() < 0.2 * np.abs(np.diff(temperature[450:900], 2)).mean()


def test_a_patch_clamp_trace_loses_nine_tenths_of_its_noise(data, error):
    sweeps = np.load(data / "signals/repeats_patchclamp_modelcell_20x10000.npy").astype(float)
    truth = sweeps[1:].mean(0)
    assert error(sw.denoise(sweeps[0]), truth) < 0.1 * error(sweeps[0], truth)


@pytest.mark.parametrize(("name", "sigma"), [("l1448_13co_cube", 0.14), ("mri_b0", 11.0)])
def test_anatomy_and_clouds_are_not_taken_for_noise(data, name, sigma):
    assert sw.fit(np.load(data / f"images/volumes/{name}.npy"), "fast").noise.sigma == pytest.approx(sigma, rel=0.25)


def test_sweeps_taken_as_an_image_have_noise_along_their_length(data):
    model = sw.fit(np.load(data / "signals/noisy_patchclamp_neuron_20x10000.npy"), "fast", axes=(0, 1)).noise
    assert model.neighbour_correlations == pytest.approx((0, 0.85), abs=0.05)


def test_a_gamma_ray_log_loses_little_more_than_its_finest_grain(data, rng, error):
    log = np.genfromtxt(data / "signals/clean_welllog_f03.csv", delimiter=",", skip_header=1)[:, 2]
    log = log[np.isfinite(log)]
    stretches = [log[start : start + 4096] for start in range(0, len(log) - 4096, 400)]
    truths = [30 * x / x.std() for x in stretches]
    lost = [error(sw.denoise(x + rng.standard_normal(4096), "fast"), x) / x.var() for x in truths]
    assert np.median(lost) < 0.005
    assert max(lost) < 0.03


@pytest.mark.parametrize("size", [30, 100])
def test_a_spoken_hiss_is_kept(data, rng, error, size):
    speech = np.load(data / "signals/clean_speech_16k.npy")[20_000:24_096].astype(float)
    speech *= size / speech.std()
    assert error(sw.denoise(speech + rng.standard_normal(4096)), speech) < 0.9
