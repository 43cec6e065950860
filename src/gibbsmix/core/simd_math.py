"""`exp`, `log`, the normal tail and uniform draws, sixteen lanes at a time."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import exprel

from gibbsmix.core.jit import inlined
from gibbsmix.core.simd import (
    DOUBLES,
    LANES,
    WORDS,
    Lanes,
    address,
    fill,
    lanes,
    maximum,
    operation,
    where,
)

_LOG_2 = math.log(2.0)
_ROUNDER = 1.5 * 2.0**52  # Adding it leaves the nearest integer in a double's low bits.
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


def _words(value: int) -> Any:
    return WORDS([value] * LANES)


@operation(lanes, lanes, lanes)
def _scale_by(builder: Any, value: Any, rounded: Any) -> Any:
    """value · 2ⁿ, where `rounded` is n + `_ROUNDER`."""
    exponent = builder.shl(builder.bitcast(rounded, WORDS), _words(52))
    return builder.bitcast(builder.add(builder.bitcast(value, WORDS), exponent), DOUBLES)


@operation(lanes, lanes)
def _exponent(builder: Any, value: Any) -> Any:
    """n + `_ROUNDER`, for the n that puts value / 2ⁿ between √½ and √2."""
    shifted = builder.sub(builder.bitcast(value, WORDS), _words(_ROOT_HALF_BITS))
    rounder = _words(int(np.float64(_ROUNDER).view(np.int64)))
    return builder.bitcast(builder.add(builder.ashr(shifted, _words(52)), rounder), DOUBLES)


def _exp_coefficients() -> tuple[float, ...]:
    """Interpolate (eʳ − 1) / r, which keeps e⁰ = 1 and needs two terms fewer than Taylor."""
    ends = [-_LOG_2 / 2, _LOG_2 / 2]
    fitted = np.polynomial.Chebyshev.interpolate(exprel, 8, ends)
    return 1.0, *map(float, fitted.convert(kind=np.polynomial.Polynomial).coef)


_EXP = _exp_coefficients()


@inlined
def exp(x: Lanes) -> Lanes:
    """eˣ for x ≤ 700, to a relative 1e-13. Zero below −700."""
    rounded = x * (1.0 / _LOG_2) + _ROUNDER
    r = x - (rounded - _ROUNDER) * _LOG_2
    r2 = r * r
    r4 = r2 * r2
    # The terms are grouped so that they are computed side by side.
    low = (1.0 + r * _EXP[1]) + r2 * (_EXP[2] + r * _EXP[3])
    middle = (_EXP[4] + r * _EXP[5]) + r2 * (_EXP[6] + r * _EXP[7])
    series = low + r4 * (middle + r4 * (_EXP[8] + r * _EXP[9]))
    return where(x > -700.0, _scale_by(series, rounded), 0.0)


@inlined
def log(x: Lanes) -> Lanes:
    """log x for x ≥ 1e-300, to a relative 1e-13, as n log 2 + 2 atanh((m − 1) / (m + 1))."""
    n = _exponent(x) - _ROUNDER
    m = _scale_by(x, _ROUNDER - n)
    s = (m - 1.0) / (m + 1.0)
    s2 = s * s
    s4 = s2 * s2
    low = (2.0 + s2 * (2 / 3)) + s4 * (2 / 5 + s2 * (2 / 7))
    high = (2 / 9 + s2 * (2 / 11)) + s4 * (2 / 13 + s2 * (2 / 15))
    return n * _LOG_2 + s * (low + (s4 * s4) * high)


def _mills_coefficients() -> NDArray[np.float64]:
    """Interpolate (x + 4) · Φ(−x) / φ(x), which is smooth in t = (x − 4) / (x + 4) on [−1, 1]."""

    def scaled(t: float) -> float:
        x = 4.0 * (1.0 + t) / (1.0 - t)
        if x < 30.0:
            return (x + 4.0) * math.erfc(x / math.sqrt(2)) * math.exp(x * x / 2) * _ROOT_HALF_PI
        series = sum(math.prod(-(2 * i + 1) / x**2 for i in range(k)) for k in range(10))
        return (x + 4.0) * series / x

    chebyshev = np.polynomial.chebyshev
    fitted = chebyshev.chebinterpolate(np.vectorize(scaled), 16)
    return np.array(chebyshev.cheb2poly(fitted)[::-1], dtype=np.float64)


_ROOT_HALF_PI = math.sqrt(math.pi / 2)
_MILLS = _mills_coefficients()


@inlined
def mills_ratio(x: Lanes) -> Lanes:
    """Φ(−x) / φ(x) for finite x ≥ 0, to a relative 1e-10."""
    inverse = 1.0 / (maximum(x, 0.0) + 4.0)
    t = 1.0 - 8.0 * inverse
    square, even, odd = t * t, fill(_MILLS[0]), fill(0.0)
    for i in range(1, len(_MILLS), 2):
        odd, even = odd * square + _MILLS[i], even * square + _MILLS[i + 1]
    return (even + t * odd) * inverse


def seed_streams(seed: np.random.SeedSequence) -> NDArray[np.uint64]:
    """The state of sixteen of numpy's SFC64 generators, (word, lane), for `uniforms`."""
    states = [np.random.SFC64(child).state["state"]["state"] for child in seed.spawn(LANES)]
    return np.ascontiguousarray(np.transpose(states))


@operation(lanes, None)
def uniforms(builder: Any, streams: Any) -> Any:
    """The next draw on [0, 1) from each stream: the same that numpy would give."""
    places = [address(builder, streams, WORDS.element(word), WORDS) for word in range(4)]
    a, b, c, counter = (builder.load(place, align=8, typ=WORDS) for place in places)
    output = builder.add(builder.add(a, b), counter)
    rotated = builder.or_(builder.shl(c, _words(24)), builder.lshr(c, _words(40)))
    state = (
        builder.xor(b, builder.lshr(b, _words(11))),
        builder.add(c, builder.shl(c, _words(3))),
        builder.add(rotated, output),
        builder.add(counter, _words(1)),
    )
    for place, word in zip(places, state, strict=True):
        builder.store(word, place, align=8)
    whole = builder.sitofp(builder.lshr(output, _words(11)), DOUBLES)
    return builder.fmul(whole, DOUBLES([2.0**-53] * LANES))
