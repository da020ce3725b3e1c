"""Coverage and width of intervals for a fixed classifier, on streams with known dependence."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

import leaveout as lo
from bench.common import command_line, print_table
from bench.studies.certify_streams import sticky_errors, sticky_rows
from leaveout._types import Booleans

Method = Callable[[Booleans], lo.ErrorInterval]
NAIVE = partial(lo.error_interval, dependence=lo.Independent(), check_order=False)
UNKNOWN = ("batch_means", "block_bootstrap", "effective_size")


def score(method: Method, streams: Sequence[Booleans], rate: float) -> tuple[float, float]:
    """Coverage and mean width."""
    ends = np.array([(found.lower, found.upper) for found in map(method, streams)])
    return float(np.mean((ends[:, 0] <= rate) & (rate <= ends[:, 1]))), np.diff(ends).mean()


def shown(method: Method, streams: Sequence[Booleans], rate: float) -> str:
    return "{:.3f} ({:.3f})".format(*score(method, streams, rate))


def draw(runs: int, n: int, rate: float, tau: float) -> list[Booleans]:
    rng = np.random.default_rng([n, int(1000 * rate), int(tau)])
    return [sticky_errors(rng, n, rate, tau) for _ in range(runs)]


def coverage(runs: int) -> Iterator[list[object]]:
    for rate, tau in ((0.3, 1), (0.3, 5), (0.3, 25), (0.06, 25), (0.06, 100), (0.01, 100)):
        methods: list[Method] = [NAIVE, *(partial(lo.error_interval, method=m) for m in UNKNOWN)]
        for model in (lo.ReversibleChain(tau), lo.GeometricMixing(1 - 1 / tau)):
            methods.append(partial(lo.error_interval, dependence=model))
        streams = draw(runs, 4000, rate, tau)
        yield [rate, tau, *(shown(method, streams, rate) for method in methods)]


def inflation_and_rate(runs: int) -> Iterator[list[object]]:
    sizes = (4_000, 16_000, 64_000)
    for tau in (1, 5, 25):
        spreads, deviations = [], []
        for n in sizes:
            streams = draw(runs // 2, n, 0.3, tau)
            spreads.append(np.std([errors.mean() for errors in streams]))
            found = lo.certify_error(np.arange(n) < 0.3 * n, dependence=lo.ReversibleChain(tau))
            deviations.append(found.terms["deviation"])
        measured = np.mean(np.square(spreads) * sizes) / (0.3 * 0.7)
        estimated = np.mean([lo.integrated_time(errors) for errors in streams[:50]])
        slopes = np.polyfit(np.log(sizes), np.log([spreads, deviations]).T, 1)[0]
        yield [tau, 2 * tau - 1, measured, estimated, *slopes]


def two_timescales(runs: int) -> Iterator[list[object]]:
    rng, n, rates = np.random.default_rng(0), 20_000, np.array([0.09, 0.49, 0.11, 0.51])
    slow, fast = ((1 - 1 / tau) * np.eye(2) + 1 / (2 * tau) for tau in (25, 2))
    chain = lo.MarkovChain(np.kron(slow, fast))
    streams = []
    for _ in range(2 * runs):
        states = 2 * sticky_errors(rng, n, 0.5, 25) + rng.integers(0, 2, n)[sticky_rows(rng, n, 2)]
        streams.append(rng.random(n) < rates[states])
    methods = {
        m: partial(lo.error_interval, dependence=chain, method=m) for m in ("hoeffding", "spectral")
    }
    methods |= {m: partial(lo.error_interval, method=m) for m in ("batch_means", "effective_size")}
    scores = {name: score(method, streams, 0.3) for name, method in methods.items()}
    for name, (covered, width) in scores.items():
        yield [name, covered, width, scores["hoeffding"][1] / width]


def block_lengths(runs: int) -> Iterator[list[object]]:
    streams = draw(runs // 2, 4000, 0.3, 25)
    for length in (5, 25, 100, 400, 2000, None):
        methods = (partial(lo.error_interval, method=m, block_length=length) for m in UNKNOWN)
        yield [length or "default", *(shown(method, streams, 0.3) for method in methods)]


def misstated(runs: int) -> Iterator[list[object]]:
    def plugged_in(errors: Booleans) -> lo.ErrorInterval:
        model = lo.ReversibleChain(max(1, lo.integrated_time(errors)))
        return lo.error_interval(errors, dependence=model)

    streams = draw(runs, 4000, 0.3, 25)
    for stated in (1, 5, 12, 25, 100):
        method = partial(lo.error_interval, dependence=lo.ReversibleChain(stated))
        yield ["error 0.3, tau 25", stated, shown(method, streams, 0.3)]
    # Rare long outages on top of independent errors: most streams show none.
    outages, noise = draw(runs, 4000, 0.1, 2000), draw(runs, 4000, 0.05, 1)
    streams, rate = [a | b for a, b in zip(outages, noise, strict=True)], 1 - 0.9 * 0.95
    honest = partial(lo.error_interval, dependence=lo.ReversibleChain(2000))
    yield ["rare outages, tau 2,000", "2,000", shown(honest, streams, rate)]
    yield ["rare outages, tau 2,000", "integrated_time(errors)", shown(plugged_in, streams, rate)]
    yield ["rare outages, tau 2,000", "no model", shown(lo.error_interval, streams, rate)]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="streams for each cell")
    runs = parser.parse_args().runs
    warnings.simplefilter("ignore", lo.LeaveoutWarning)
    methods = ["as if independent", *UNKNOWN, "ReversibleChain", "GeometricMixing"]
    print_table(["error", "tau", *methods], coverage(runs))
    inflation = ["2 tau - 1", "variance inflation", "integrated_time"]
    print_table(["tau", *inflation, "slope of spread", "slope of bound"], inflation_and_rate(runs))
    print_table(["two timescales", "coverage", "width", "times narrower"], two_timescales(runs))
    print_table(["block length", *UNKNOWN], block_lengths(runs))
    print_table(["stream", "stated relaxation time", "coverage (width)"], misstated(runs))


if __name__ == "__main__":
    main()
