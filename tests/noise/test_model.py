"""A model is read, reused, cut and measured; the summary says what is amiss."""

import pickle

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import shrinkwave as sw
from shrinkwave.noise import Counts, NoiseField, NoiseModel

TEXTBOOK = sw.Shrinkage("sym4", rule="soft", threshold="universal")


@pytest.fixture
def columns(wave, rng):
    x, z = wave(4096), rng.standard_normal((4, 4096))
    return {
        "white": x + z[0],
        "correlated": x + gaussian_filter(z[1], 1),
        "poisson": 3.0 * rng.poisson(8 * x),
        "varying": x + np.linspace(0.2, 1, 4096) * z[2],
        "quantized": np.round(x + 0.2 * z[3]),
    }


def test_a_model_reads_plainly_and_repeats_its_fit(columns):
    for kind, y in columns.items():
        fit = sw.fit(y, "fast")
        assert str(fit.noise).lower().startswith(f"{kind} noise of standard deviation")
        assert np.array_equal(sw.denoise(y, "fast", noise=pickle.loads(pickle.dumps(fit.noise))), fit.estimate)


def test_a_few_items_each_get_their_own_kind(columns):
    fit = sw.fit(np.stack(list(columns.values())), "fast", axes=-1)
    assert [part.kinds for part in fit.noise.parts] == [(kind,) for kind in columns]
    assert np.array_equal(fit.estimate, [sw.denoise(y, "fast") for y in columns.values()])


def test_a_large_batch_shares_a_kind_and_keeps_each_level(wave, rng):
    levels = rng.uniform(0.3, 3, (100, 1))
    noise = gaussian_filter(rng.standard_normal((100, 1000)), (0, 1))
    y = wave(1000) + levels * noise / noise.std()
    fit = sw.fit(y, TEXTBOOK, axes=-1, workers=1)
    assert fit.noise.kinds == ("correlated",)
    assert fit.noise.sigma == pytest.approx(levels, rel=0.25)
    assert np.array_equal(fit.estimate, sw.denoise(y, TEXTBOOK, axes=-1, workers=3))


@pytest.mark.parametrize("noise", ["auto", 5.0])
def test_a_constant_channel_passes_through(noise, wave, rng):
    image = np.dstack([*rng.poisson(9 * wave(96, 96), (3, 96, 96)), np.ones((96, 96))])
    estimate = sw.denoise(image, "fast", noise=noise)
    assert np.all(estimate[..., 3] == 1)
    assert np.std(estimate[..., 0] - 9 * wave(96, 96)) < 4.5


def test_a_window_holds_that_part_of_the_level(columns):
    model, stack = sw.fit(columns["varying"], "fast").noise, np.zeros((1, 1, 4096))
    window = np.s_[:, :, 1000:1500]
    np.testing.assert_allclose(model.window(window).level(stack[window]), model.level(stack)[window])
    stretched = model.window(np.s_[:, :, 4000:6000], (1, 1, 4 * 4096)).level(np.zeros((1, 1, 2000)))
    np.testing.assert_allclose(stretched[..., ::4], model.level(stack)[window], rtol=0.01)


def test_a_recording_teaches_noise_that_one_trace_cannot_show(wave, rng, error):
    baseline, noise = gaussian_filter(rng.standard_normal((2, 20_000)), (0, 3))
    model = NoiseModel.from_recording(100 + baseline)
    assert model.sigma == pytest.approx(baseline.std())
    assert model.neighbour_correlations == pytest.approx((np.exp(-1 / 36),), abs=0.01)
    x = wave(350)
    y = x + noise[:350]
    assert error(sw.denoise(y, noise=model), x) < 0.7 * error(sw.denoise(y), x)
    assert NoiseModel.from_recording(rng.standard_normal((30, 200)), axes=-1).kinds == ("white",)


def test_a_recording_keeps_a_long_memory(rng):
    pink = np.fft.irfft(np.fft.rfft(rng.standard_normal(1 << 17)) / np.sqrt(np.arange(65_537) + 20))
    correlation = NoiseModel.from_recording(pink).correlation
    assert correlation[len(correlation) // 2 + 200] == pytest.approx(
        np.mean(pink[200:] * pink[:-200]) / pink.var(), rel=0.2
    )


def test_a_known_camera_can_be_declared(wave, rng, error):
    x = 100 + 8 * wave(2000)
    y = 100 + 4 * rng.poisson(2 * wave(2000)) + 3 * rng.standard_normal(2000)
    fit = sw.fit(y, noise=NoiseModel(counts=Counts(gain=4, offset=100, read_noise=3)))
    assert fit.noise.sigma == pytest.approx(np.std(y - x), rel=0.15)
    assert error(fit.estimate, x) < 0.05 * error(y, x)


@pytest.mark.parametrize(
    ("noise", "message"),
    [
        ("pink", "noise='pink' is unknown"),
        (("white", "pink"), "is unknown"),
        (NoiseModel(-1.0), "sigma=-1.0"),
        (NoiseModel(np.ones((3, 1))), "levels for"),
        (NoiseModel(1.0, correlation=np.ones((1, 1))), "correlated along 2 axes"),
        (NoiseModel(1.0, profile=np.ones((1, 1, 4)), space=(50,)), r"shape \(50,\).*noise=\('varying',\)"),
    ],
)
def test_unsuitable_noise_is_refused(noise, message):
    with pytest.raises(ValueError, match=message):
        sw.denoise(np.arange(100.0), noise=noise)


def test_other_bad_input_is_refused():
    with pytest.raises(ValueError, match="needs real data"):
        sw.denoise(np.arange(100) * 1j, noise="poisson")
    with pytest.raises(ValueError, match="gain=0"):
        Counts(gain=0)
    with pytest.raises(ValueError, match="at least 16"):
        NoiseModel.from_recording([1.0, 2.0])


def test_sure_is_shown_only_where_it_holds(columns):
    assert sw.fit(columns["white"], TEXTBOOK).sure > 0
    gappy = np.where(np.arange(4096) == 9, np.nan, columns["white"])
    for y in (columns["poisson"], columns["quantized"], gappy):
        fit = sw.fit(y, TEXTBOOK)
        assert (fit.sure, fit.dof) == (None, None)
        assert "left out" in fit.summary()


def test_the_summary_warns_of_a_wrong_model_and_only_then(columns):
    assert "almost nothing" in sw.fit(columns["correlated"], "fast", noise="white").summary()
    assert "still shows structure" in sw.fit(columns["correlated"], "fast", noise=1.0).summary()
    harsh = sw.Shrinkage("haar", rule="soft", threshold=1e3)
    assert "signal was removed" in sw.fit(columns["white"], harsh).summary()
    for y in columns.values():
        assert not any("residual" in note or "nothing" in note for note in sw.fit(y, "fast").notes)


@pytest.mark.parametrize(
    "model",
    [
        NoiseModel(2.0, np.array([0.4, 1, 0.4]), profile=np.array([[[0.5, 1.5]]]), space=(40_000,)),
        NoiseModel(counts=Counts(gain=3, offset=-1, read_noise=1)),
        NoiseModel(counts=Counts(gain=10)),
        NoiseModel(0.6, step=1.0).scaled(0.8),
    ],
)
def test_drawn_noise_is_what_the_model_says(model, wave, rng):
    clean = wave(40_000)[None, None]
    z = ((model.draw(clean, rng) - clean) / model.level(clean)).ravel()
    assert (z.mean(), z.std()) == pytest.approx((0, 1), abs=0.03)
    assert np.mean(z[1:] * z[:-1]) == pytest.approx(sum(model.neighbour_correlations), abs=0.03)


def test_a_scaled_model_changes_the_level_and_not_the_law(wave):
    stack, model = 5 * wave(100)[None, None], NoiseModel(4.0, counts=Counts(gain=2))
    half = model.scaled(0.5)
    assert (half.sigma, half.field(stack).level.item()) == (2.0, 0.5)
    assert np.array_equal(half.stabilise(stack), model.stabilise(stack))
    assert NoiseModel(4.0).stabilise(stack) is stack


def test_one_channel_of_a_field_has_a_plain_correlation():
    field = NoiseField(np.ones((1, 1, 1)), np.array([[0.3, 1, 0.3], [0.1, 1, 0.1]]))
    assert (field.by_channel, field[:, :2].by_channel, field[:, 1:2].by_channel) == (True, True, False)
    assert field[:, 1:2].correlation.tolist() == [0.1, 1, 0.1]


def test_many_items_are_described_in_a_few_lines():
    model = NoiseModel.join([NoiseModel(1.0 + index, step=index % 2) for index in range(200)])
    assert str(model) == (
        "100 of 200 items: White noise of standard deviation 1 to 199. "
        "100 of 200 items: Quantized noise of standard deviation 2 to 200."
    )
