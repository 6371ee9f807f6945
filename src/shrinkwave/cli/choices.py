"""From the words of a command line to the arguments of `shrinkwave.denoise`, and to the Python that spells them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import shrinkwave as sw
from shrinkwave.methods.automatic import METHODS


@dataclass(frozen=True)
class Spelled:
    """An object, whose repr is the Python that makes it."""

    value: Any
    source: str

    def __repr__(self) -> str:
        return self.source


def call(maker: Callable[..., Any], name: str, *arguments: object, **keywords: object) -> Spelled:
    """Call `maker`, whose public name is `name`, leaving out the keywords that are None."""
    keywords = {key: value for key, value in keywords.items() if value is not None}
    made = maker(*map(value_of, arguments), **{key: value_of(value) for key, value in keywords.items()})
    return Spelled(made, spell(name, *arguments, **keywords))


def spell(name: str, *arguments: object, **keywords: object) -> str:
    """The source of a call, without the keywords that are None."""
    spelled = [*map(repr, arguments), *(f"{key}={value!r}" for key, value in keywords.items() if value is not None)]
    return f"{name}({', '.join(spelled)})"


def value_of(argument: object) -> Any:
    """The object itself, whether or not it is `Spelled`."""
    return argument.value if isinstance(argument, Spelled) else argument


def method(
    name: str | None,
    rule: str | None,
    threshold: str | None,
    estimator: str | None,
    levels: int | None,
    stationary: bool,
    per_band: bool | None,
) -> Spelled | str:
    """A named method, or the `Shrinkage` that the options describe."""
    textbook = rule or threshold or estimator or levels is not None or stationary or per_band is not None
    if name in METHODS and textbook:
        raise ValueError(f"--method {name} makes its own choices. Name a basis, such as --method sym8, to make yours.")
    if name in METHODS or not (name or textbook):
        return name or "auto"
    if per_band is not None and not estimator:
        threshold = threshold or "sure"
    selectors = {**sw.thresholds.SELECTORS, "sparse": sw.thresholds.Sparse}
    return call(
        sw.Shrinkage,
        "sw.Shrinkage",
        _basis(name or "sym8", levels, stationary),
        rule=rule and _part("--rule", rule, sw.rules.RULES, "sw.rules"),
        threshold=threshold
        and (numbers(threshold) or _part("--threshold", threshold, selectors, "sw.thresholds", per_band=per_band)),
        estimator=estimator and _part("--estimator", estimator, sw.thresholds.ESTIMATORS, "sw.thresholds"),
    )


def noise(text: str | None) -> object:
    """A standard deviation or one for each channel, a kind or several, or a column's name."""
    if text is None:
        return None
    return numbers(text) or (tuple(kind.strip() for kind in text.split(",")) if "," in text else text)


def whole_numbers(option: str, text: str | None) -> tuple[int, ...] | None:
    """Whole numbers with commas between them."""
    try:
        return None if text is None else tuple(int(axis) for axis in text.split(","))
    except ValueError:
        raise ValueError(f"{option} {text!r} must be whole numbers with commas between them, such as 0,1.") from None


def numbers(text: str) -> Spelled | None:
    """The number, or the list of them, that the text spells."""
    try:
        values = [float(part) for part in text.split(",")]
    except ValueError:
        return None
    value = values if values[1:] else values[0]
    return Spelled(value, repr(value))


def _basis(name: str, levels: int | None, stationary: bool) -> object:
    if name in sw.transforms.TRANSFORMS:
        if levels is not None or stationary:
            raise ValueError(f"--levels and --stationary are for wavelets, and --method {name} is none.")
        return name
    import pywt

    if name not in pywt.wavelist(kind="discrete"):
        known = ", ".join([*METHODS, *sw.transforms.TRANSFORMS])
        raise ValueError(f"--method {name!r} is unknown. Use {known}, or a wavelet such as haar, db4, sym8 or bior4.4.")
    maker = sw.transforms.StationaryWavelet if stationary else sw.transforms.Wavelet
    return call(maker, f"sw.transforms.{maker.__name__}", name, levels=levels)


def _part(option: str, text: str, table: Mapping[str, Any], module: str, **keywords: object) -> object:
    """``NAME``, or ``NAME:NUMBER`` for one that takes a parameter."""
    name, colon, parameter = text.partition(":")
    if name not in table:
        raise ValueError(f"{option} {name!r} is unknown. Use one of {', '.join(table)}.")
    if not colon and name != "sparse" and all(value is None for value in keywords.values()):
        return name
    try:
        arguments = [int(parameter) if parameter.isdecimal() else float(parameter)] if colon else []
    except ValueError:
        raise ValueError(f"{option} {text!r} must have a number after its colon.") from None
    try:
        return call(table[name], f"{module}.{table[name].__name__}", *arguments, **keywords)
    except TypeError as error:
        raise ValueError(f"{option} {text!r} does not take these settings, or needs NAME:NUMBER ({error}).") from None
