"""Exact draws of the total mass of a generalised gamma process."""

import math

from numpy.random import Generator

LEAST_TILT = 2.0


def log_tilted_stable(rng: Generator, discount: float, tilt: float) -> float:
    """log T, where E exp(−zT) = exp(−b((1 + z)^σ − 1)) and b = `tilt` is at least `LEAST_TILT`.

    Tilting Kanter's representation of a stable law gives T = σ b ζ(a) y^(−r), with r = (1 − σ) / σ
    and (a, y) of density proportional to ζ · exp(−b(ζ − 1) − bζ q(y)) on (0, π) × (0, ∞). Here
    ζ ≥ 1 is Zolotarev's function and q(y) = (1 − σ) y + σ y^(−r) − 1 is convex. Rejection from a
    normal in a, times a flat top with exponential tails in y, takes a few tries whatever σ and b.
    """
    power = (1 - discount) / discount

    def cost(shift: float) -> float:
        """b · q(1 + shift)."""
        if shift <= -1 or -power * math.log1p(shift) > 600:
            return math.inf
        return tilt * ((1 - discount) * shift + discount * math.expm1(-power * math.log1p(shift)))

    precision = (tilt - 1) * discount * (1 - discount)  # Since log ζ ≥ σ(1 − σ) a² / 2.
    if precision < 0.2:
        precision = 0.0
    spread = 1 / (math.sqrt(power) * math.sqrt(tilt))
    left, right = -min(spread, 1.0), spread + 1 / (tilt * (1 - discount))
    # By convexity, the cost beyond either end lies above the chord from y = 1 through that end.
    tails = [abs(end) * math.exp(-cost(end)) / cost(end) for end in (left, right)]
    while True:
        angle = abs(rng.normal(0, precision**-0.5)) if precision else math.pi * rng.random()
        place = rng.random() * (right - left + sum(tails))
        if place < right - left:
            shift, bound = left + place, 0.0
        else:
            end = left if place < right - left + tails[0] else right
            bound = cost(end) + rng.standard_exponential()
            shift = end * bound / cost(end)
        if not 0 < angle < math.pi or shift <= -1:
            continue
        log_zeta = _log_zolotarev(angle, min(discount, 1 - discount))
        log_target = log_zeta - tilt * math.expm1(log_zeta) - math.exp(log_zeta) * cost(shift)
        if log_target + bound + precision * angle**2 / 2 > -rng.standard_exponential():
            return math.log(discount * tilt) + log_zeta - power * math.log1p(shift)


def _log_zolotarev(angle: float, s: float) -> float:
    """log(sinc(sa)^s · sinc((1 − s)a)^(1−s) / sinc(a)), without cancellation for small s."""
    part = s * angle
    log_ratio = math.log1p(-2 * math.sin(part / 2) ** 2 - math.sin(part) / math.tan(angle))
    log_odds = math.log(math.sin(part) / s) - math.log(math.sin(angle - part) / (1 - s))
    return s * log_odds + log_ratio - math.log1p(-s)
