"""Exact one-sided tests of a rate of errors."""

import math

import numpy as np

CONFIDENCE = 0.95


def shows_rate_below(rate: float, *, errors: int, rows: int) -> bool:
    """Tell whether so few errors would be too much luck, were the true rate this one."""
    if errors >= rows * rate:
        return False
    ways = math.lgamma(rows + 1) - math.lgamma(errors + 1) - math.lgamma(rows - errors + 1)
    of_just_these = math.exp(ways + errors * math.log(rate) + (rows - errors) * math.log1p(-rate))
    # Further terms of the sum are too small to count.
    fewer = np.arange(errors, max(errors - 10 * math.isqrt(rows) - 10, 0), -1)
    ratios = fewer / (rows - fewer + 1) * (1 - rate) / rate
    return bool(of_just_these * (1 + np.cumprod(ratios).sum()) <= 1 - CONFIDENCE)


def highest_rate(*, errors: int, rows: int) -> float:
    """Return the upper bound of Clopper and Pearson."""
    low, high = 0.0, 1.0
    for _ in range(40):
        middle = (low + high) / 2
        is_above = shows_rate_below(middle, errors=errors, rows=rows)
        low, high = (low, middle) if is_above else (middle, high)
    return high


def rows_needed(rate: float) -> int:
    """Count the rows that show a rate below this one, if none of them is an error."""
    return math.ceil(math.log(1 - CONFIDENCE) / math.log1p(-rate))
