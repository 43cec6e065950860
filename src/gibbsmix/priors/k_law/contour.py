"""The path of steepest descent for generalised Stirling numbers.

With g(z) = (1 − (1 − z)^σ) / σ, Cauchy's formula gives S(n, k) = n! / k! · [zⁿ] g(z)^k. On the
path z = r·e^(iθ) where k · arg g = n · θ the integrand is positive, so nothing cancels:

    S(n, k) = n! / (k! π) · ∫ |g(z)|^k r^(−n) dθ,   0 < θ < π(1 − σ) / (n / k − σ).

Write 1 − z = ρ·e^(−ia). Given θ, the angle a fixes the triangle 0, 1, z, and arg g rises with a.
"""

import math

from gibbsmix.core.arrays import Floats
from gibbsmix.core.jit import compiled, entry


@entry
def fill_log_heights(rows: float, k: Floats, discount: Floats, x: Floats, out: Floats) -> None:
    """The log integrand in x, the logit of θ's place in its range, for 0 < σ < 1 and k < n."""
    root = 0.0
    for i in range(len(x)):
        if not -90.0 < x[i] < 35.0:
            out[i] = -math.inf
            continue
        share = 1.0 / (1.0 + math.exp(-x[i]))
        slack = 1.0 - discount[i]
        theta = share * math.pi * slack / ((rows - k[i]) / k[i] + slack)
        root, log_g, log_r = _on_path(theta, theta * rows / k[i], discount[i], root)
        out[i] = k[i] * log_g - rows * log_r + math.log(theta * share / math.pi) - x[i]


@compiled
def _on_path(theta: float, target: float, discount: float, y: float) -> tuple[float, float, float]:
    """Solve arg g = target for y = logit(a / (π − θ)), by Newton's method inside a bracket.

    Returns y, log |g| and log r.
    """
    low, high, last_step = -150.0, 150.0, 300.0
    span, sin_theta = math.pi - theta, math.sin(theta)
    for _ in range(100):
        odds = math.exp(y)
        apex = span / (1.0 + odds)
        a = apex * odds
        sin_apex = math.sin(min(apex, theta + a))
        change = 2.0 * math.cos(theta + 0.5 * a) * math.sin(0.5 * a) / sin_theta  # 1 / ρ − 1
        log_rho = -math.log1p(change) if abs(change) < 0.5 else math.log(sin_theta / sin_apex)
        power, power_less_one = math.exp(discount * log_rho), math.expm1(discount * log_rho)
        half = math.sin(0.5 * discount * a)
        real = 2.0 * power * half * half - power_less_one
        imaginary = power * math.sin(min(discount * a, (1 - discount) * a + theta + apex))
        angle, modulus = math.atan2(imaginary, real), math.hypot(real, imaginary)
        miss = math.log(angle / target)
        if abs(miss) < 1e-15:
            break
        if miss > 0:
            high = y
        else:
            low = y
        slope = discount * power * math.sin(theta + (1.0 - discount) * a - angle)
        step = miss * (angle * modulus * sin_apex * span) / (slope * a * apex)
        if not (low <= y - step <= high and abs(step) < 0.7 * last_step):
            step = y - 0.5 * (low + high)
        last_step = abs(step)
        if last_step < 1e-14:
            break
        y -= step
    return y, math.log(modulus / discount), math.log(math.sin(min(a, theta + apex)) / sin_apex)
