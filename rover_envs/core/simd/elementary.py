"""Elementary functions of float32 lanes, as series. The C library's do not vectorise."""

import math

from rover_envs.core.jit import jit
from rover_envs.core.simd import lanes
from rover_envs.core.simd.lanes import Lanes, multiply_add

_LOG10_2, _TWICE_LOG10_E = math.log10(2), 2 * math.log10(math.e)
_LOG2_E = math.log2(math.e)
_EXP2_SERIES = tuple(math.log(2) ** n / math.factorial(n) for n in range(6, -1, -1))
_SINE_SERIES = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(5, -1, -1))
_LEAST_EXPONENT = -100.0


@jit
def log10(x: Lanes) -> Lanes:
    """For x ≥ 1, within 1e-6, by the series of atanh."""
    mantissa = lanes.mantissa(x)
    z = (mantissa - 1.0) / (mantissa + 1.0)
    series = lanes.splat(1 / 11)
    for odd in (9, 7, 5, 3, 1):
        series = multiply_add(series, z * z, 1 / odd)
    return lanes.exponent(x) * _LOG10_2 + z * series * _TWICE_LOG10_E


@jit
def exp(x: Lanes) -> Lanes:
    """For x ≤ 0, within 1e-5 of its value. Below 1e-30 it is 0, since subnormals are slow."""
    power = lanes.maximum(x * _LOG2_E, _LEAST_EXPONENT)
    whole = lanes.floor(power + 0.5)
    series = lanes.splat(0.0)
    for coefficient in _EXP2_SERIES:
        series = multiply_add(series, power - whole, coefficient)
    return lanes.where(power > _LEAST_EXPONENT, series * lanes.power_of_two(whole), 0.0)


@jit
def sine(x: Lanes) -> Lanes:
    """For |x| ≤ π / 2, within 1e-6."""
    series = lanes.splat(0.0)
    for coefficient in _SINE_SERIES:
        series = multiply_add(series, x * x, coefficient)
    return x * series
