"""Fits the networks of `shrinkwave.noise.network`, under the risk of shrinking against their guess of the noise."""

import numpy as np

from shrinkwave.noise.network import WEIGHTS, activations

UNAVOIDABLE = 0.03  # the share of the noise that a real filter leaves even where an ideal one leaves none


def shrinkage_risk(guess, noise, clean, shares, caution=1.0, cells=None, *, evidence=1.0, steepness=1.0, pardon=0.0):
    """The logarithm of each case's risk over the least possible, and the gradient of the loss in `guess`.

    `guess` and `noise` are log powers of shape (cases, bands). `clean`, of shape (cases, bands, cells), holds the
    powers of typical coefficients of the clean data, and `shares` each band's share of all coefficients.
    The cells stand for equal shares of their band, or for those in `cells`.
    A coefficient loses the share (guess / (evidence · clean + noise)) ** steepness, or all of itself. By default
    that is Wiener's filter. A filter that must find the signal first has less `evidence` and more `steepness`.
    The loss adds `caution` times a charge on ending further from the truth than the input was. Beyond that
    point it flattens with the power `pardon`, so that a slight chance of clean data does not decide every guess.
    """
    power = np.exp(noise)
    removed = np.exp(np.minimum(guess, noise + 25))[..., None] / (evidence * clean + power[..., None])
    removed = np.minimum(removed, 1) ** steepness
    kept, lost = (1 - removed) * power[..., None], removed * clean
    cells = np.full(clean.shape[-1], 1 / clean.shape[-1], clean.dtype) if cells is None else cells
    given = power @ shares
    risk = ((removed * lost + (1 - removed) * kept) @ cells) @ shares + UNAVOIDABLE * given
    least = ((clean / (clean + power[..., None])) @ cells * power) @ shares + UNAVOIDABLE * given
    slope = 2 * steepness * (((lost - kept) * removed * (removed < 1)) @ cells) * shares
    charge = caution * (risk > given) * np.minimum(np.sqrt(risk / given), 2)
    return np.log(risk / least), slope * ((1 + charge) / risk * np.minimum(given / risk, 1) ** pardon)[:, None]


def distance(miss, rounding=0.1):
    """The gradient of a smooth |miss|. A little of it guides a guess where the risk is flat."""
    return miss / np.hypot(miss, rounding)


class Soap:
    """Adam along the principal axes of one matrix's gradients (Vyas et al. 2024, "SOAP")."""

    def __init__(self, shape):
        self.moments = [np.zeros((size, size), "f4") for size in shape]
        self.left, self.right = (np.eye(size, dtype="f4") for size in shape)
        self.mean, self.square, self.count = np.zeros(shape, "f4"), np.zeros(shape, "f4"), 0

    def direction(self, gradient):
        if self.count % 4 == 0 or self.count < 40:
            for moment, side in zip(self.moments, (gradient, gradient.T), strict=True):
                moment += 0.05 * (side @ side.T - moment)
        if self.count % 80 == 0 or self.count in (5, 15, 40):
            left, right = (np.linalg.eigh(moment)[1] for moment in self.moments)
            before, after = left.T @ self.left, self.right.T @ right
            self.mean, self.square = before @ self.mean @ after, before**2 @ self.square @ after**2
            self.left, self.right = left, right
        self.count += 1
        turned = self.left.T @ gradient @ self.right
        self.mean += 0.07 * (turned - self.mean)
        self.square += max(0.02, 1 / self.count) * (turned**2 - self.square)
        return self.left @ (self.mean / (np.sqrt(self.square) + 1e-9)) @ self.right.T


def gradients(layers, seen, slope):
    """The gradient in each layer, from `activations` and the gradient in the outputs."""
    found = []
    for index in reversed(range(len(layers))):
        found.append(np.vstack([seen[index].T @ slope, slope.sum(0)]))
        if index:
            through = slope @ layers[index][:-1].T
            through *= seen[index] > 0
            slope = through if index == len(layers) - 1 else slope + through
    return found[::-1]


def train(features, loss, outputs, *, steps, width=192, depth=3, batch=512, rate=2e-3, decay=0.05, held=4096, seed=0):
    """The layers of a network fitted to `features`, of shape (cases, columns) or (cases, bands, columns).

    `loss(output, cases)` takes the network's output on `features[cases]`, and returns a score for each case and the
    gradient in the output. The first `held` cases are only scored. With three axes, the bands share the weights.
    Features should be of order 1, since the weights are stored as float16.
    """
    rng = np.random.default_rng(seed)
    sample = features[:: max(len(features) // 20_000, 1)].reshape(-1, features.shape[-1]).astype("f4")
    centre, spread = sample.mean(0), sample.std(0) + 0.1
    sizes = [features.shape[-1], *[width] * (depth + 1), outputs]
    gains = [1, *[0.5] * depth, 0.05]
    layers = [
        np.vstack([gain * rng.standard_normal((size, following)) / size**0.5, np.zeros(following)]).astype("f4")
        for gain, size, following in zip(gains, sizes, sizes[1:], strict=False)
    ]
    optimisers = [Soap(layer.shape) for layer in layers]

    def run(cases):
        table = (features[cases].astype("f4") - centre) / spread
        seen = activations(layers, table.reshape(-1, table.shape[-1]))
        return seen, *loss(seen[-1].reshape(*table.shape[:-1], outputs), cases)

    recent = []
    for step in range(1, steps + 1):
        seen, scores, slope = run(rng.integers(held, len(features), batch))
        pace = rate * min(step / 50, 1, 1.4 * (1 - step / steps) + 0.005)
        slopes = gradients(layers, seen, (slope.reshape(-1, outputs) / batch).astype("f4"))
        for layer, optimiser, gradient in zip(layers, optimisers, slopes, strict=True):
            layer -= pace * (optimiser.direction(gradient) + decay * layer)
        recent.append(scores.mean(0))
        if step % max(steps // 8, 1) == 0:
            print(step, "fitted", np.mean(recent[-50:], 0), "held out", run(np.arange(held))[1].mean(0), flush=True)
    first = layers[0][:-1] / spread[:, None]
    first = first.astype("f2").astype("f4")  # rounded first, so that the bias makes up for the rounding
    return [np.vstack([first, layers[0][-1] - centre @ first]), *layers[1:]]


def save(name, layers):
    """Stores the layers where `shrinkwave.noise.network.load` finds them."""
    WEIGHTS.mkdir(exist_ok=True)
    np.savez_compressed(WEIGHTS / f"{name}.npz", *(layer.astype("f2") for layer in layers))
