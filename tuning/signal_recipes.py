"""Refit the constants of the methods for signals, and print what each of their stages earns.

    python tuning/signal_recipes.py auto            the ablation, on signals that the fit has not seen
    python tuning/signal_recipes.py auto --refit    first a coordinate search, which prints the tables that it finds

The error is the geometric mean of the squared errors on `signal_cases`. A stage that earns under 1% should go.
"""

import argparse
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import lru_cache

import numpy as np
from signal_cases import draw_cases

from shrinkwave._native import threads
from shrinkwave.methods.signals import blend, iteration, recipes, wavelets
from shrinkwave.methods.signals.block import Block, UnitNoise
from shrinkwave.methods.steps import Step
from shrinkwave.rules import Rule

FITTING_SEED, JUDGING_SEED = 1, 2
FLOOR = 0.002  # in noise variances: errors far below it do not matter
LEAST_GAIN = 0.0005  # a smaller one may be chance
STRIDES = (1.15, 1.06)
BLEND_CONSTANTS = [
    (blend, name) for name in ("NARROW", "MIDDLE", "WIDE", "FLAT_CHARGE", "ROOT_CHARGE", "WHITENER_FLOOR")
]
STEP_CONSTANTS = [(iteration, "MOMENTUM"), (iteration, "THRESHOLD_POWER")] + [
    (wavelets, name) for name in ("DEPTH_DISCOUNT", "CROWD_DISCOUNT", "LEAST_SQUARE")
]


class Judge:
    """The error of recipes on one draw of the cases. Steps without a pilot are run once, and remembered."""

    def __init__(self, seed):
        self.cases = draw_cases(seed)
        self.kinds = np.concatenate([cases.kinds for cases in self.cases])
        self.blocks = [Block.of(c.noisy, np.ones((len(c.noisy), 1)), UnitNoise(c.correlation)) for c in self.cases]
        self.estimates = lru_cache(40)(lambda step, constants: {})

    def errors(self, method):
        """The logarithm of each case's error."""
        constants = tuple(getattr(*constant) for constant in STEP_CONSTANTS)
        steps = tuple(Remembered(step.frame, step.shrinker, self.estimates(step, constants)) for step in method.steps)
        blend._whitener.cache_clear()
        errors = []
        for cases, block in zip(self.cases, self.blocks, strict=True):
            removed = block.in_given_units(block.data[0] - replace(method, steps=steps).estimate(block)[0])
            errors.append(np.mean((cases.noisy - removed - cases.truth) ** 2, axis=1))
        return np.log(np.concatenate(errors) + FLOOR)

    def __call__(self, method):
        return self.errors(method).mean()


@dataclass(frozen=True)
class Remembered(Step):
    estimates: dict

    def refine(self, data, pilot):
        if id(data) not in self.estimates:
            self.estimates[id(data)] = super().refine(data, pilot)
        return self.estimates[id(data)]


def neighbours(part, stride):
    """For each number in a step that is not at its default, a function that moves it up (1) or down (−1)."""
    for field in fields(part):
        value = getattr(part, field.name)
        if is_dataclass(value) and not isinstance(value, Rule):
            for move in neighbours(value, stride):
                yield lambda p, way, name=field.name, move=move: replace(p, **{name: move(getattr(p, name), way)})
        elif isinstance(value, float) and value != field.default:
            yield lambda p, way, name=field.name: replace(p, **{name: moved(name, getattr(p, name), stride**way)})


def moved(name, value, factor):
    """Thresholds matter most, so the other numbers take longer strides."""
    if name == "crowded":
        return round(value + 5 * float(np.log(factor)), 1)
    return (
        round(value * factor, 2)
        if name == "threshold"
        else float(f"{min(value * factor**3, 0.95 if value < 1 else 9):.2g}")
    )


def descend(value, move, error):
    """Move a value one way or the other for as long as its error falls."""
    least = error(value)
    for way in (1, -1):
        start = value
        while (found := error(move(value, way))) < least - LEAST_GAIN:
            value, least = move(value, way), found
        if value != start:
            break
    return value


def refit_steps(method, table, judge, stride):
    """The first round is fitted without the second, which takes longer than all the rest."""
    context = method if table == "refinements" else replace(method, refinements=())
    steps = list(getattr(method, table))
    for index, step in enumerate(steps):

        @lru_cache
        def error(step, index=index):
            return judge(replace(context, **{table: (*steps[:index], step, *steps[index + 1 :])}))

        for move in neighbours(step, stride):
            steps[index] = descend(steps[index], move, error)
    return replace(method, **{table: tuple(steps)})


def refit_constant(module, name, method, judge, stride):
    def error(value):
        setattr(module, name, value)
        return judge(method)

    setattr(
        module,
        name,
        descend(getattr(module, name), lambda value, way: float(f"{value * stride ** (2 * way):.3g}"), error),
    )


def refit(method, judge):
    """The constants that both methods share are fitted for "auto"."""
    constants = BLEND_CONSTANTS + STEP_CONSTANTS if method.name == "auto" else []
    for stride in STRIDES:
        for table in ("steps", "refinements"):
            method = refit_steps(method, table, judge, stride)
        for module, name in constants:
            refit_constant(module, name, replace(method, refinements=()), judge, stride)
    print(*method.steps, *method.refinements, sep="\n")
    print(*(f"{name} = {getattr(module, name)}" for module, name in constants), sep="\n")
    return method


def ablate(method, judge):
    whole = judge.errors(method)
    print(f"{method.name}: error {np.exp(whole.mean()):.5f}. Its rise without each stage, and where it rises most:")
    for table in ("steps", "refinements"):
        steps = getattr(method, table)
        for index, step in enumerate(steps):
            rises = judge.errors(replace(method, **{table: steps[:index] + steps[index + 1 :]})) - whole
            rise, kind = max((rises[judge.kinds == kind].mean(), kind) for kind in set(judge.kinds))
            print(f"  {step.frame.name:20} {np.expm1(rises.mean()):6.1%}   {kind:12} {np.expm1(rise):6.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("method", choices=("auto", "fast"))
    parser.add_argument("--refit", action="store_true")
    arguments = parser.parse_args()
    with threads.serial_blas():
        chosen = getattr(recipes, arguments.method.upper())
        ablate(refit(chosen, Judge(FITTING_SEED)) if arguments.refit else chosen, Judge(JUDGING_SEED))
