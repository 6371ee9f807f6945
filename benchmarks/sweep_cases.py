"""The cases of the sweep. Each is a name, and a function from a number of samples to the calls to time."""

import io
import subprocess
import sys
from functools import cache, partial

import dask.array as da
import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pywt
import xarray as xr
from scipy import fft, signal, sparse
from skimage.restoration import denoise_wavelet
from sklearn import linear_model

import shrinkwave as sw
from shrinkwave import regression, transforms
from shrinkwave.io.formats import SUFFIXES

matplotlib.use("agg")
GROUPS = {}


def group(cases):
    GROUPS[cases.__name__] = cases
    return cases


def shape_of(size, axes):
    return tuple(round(size ** (1 / axes) * stretch) for stretch in {1: [1], 2: [0.8, 1.25], 3: [0.5, 1.25, 1.6]}[axes])


def clean(size, axes=1):
    return sum(np.cos(axis / 23) ** 3 + (axis % 157 > 60) for axis in np.indices(shape_of(size, axes), sparse=True))


def white(size, axes=1):
    return np.random.default_rng(size).standard_normal(shape_of(size, axes))


@cache
def noisy(size, axes=1):
    return clean(size, axes) + 0.3 * white(size, axes)


def on(make, *calls):
    """The case that hands one input to our call, and to the peer's."""
    return lambda size: tuple(partial(call, data) for data in [make(size)] for call in calls)


def denoiser(*arguments, **keywords):
    return lambda y: sw.denoise(y, *arguments, **keywords)


def round_trip(basis):
    return lambda y: basis.inverse(basis.forward(y))


@group
def rules():
    peers = {name: partial(pywt.threshold, value=1.0, mode=name) for name in ("hard", "soft", "garrote")}
    peers["firm"] = partial(pywt.threshold_firm, value_low=1.0, value_high=3.0)
    for name in sw.rules.RULES:
        yield name, on(white, partial(sw.shrink, threshold=1.0, rule=name), *filter(None, [peers.get(name)]))
    yield "order 2.5", on(white, partial(sw.shrink, threshold=1.0, rule=sw.rules.ScaledSoft(2.5)))
    yield "soft, complex", on(lambda n: white(n) * (1 + 1j), partial(sw.shrink, threshold=1.0), peers["soft"])


@group
def bases():
    def decimated(y):
        return pywt.waverecn(pywt.wavedecn(y, "db3", level=2), "db3")

    def stationary(y):
        padded = np.pad(y, [(0, -length % 4) for length in y.shape])
        return pywt.iswtn(pywt.swtn(padded, "db3", 2), "db3")

    for axes in (1, 2, 3):
        data = partial(noisy, axes=axes)
        yield f"wavelet, {axes}-D", on(data, round_trip(transforms.Wavelet("db3", 2)), decimated)
        yield f"stationary, {axes}-D", on(data, round_trip(transforms.StationaryWavelet("db3", 2)), stationary)
    yield "wavelet, complex", on(lambda n: noisy(n) * (1 + 1j), round_trip(transforms.Wavelet("db3", 2)), decimated)
    image = partial(noisy, axes=2)
    yield "cosine", on(image, round_trip(transforms.Cosine()), lambda y: fft.idctn(fft.dctn(y)))
    yield "fourier", on(image, round_trip(transforms.Fourier()), lambda y: fft.irfftn(fft.rfftn(y)))
    yield "identity", on(noisy, round_trip(transforms.Identity()))
    basis = transforms.Orthogonal(np.linalg.qr(white(10_000).reshape(100, 100)).Q)
    yield (
        "orthogonal",
        on(lambda n: white(n // 100 * 100).reshape(-1, 100), lambda y: basis.inverse(basis.forward(y, 1))),
    )
    stft = signal.ShortTimeFFT(signal.get_window("hann", 256), 64, 1.0)
    yield "short-time", on(noisy, round_trip(transforms.ShortTimeFourier()), lambda y: stft.istft(stft.stft(y)))
    yield "sliding cosine", on(image, round_trip(transforms.SlidingCosine(4)))


@group
def selectors():
    peers = {"bayes": "BayesShrink", "universal": "VisuShrink"}
    for axes in (1, 2):
        data = partial(noisy, axes=axes)
        for name in sw.thresholds.SELECTORS:
            peer = [partial(denoise_wavelet, wavelet="db3", method=peers[name])] if name in peers else []
            yield f"{name}, {axes}-D", on(data, denoiser(sw.Shrinkage("db3", "soft", name), noise="white"), *peer)
        for name in sw.thresholds.ESTIMATORS:
            yield f"{name}, {axes}-D", on(data, denoiser(sw.Shrinkage("db3", estimator=name), noise="white"))
        yield f"defaults, {axes}-D", on(data, denoiser(sw.Shrinkage()), partial(denoise_wavelet, wavelet="sym8"))
        yield f"defaults, fit, {axes}-D", on(data, lambda y: sw.fit(y, sw.Shrinkage()).summary())


@group
def methods():
    for method in ("auto", "fast"):
        for axes in (1, 2, 3):
            yield f"{method}, {axes}-D", on(partial(noisy, axes=axes), denoiser(method))
        yield f"{method}, complex", on(lambda n: noisy(n) + 0.3j * white(n)[::-1], denoiser(method))
        yield f"{method}, spectra", on(lambda n: noisy(n // 500 * 500).reshape(-1, 500), denoiser(method, axes=1))
        yield (
            f"{method}, colour",
            on(lambda n: np.dstack([noisy(n // 3, 2)[::k] for k in (1, -1, 1)]), denoiser(method)),
        )


@group
def noise():
    kinds = {
        "correlated": lambda x, z: x + 0.1 * signal.lfilter([1], [1, -0.7], z),
        "poisson": lambda x, z: np.random.default_rng(0).poisson(20 * (x + 2.1)),
        "speckle": lambda x, z: (x + 2.1) * (1 + 0.2 * z),
        "rician": lambda x, z: np.hypot(np.maximum(x, 0) + 0.3 * z, 0.3 * z[::-1]),
        "varying": lambda x, z: x + z * np.linspace(0.1, 1, z.shape[-1]),
        "quantized": lambda x, z: np.round(2 * x + 0.2 * z),
        "missing": lambda x, z: np.where(z[::-1] > 2, np.nan, x + 0.3 * z),
        "outliers": lambda x, z: x + 0.3 * z + 30 * (z[::-1] > 3),
    }
    for axes in (1, 2):
        for name, spoil in kinds.items():
            yield f"{name}, {axes}-D", on(lambda n, f=spoil, d=axes: f(clean(n, d), white(n, d)), denoiser("fast"))
        yield f"error bars, {axes}-D", on(partial(noisy, axes=axes), lambda y: sw.denoise(y, "fast", noise=1 + abs(y)))
    yield (
        "relative bars",
        on(noisy, lambda y: sw.denoise(y, "fast", noise=sw.noise.RelativeBars(0.3 + white(len(y))[::-1] ** 2 / 9))),
    )
    yield "hum", on(lambda n: noisy(n) + np.sin(0.1 * np.pi * np.arange(n)), denoiser("fast", x=0.001, hum=50))
    yield "from a recording", on(white, sw.noise.NoiseModel.from_recording)


def spectra(size, length=750):
    """Mixtures of three spectra."""
    pure = clean(3 * length).reshape(3, length)
    return white(size // length * 3).reshape(-1, 3) @ pure + 0.3 * white(size // length * length).reshape(-1, length)


def times(size):
    return np.cumsum(np.random.default_rng(1).exponential(size=size))


@group
def layouts():
    for method in ("auto", "fast"):
        yield f"{method}, spectra, undeclared", on(spectra, denoiser(method), denoiser(method, axes=1))
        yield f"{method}, spectra, joint", on(spectra, denoiser(method, channel_axis=0), denoiser(method, axes=1))
        yield f"{method}, 12 leads", on(lambda n: spectra(n, n // 12), denoiser(method), denoiser(method, axes=1))
        image = partial(noisy, axes=2)
        yield f"{method}, picture, undeclared", on(image, denoiser(method), denoiser(method, axes=(0, 1)))
        yield (
            f"{method}, uneven times",
            on(lambda n: (noisy(n), times(n)), lambda d, m=method: sw.denoise(d[0], m, x=d[1])),
        )
        yield f"{method}, 70% blank", on(lambda n: np.where(white(n)[::-1] > -0.5, np.nan, noisy(n)), denoiser(method))
    yield "even times", on(noisy, lambda y: sw.denoise(y, "fast", x=np.arange(len(y)) / 8), denoiser("fast"))
    yield "cube", on(lambda n: noisy(n // 30, 2)[..., None] * clean(30) + white(30), denoiser("fast", channel_axis=2))
    yield "singular values", on(spectra, denoiser(sw.SingularValueShrinkage()))


@group
def measurements():
    for axes in (1, 2):
        data = partial(noisy, axes=axes)
        yield f"standard error, {axes}-D", on(data, lambda y: sw.fit(y, "fast").standard_error, denoiser("fast"))
        yield f"total, {axes}-D", on(lambda n, data=data: sw.fit(data(n), "fast"), lambda fit: fit.total(fit.data > 1))
    yield "derivative", on(noisy, lambda y: sw.fit(y, "fast").derivative(1), denoiser("fast"))
    yield "at", on(lambda n: (sw.fit(noisy(n), "fast"), np.arange(n - 1) + 0.4), lambda d: d[0].at(d[1]))


@group
def theory():
    for name in ("exact", "coordinatewise"):
        yield name, on(noisy, partial(getattr(sw.risk, name), sigma=1.0, rule="scad", threshold=1.5))
    yield "sure", on(noisy, partial(sw.risk.sure, sigma=1.0, rule="garrote", threshold=1.5))
    yield "sure_curve", on(noisy, partial(sw.risk.sure_curve, sigma=0.3, rule="garrote"))
    for name in ("ideal", "oracle_bound", "james_stein"):
        yield name, on(noisy, partial(getattr(sw.risk, name), sigma=1.0))
    yield "count", on(noisy, sw.sparsity.count)
    yield "norm", on(noisy, partial(sw.sparsity.norm, q=0.5))
    yield "best_terms", on(noisy, partial(sw.sparsity.best_terms, k=200, basis="db3"))
    for name in ("error_curve", "decay"):
        yield name, on(noisy, partial(getattr(sw.sparsity, name), basis="db3"))
    estimators = {"soft": sw.Shrinkage("haar", "soft", "universal")}
    yield "study", lambda n: partial(sw.simulation.study, estimators, clean(256), trials=n // 256)


def design(size, rows):
    X = white(size)[: size // rows * rows].reshape(rows, -1)
    return X, X[:, :5].sum(axis=1) + white(rows)


@group
def regressions():
    def peer(data):
        return linear_model.lasso_path(*data, eps=0.01, tol=1e-6, max_iter=100_000)

    shapes = {"tall": lambda n: design(n, n // 30), "wide": lambda n: design(n, int((n / 8) ** 0.5))}
    for shape, data in shapes.items():
        yield f"lasso, {shape}", on(data, lambda d: regression.path(*d, alpha_min_ratio=0.01), peer)
        for penalty in ("adaptive", "scad", "mcp", "scaled-soft"):
            yield f"{penalty}, {shape}", on(data, lambda d, penalty=penalty: regression.path(*d, penalty))
        yield f"select, {shape}", on(data, lambda d: regression.select(*d))
        estimators = regression.SparseRegressor(), linear_model.Lasso(0.1, tol=1e-6)
        yield f"estimator, {shape}", on(data, *(lambda d, each=each: each.fit(*d) for each in estimators))
        estimators = regression.SparseRegressorCV(alpha_min_ratio=0.01), linear_model.LassoCV(eps=0.01, cv=10, tol=1e-6)
        yield f"cross-validated, {shape}", on(data, *(lambda d, each=each: each.fit(*d) for each in estimators))

    outcomes = {
        "binomial": lambda y: y > 0,
        "poisson": lambda y: np.floor(np.exp(y / 3)),
        "multinomial": lambda y: np.digitize(y, [-1, 1]),
        "cox": lambda y: np.column_stack([np.exp(-y), np.arange(len(y)) % 4 > 0]),
    }
    for shape, data in shapes.items():
        for family, outcome in outcomes.items():
            yield (
                f"{family}, {shape}",
                on(data, lambda d, f=family, g=outcome: regression.path(d[0], g(d[1]), family=f)),
            )
        yield f"groups, {shape}", on(data, lambda d: regression.path(*d, column_groups=np.arange(d[0].shape[1]) // 5))
        yield f"stability, {shape}", on(data, lambda d: regression.stability_selection(*d))

    def thin(size):
        X = sparse.random_array((size // 30, 3000), density=0.01, format="csc", rng=0)
        return X, X[:, :50].sum(axis=1) + 0.3 * white(size // 30)

    yield "lasso, sparse", on(thin, lambda d: regression.path(*d, alpha_min_ratio=0.01))


def table(size):
    return pd.DataFrame({"time": np.arange(size // 2) / 8, "signal": noisy(size // 2).round(6)})


def command(*arguments):
    subprocess.run([sys.executable, "-m", "shrinkwave", *arguments], check=True, capture_output=True)


def saved(document, path):
    sw.io.write(document, path, force=True)
    return path


@group
def interfaces():
    image, fast = partial(noisy, axes=2), denoiser("fast")
    yield "NumPy, signal", on(noisy, fast)
    yield "NumPy, fit", on(noisy, lambda y: sw.fit(y, "fast").summary())
    yield "masked array", on(lambda n: np.ma.masked_array(noisy(n)), fast)
    yield "Series", on(lambda n: pd.Series(noisy(n)), fast)
    yield "DataFrame", on(lambda n: pd.DataFrame(noisy(n // 6 * 6).reshape(6, -1).T), fast)
    yield "polars", on(lambda n: pl.DataFrame(noisy(n // 6 * 6).reshape(6, -1).T), fast)
    yield "dask, signal", on(lambda n: da.from_array(noisy(n), n // 3), lambda y: fast(y).compute())
    yield "command, CSV", on(lambda n: saved(sw.io.Table(table(n)), "in.csv"), denoise_file)
    yield "NumPy, image", on(image, fast)
    yield "NumPy, image, fit", on(image, lambda y: sw.fit(y, "fast").summary())
    yield "xarray, image", on(lambda n: xr.DataArray(image(n), dims=("y", "x")), fast)
    yield "dask, image", on(lambda n: da.from_array(image(n), 600), lambda y: fast(y).compute())
    yield "command, TIFF", on(lambda n: saved(sw.io.Grid(image(n)), "in.tif"), denoise_file)
    yield "transformer", on(lambda n: noisy(n // 500 * 500).reshape(-1, 500), sw.Denoiser("fast").fit_transform)


def denoise_file(path):
    command("denoise", path, "--method", "fast", "--force")


@group
def files():
    for name, (suffix, *_) in SUFFIXES.items():
        if name in ("dicom", "abf", "jcamp"):  # these are only read
            continue

        def document(size, name=name):
            if name in ("delimited", "parquet", "excel", "las"):  # a workbook is slow and small, whoever reads it
                return sw.io.Table(table(size // 30 if name in ("excel", "las") else size))
            if name in ("wav", "flac", "edf"):
                return sw.io.Grid(noisy(size) / 5, rate=8000)
            return sw.io.Grid(30 * noisy(size, 2) + 90)

        yield f"write {suffix}", on(document, partial(saved, path="file" + suffix))
        yield f"read {suffix}", on(lambda n, make=document, suffix=suffix: saved(make(n), "file" + suffix), sw.io.read)


@group
def plots():
    for axes in (1, 2, 3):

        def fitted(size, axes=axes):
            return sw.fit(noisy(size, axes), "fast")

        yield f"figure, {axes}-D", on(fitted, lambda fit: sw.report.figure({"y": fit}).savefig(io.BytesIO()))
        yield f"page, {axes}-D", on(fitted, lambda fit: sw.report.page({"y": fit}))
