"""How often each kind of noise is named correctly, and how seldom a signal is taken for noise."""

import numpy as np
import pytest
import pywt
from scipy.ndimage import gaussian_filter, uniform_filter
from scipy.signal import butter, lfilter

from shrinkwave.noise import NoiseModel
from shrinkwave.noise.resolve import find_noise


def found(data):
    return find_noise(np.asarray(data, float)[None, None], "auto")


def unit(values):
    return (values - values.mean()) / values.std()


def power_law(rng, shape, slope):
    radius = np.sqrt(sum(np.square(f) for f in np.meshgrid(*map(np.fft.fftfreq, shape), indexing="ij", sparse=True)))
    radius.flat[0] = 1
    return unit(np.fft.ifftn(np.fft.fftn(rng.standard_normal(shape)) * radius ** (-slope / 2)).real)


def swell(shape):
    return np.linspace(0.4, 2, shape[-1])


NOISES = {
    "white": ("white", lambda x, z, rng: x + z),
    "heavy-tailed": ("white", lambda x, z, rng: x + rng.laplace(size=x.shape)),
    "white with holes": ("white", lambda x, z, rng: np.where(rng.random(x.shape) < 0.2, np.nan, x + z)),
    "white with spikes": ("white", lambda x, z, rng: x + z + 40 * (rng.random(x.shape) < 0.001)),
    "blurred": ("correlated", lambda x, z, rng: x + unit(gaussian_filter(z, 0.9))),
    "averaged": ("correlated", lambda x, z, rng: x + unit(uniform_filter(z, 3))),
    "counts": ("poisson", lambda x, z, rng: rng.poisson(5 * x)),
    "few counts": ("poisson", lambda x, z, rng: rng.poisson(x / 15)),
    "camera": ("poisson", lambda x, z, rng: 300 + 2.3 * rng.poisson(10 * x) + 3 * z),
    "speckle": ("speckle", lambda x, z, rng: x * rng.gamma(9, 1 / 9, x.shape)),
    "swelling": ("varying", lambda x, z, rng: x + swell(x.shape) * z),
    "rounded": ("quantized", lambda x, z, rng: np.round(x + 0.25 * z)),
}
SIGNAL_NOISES = {
    "autoregressive": ("correlated", lambda x, z, rng: x + unit(lfilter([1], [1, -0.7], z))),
    "low-passed": ("correlated", lambda x, z, rng: x + unit(lfilter(*butter(4, 0.2), z))),
    "moving average": ("correlated", lambda x, z, rng: x + unit(uniform_filter(z, 4))),
    "a loud stretch": ("varying", lambda x, z, rng: x + z * np.where(np.abs(swell(x.shape) - 1.2) < 0.25, 3, 0.2)),
    "blue": ("correlated", lambda x, z, rng: x + unit(lfilter([1, -0.9], [1], z))),
    "both": ("correlated varying", lambda x, z, rng: x + swell(x.shape) * unit(lfilter([1], [1, -0.6], z))),
    "filtered counts": ("correlated poisson", lambda x, z, rng: uniform_filter(rng.poisson(20 * x) * 1.0, 3)),
}
CASES = [
    *((name, (4096,), 20) for name in NOISES | SIGNAL_NOISES),
    *((name, (160, 160), 5) for name in NOISES),
    *((name, (32, 48, 48), 2) for name in ("white", "blurred", "camera", "swelling")),
]


@pytest.mark.parametrize(("name", "shape", "draws"), CASES)
def test_each_kind_is_named_nine_times_in_ten(name, shape, draws, wave, rng):
    kinds, add = (NOISES | SIGNAL_NOISES)[name]
    names = [" ".join(found(add(wave(*shape), rng.standard_normal(shape), rng)).kinds) for _ in range(draws)]
    assert names.count(kinds) >= 0.9 * draws, names


EVEN = (("white",), ("correlated",))
ROUGH = {
    "walk": lambda rng, n: np.cumsum(rng.standard_normal(n)),
    "pink": lambda rng, n: power_law(rng, (n,), 1),
    "fractal": lambda rng, n: power_law(rng, (n,), 1.5),
    "smooth random": lambda rng, n: gaussian_filter(rng.standard_normal(n), 4),
    "telegraph": lambda rng, n: np.cumsum(rng.random(n) < 0.15) % 2,
    "tones": lambda rng, n: np.sin(np.outer(rng.uniform(0, 3, 30), np.arange(n))).sum(0),
    "chirp": lambda rng, n: np.sin(1.5 * np.arange(n) ** 2 / n),
    "bumps": lambda rng, n: pywt.data.demo_signal("Bumps", n),
    "heartbeats": lambda rng, n: np.resize(pywt.data.ecg(), n),
}


@pytest.mark.parametrize("name", ROUGH)
def test_rough_signals_do_not_make_the_level_uneven(name, rng):
    cases = [(n, snr) for n in (256, 1024, 4096, 8192) for snr in (1, 3, 7, 15, 30)]
    kinds = [found(snr * unit(ROUGH[name](rng, n)) + rng.standard_normal(n)).kinds for n, snr in cases]
    assert sum(each in EVEN for each in kinds) >= 0.95 * len(cases), kinds


@pytest.mark.parametrize("sigma", [3, 10, 30])
def test_texture_in_white_noise_stays_white(sigma, rng):
    disk = np.hypot(*np.indices((256, 256)) - 128) < 90
    clouds = 40 * power_law(rng, (256, 256), 2.5)
    for image in (pywt.data.ascent()[:256, :256], pywt.data.aero()[:256, :256], clouds, disk * (150 + clouds)):
        assert found(image + sigma * rng.standard_normal(image.shape)).kinds == ("white",)


@pytest.mark.parametrize(("name", "length"), [("low-passed", 512), ("moving average", 512), ("autoregressive", 2048)])
def test_short_records_show_their_colour(name, length, wave, rng):
    kinds = [found(SIGNAL_NOISES[name][1](2 * wave(length), rng.standard_normal(length), rng)).kinds for _ in range(20)]
    assert sum("correlated" in each for each in kinds) >= 17


def test_a_hiss_with_a_spectrum_of_its_own_is_signal(rng):
    hiss = lfilter(*butter(10, 0.85), rng.standard_normal(4096)) * (np.abs(np.arange(4096) - 2000) < 900)
    assert found(30 * hiss + rng.standard_normal(4096)).sigma == pytest.approx(1, rel=0.1)


def test_edges_in_the_bright_parts_of_a_volume_are_not_counts(rng):
    blobs = unit(gaussian_filter(rng.standard_normal((96, 96, 96)), 4))
    assert found(blobs + (blobs > 0.5) + 0.2 * rng.standard_normal(blobs.shape)).kinds == ("white",)


@pytest.mark.parametrize("size", [3, 10, 30])
def test_smooth_clouds_and_stars_in_white_noise_stay_white(size, rng):
    stars = gaussian_filter(rng.exponential(size=(256, 256)) * (rng.random((256, 256)) < 0.005), 1.5)
    for image in (stars, gaussian_filter(rng.standard_normal((256, 256)), 5)):
        assert found(size * unit(image) + rng.standard_normal(image.shape)).kinds == ("white",)


def test_widely_blurred_noise_on_a_photograph(rng):
    photograph = pywt.data.ascent()[:256, :256]
    model = found(photograph + 15 * unit(gaussian_filter(rng.standard_normal((256, 256)), 2)))
    assert model.sigma == pytest.approx(15, rel=0.3)


def test_a_large_batch_of_different_things_gets_a_model_for_each(wave, rng):
    names = ["white", "low-passed", "counts"] * 7
    kinds, adders = zip(*((NOISES | SIGNAL_NOISES)[name] for name in names), strict=True)
    stack = np.array([add(wave(2048), rng.standard_normal(2048), rng) for add in adders])[:, None]
    parts = find_noise(stack, "auto").parts
    assert sum(kind in part.kinds for kind, part in zip(kinds, parts, strict=True)) >= 20


def test_the_channels_of_a_signal_have_their_own_noise_and_units(wave, rng, tmp_path):
    x, z = wave(4096), rng.standard_normal((3, 4096))
    noisy = [
        1e3 * (x + z[0]),
        rng.poisson(5 * x),
        1e-3 * (x + unit(gaussian_filter(z[1], 1))),
        x + swell(x.shape) * z[2],
    ]
    stack, clean = np.array([noisy]), np.array([[1e3 * x, 5 * x, 1e-3 * x, x]])
    find_noise(stack, "auto").save(tmp_path / "noise.json")
    model = NoiseModel.load(tmp_path / "noise.json")
    assert ((stack - clean) / model.level(clean)).std(2) == pytest.approx(1, rel=0.15)
    assert model.correlation[:, model.correlation.shape[1] // 2 + 1] == pytest.approx([0, 0, 0.78, 0], abs=0.1)


@pytest.mark.parametrize("name", [*NOISES, *SIGNAL_NOISES])
def test_a_reversed_record_has_the_same_noise(name, wave, rng):
    x = wave(3001)
    y = (NOISES | SIGNAL_NOISES)[name][1](x, rng.standard_normal(3001), rng)
    forward, backward = found(y), found(y[::-1])
    assert (forward.kinds, forward.sigma) == (backward.kinds, pytest.approx(backward.sigma, rel=0.03))


@pytest.mark.parametrize("shape", [(20_000,), (200, 200)])
@pytest.mark.parametrize("share", [0.3, 0.9])
def test_blanks_are_not_data(share, shape, wave, rng):
    model = found(np.where(rng.random(shape) < share, np.nan, wave(*shape) + rng.standard_normal(shape)))
    assert (model.kinds, model.sigma) == (("white",), pytest.approx(1, rel=0.1))


def test_a_law_comes_in_without_a_jump(wave, rng):
    x, z = wave(4096), rng.standard_normal(4096)
    levels = [found(x + (x / 5) ** power * z).level(x[None, None]) for power in np.linspace(0, 0.5, 51)]
    spreads = [np.log(level).std() for level in levels]
    assert spreads[0] == 0
    assert spreads[-1] > 0.25
    assert np.abs(np.diff(spreads)).max() < 0.06


@pytest.mark.parametrize("shape", [(4096,), (128, 128)])
def test_declaring_a_spectrum_does_white_noise_no_harm(shape, wave, rng):
    model = find_noise((wave(*shape) + rng.standard_normal(shape))[None, None], "correlated")
    assert (model.kinds, model.sigma) == (("white",), pytest.approx(1, rel=0.05))


def test_parameters_are_recovered(wave, rng):
    x, z = wave(30_000), rng.standard_normal(30_000)
    coloured = found(x + 2 * unit(lfilter([1], [1, -0.7], z)))
    assert (coloured.sigma, *coloured.neighbour_correlations) == pytest.approx((2, 0.7), rel=0.06)
    counts = found(1000 + 4 * rng.poisson(10 * x)).counts
    assert counts.gain == pytest.approx(4, rel=0.06)
    assert counts.offset == pytest.approx(1000, abs=6)
    assert found(4 * rng.poisson(10 * x) + 20 * z).counts.read_noise == pytest.approx(20, rel=0.1)
    level = found(x + swell(x.shape) * z).level(x[None, None])[0, 0]
    assert level[1000:-1000] == pytest.approx(swell(x.shape)[1000:-1000], rel=0.15)
    assert found(0.0625 * np.round(x + 0.2 * z)).step == pytest.approx(0.0625)


def test_a_still_scene_is_not_part_of_a_films_noise(rng):
    film = 30 * power_law(rng, (64, 64), 2) + unit(gaussian_filter(rng.standard_normal((40, 64, 64)), (0, 1, 1)))
    assert found(film).neighbour_correlations == pytest.approx((0, 0.78, 0.78), abs=0.05)
    assert found(film).sigma == pytest.approx(1, rel=0.15)
