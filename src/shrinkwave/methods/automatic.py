"""The methods called "auto" and "fast": the right denoiser for each number of axes, and for related channels."""

from dataclasses import dataclass
from importlib import import_module

from shrinkwave._types import Array
from shrinkwave.methods.base import Method, Outcome
from shrinkwave.noise.field import NoiseField

# The package that serves each number of axes has an AUTO and a FAST. It loads on first use.
_PACKAGES: dict[int, str] = {1: "signals", 2: "images", 3: "images"}


@dataclass(frozen=True)
class Automatic:
    """Hand the data to the method for signals or the one for images and volumes."""

    name: str

    def apply(self, stack: Array, noise: NoiseField, explain: bool = False) -> Outcome:
        """See `Method.apply`."""
        axes = stack.ndim - 2
        if axes in _PACKAGES:
            method: Method = getattr(import_module(f"shrinkwave.methods.{_PACKAGES[axes]}"), self.name.upper())
            return method.apply(stack, noise, explain)
        from shrinkwave.methods.shrinkage import Shrinkage

        outcome = Shrinkage("db2").apply(stack, noise, explain)
        outcome.notes.append(f"{axes} axes were stated as space, and more than 3 fall to the wavelet method.")
        return outcome


@dataclass(frozen=True)
class Joint:
    """An automatic method on the principal components of related channels."""

    method: Automatic

    def apply(self, stack: Array, noise: NoiseField, explain: bool = False) -> Outcome:
        """See `Method.apply`."""
        from shrinkwave.methods.joint import denoise_jointly

        return denoise_jointly(stack, noise, self.method, METHODS["fast"])


METHODS = {name: Automatic(name) for name in ("auto", "fast")}


def as_method(method: str | Method) -> Method:
    """The method of this name, or the method itself."""
    if isinstance(method, str) and method in METHODS:
        return METHODS[method]
    if isinstance(method, str | type) or not hasattr(method, "apply"):
        raise ValueError(
            f'method={method!r} is unknown. Use "auto", "fast", or an object such as sw.Shrinkage("sym8").'
        )
    return method


def quicker(method: Method) -> Method:
    """A cheaper setting of a method, for an estimate that is only a step on the way."""
    if isinstance(method, Joint):
        return Joint(METHODS["fast"])
    return METHODS["fast"] if isinstance(method, Automatic) else method


def takes_own_spectra(method: Method, stack: Array) -> bool:
    """Whether a method takes a spectrum for each channel, as the one for images does."""
    return isinstance(method, Joint) or (isinstance(method, Automatic) and stack.ndim in (4, 5))
