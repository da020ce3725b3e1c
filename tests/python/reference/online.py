"""Online intervals for one series, written plainly, with no ring and with NumPy's solver."""

import math

import numpy as np
from scipy.stats import norm


class Average:
    def __init__(self, span):
        self.span, self.count, self.value = span, 0, 0.0

    def add(self, value):
        self.count += 1
        self.value += (value - self.value) / min(self.count, self.span)


class Fit:
    def __init__(self, size, horizon):
        self.gram, self.moments = np.zeros((size, size)), np.zeros(size)
        self.memory = 1 - 1 / (2000 * horizon)

    def add(self, x, target, weight):
        self.gram = self.memory * self.gram + weight * np.outer(x, x)
        self.moments = self.memory * self.moments + weight * target * x

    def predict(self, x):
        return x @ np.linalg.solve(self.gram + 10 * np.eye(len(x)), self.moments)


def clip(value, size):
    return np.clip(value, -size, size)


class Counter:
    """It can also judge intervals that came from elsewhere, and then gives their bound."""

    def __init__(self, level, horizon):
        self.rate, self.horizon = 1 - level, horizon
        self.counted = self.missed = self.idle = self.escaped = self.tilt = self.largest = 0
        self.last = (0, 0)

    def limit(self):
        return math.sqrt(self.horizon * min(self.counted + 900, 40_000))

    def surplus(self):
        return self.missed - self.rate * (self.counted - self.idle)

    def judge(self, y, prediction, lower, upper, was_net):
        if math.isfinite(lower):
            side = int(y > upper) - int(y < lower)
            vain = lower == upper or y == prediction or (y, prediction) == self.last
            self.idle += side == 0 and self.surplus() <= 0 and vain
            self.tilt = max(-self.limit(), min(self.limit(), self.tilt + side))
            self.missed += side != 0
            self.escaped += side != 0 and was_net
            self.counted += 1
        self.largest, self.last = max(self.largest, abs(y - prediction)), (y, prediction)


def bound_of(y, predictions, intervals, level, horizon, warm=0):
    """The bound for these intervals, from the definitions."""
    counter, nets, start = Counter(level, horizon), [False] * horizon, (0, 0, 0, 0)
    for t in range(len(y)):
        if not math.isnan(y[t] - predictions[t]):
            counter.judge(y[t], predictions[t], *intervals[t], nets[t])
        nets.append(counter.surplus() >= counter.limit())
        if t + 1 == warm:
            start = (counter.counted, counter.idle, counter.escaped, counter.surplus())
    counted, idle, escaped = np.subtract(
        (counter.counted, counter.idle, counter.escaped), start[:3]
    )
    steps = counter.limit() + horizon + abs(start[3]) + max(escaped, counter.rate * idle)
    return min(1, steps / counted) if counted else 1


def intervals(y, predictions, level, horizon, period):
    """For errors that are not all zero."""
    counter, centres, spreads = Counter(level, horizon), Fit(6, horizon), Fit(8, horizon)
    errors, sizes = [Average(n) for n in (1, 3, 32)], [Average(n) for n in (3, 32)]
    unit, height, reach = Average(512), Average(512), Average(512)
    phases = [(Average(16), Average(16)) for _ in range(period or 1)]
    ends, issued, last_size = np.full((len(y), 2), np.nan), {}, 0

    for t, prediction in enumerate(predictions):
        if (s := t - horizon) >= 0 and not math.isnan(y[s] - predictions[s]):
            b, centre, g, x, v, was_net = issued.get(s, (0, 0, 0, None, None, False))
            counter.judge(y[s], predictions[s], *ends[s], was_net)
            raw = y[s] - predictions[s] - centre
            surprise = clip(raw, 10 * max(b, last_size)) if b else raw
            last_size = abs(raw)
            if b:
                z = clip(surprise / b, 1000)
                centres.add(x, centre / b + z, 1 / (1 + (z**2 + x @ x) / 32))
                spreads.add(v, g + min(abs(surprise) / (b * math.exp(g)), 10) - 1, 1)
            season = phases[s % period] if period else (Average(1), Average(1))
            for average in (*errors, season[0]):
                average.add(centre + surprise)
            for average in (*sizes, unit, season[1]):
                average.add(abs(surprise))
            unit.value = np.clip(unit.value, sizes[1].value / 4, 4 * sizes[1].value)
            height.add(predictions[s] + centre + surprise)
            reach.add(abs(predictions[s] + centre + surprise - height.value))
        if math.isnan(prediction):
            continue
        if unit.count < 10:
            ends[t] = -np.inf, np.inf
            continue

        b, change, above = unit.value, prediction - counter.last[1], prediction - height.value
        season = phases[t % len(phases)]
        x = clip(np.array([*(e.value for e in errors), change, above, season[0].value]) / b, 1000)
        centre = clip(b * centres.predict(x), counter.largest)
        u = clip(above / reach.value, 3)
        scales = np.abs([sizes[0].value, sizes[1].value, change, centre, season[1].value])
        v = np.array([1, u, abs(u) - 1, *np.log(0.1 + np.minimum(scales / b, 100))])
        v[-1] *= season[1].count > 0
        g = clip(spreads.predict(v), 3)
        K, S, net = counter.limit(), counter.surplus(), 2 * counter.largest
        issued[t] = b, centre, g, x, v, S >= K
        if S >= K:
            ends[t] = prediction - net, prediction + net
            continue
        radius = 1.25 * norm.ppf((1 + level) / 2) * b * math.exp(g) * max(0, (K + S) / (K - S))
        lean = math.exp(counter.tilt / K)
        ends[t] = prediction + clip([centre - radius / lean, centre + radius * lean], net)
    return ends
