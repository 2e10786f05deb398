"""Logarithms and powers in the steps that Go takes on x86-64, whose last digit often differs from the C library's."""

from __future__ import annotations

import math
from fractions import Fraction

_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_LN2_UPPER, _LN2_LOWER = 0.69314718055966295651160180568695068359375, 0.28235290563031577122588448175013436e-12
_LOG2_E = 1.4426950408889634073599246810018920
# The minimax polynomial of fdlibm's logarithm, by odd and even terms.
_ODD = (6.666666666666735130e-01, 2.857142874366239149e-01, 1.818357216161805012e-01, 1.479819860511658591e-01)
_EVEN = (3.999999999940941908e-01, 2.222219843214978396e-01, 1.531383769920937332e-01)


def divide(top: float, bottom: float) -> float:
    if bottom:
        return top / bottom
    return top * math.copysign(math.inf, bottom)


def logarithm(x: float) -> float:
    if x <= 0 or x == math.inf:
        return math.nan if x < 0 else x or -math.inf
    f, k = math.frexp(x)
    if f < math.sqrt(2) / 2:
        f, k = f * 2, k - 1
    f -= 1
    s = f / (2 + f)
    s2 = s * s
    s4 = s2 * s2
    odd = s2 * (_ODD[0] + s4 * (_ODD[1] + s4 * (_ODD[2] + s4 * _ODD[3])))
    even = s4 * (_EVEN[0] + s4 * (_EVEN[1] + s4 * _EVEN[2]))
    half_square = 0.5 * f * f
    return k * _LN2_HIGH - ((half_square - (s * (half_square + (odd + even)) + k * _LN2_LOW)) - f)


def power(base: float, exponent: float) -> float:
    if base < 0 and math.isfinite(base) and math.isfinite(exponent) and not exponent.is_integer():
        return math.nan
    if not base and exponent < 0:
        return math.copysign(math.inf, base) if exponent % 2 == 1 else math.inf
    if not (base and math.isfinite(base) and math.isfinite(exponent)):
        return math.pow(base, exponent)
    if abs(exponent) == 0.5:
        return math.sqrt(base) if exponent > 0 else 1 / math.sqrt(base)
    fraction, whole = math.modf(abs(exponent))
    if fraction > 0.5:
        fraction, whole = fraction - 1, whole + 1
    result, scale = _exp(fraction * logarithm(base)) if fraction else 1.0, 0
    square, square_scale = math.frexp(base)
    for bit in reversed(f"{int(whole):b}"):
        if bit == "1":
            result, scale = result * square, scale + square_scale
        square, square_scale = square * square, square_scale * 2
        if square < 0.5:
            square, square_scale = square * 2, square_scale - 1
    if exponent < 0:
        result, scale = 1 / result, -scale
    try:
        return math.ldexp(result, scale)
    except OverflowError:
        return math.copysign(math.inf, result)


def _fused(a: float, b: float, c: float) -> float:
    """a * b + c, rounded once."""
    return float(Fraction(a) * Fraction(b) + Fraction(c))


def _exp(x: float) -> float:
    """A Taylor series for a sixteenth of what is left over from a power of two, squared four times."""
    k = round(x * _LOG2_E)
    x = _fused(-k, _LN2_LOWER, _fused(-k, _LN2_UPPER, x)) / 16
    series = 1 / math.factorial(8)
    for n in range(7, 0, -1):
        series = _fused(series, x, 1 / math.factorial(n))
    x *= series
    for _ in range(3):
        x *= x + 2
    return math.ldexp(_fused(x, x + 2, 1), k)
