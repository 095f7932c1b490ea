"""`make bench`. Exits with 1 if federator misses a scrape, or costs more than vmagent in the base case."""

import math
import statistics
import sys
import tempfile
from dataclasses import astuple, replace
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks import audit, contenders, plot
from benchmarks.fleet import simulated
from benchmarks.measure import Result, measure, progress
from benchmarks.scenarios import SCENARIOS, Scenario
from federator.system.listening import raise_open_file_limit
from tools.peers import MissingPeerError

Rounds = list[dict[str, Result]]

_COLUMNS = {
    "CPU ns/sample": ".0f",
    "cores": ".3f",
    "peak MB": ".0f",
    "pull s": ".2f",
    "missed": ".0f",
    "handed on": ".2f",
}
_OTHERS = ("vmagent", "prometheus")


class _Goal(NamedTuple):
    """A ratio of two figures of one round. Each is given by its scenario and contender."""

    title: str
    field: str
    ours: tuple[str, str]
    theirs: tuple[str, str] | None
    reach: float
    aim: float


_CALM, _CPU = ("calm", "federator"), "cpu_ns_per_sample"
_DEFAULT = ("base", "calm", "churn", "repeats", "storm", "random", "start")


def _against_vmagent(title: str, field: str, name: str, reach: float, aim: float, who: str = "federator") -> _Goal:
    return _Goal(f"{title}, against vmagent", field, (name, who), (name, "vmagent"), reach, aim)


_GOALS = (
    _against_vmagent("CPU on the calm fleet", _CPU, "calm", 0.45, 0.33),
    _against_vmagent("Peak memory on the calm fleet", "peak_mb", "calm", 0.7, 0.5),
    _against_vmagent("CPU with churn", _CPU, "churn", 0.6, 0.4),
    _against_vmagent("Peak memory with churn", "peak_mb", "churn", 0.75, 0.5),
    _against_vmagent("CPU of remote write with accel_*", _CPU, "calm", 0.6, 0.4, "write all"),
    _Goal("CPU in a storm of faults, against the calm fleet", _CPU, ("storm", "federator"), _CALM, 2, 1.3),
    _Goal("Scrapes missed when every value is random", "missed", ("random", "federator"), None, 0, 0),
    _Goal("A pull's time then, in intervals", "pull_intervals", ("random", "federator"), None, 1, 1),
    _Goal("CPU then, against the calm fleet", _CPU, ("random", "federator"), _CALM, math.inf, 2),
    _Goal("Seconds until 19,500 targets have been tried", "tried_seconds", ("start", "federator"), None, 45, 15),
    _Goal("CPU over TLS, against plain HTTP", _CPU, ("tls", "federator"), _CALM, 1.25, 1.1),
    _Goal("99th percentile of /-/healthy, in ms", "healthy_ms", ("base", "federator"), None, 50, 20),
)


@click.command(context_settings={"show_default": True})
@click.argument("names", nargs=-1, type=click.Choice([*SCENARIOS, "audit", "all"]))
@click.option("--rounds", default=3, help="Ratios are taken within a round, and their median is given.")
@click.option("--only", multiple=True, type=click.Choice(list(contenders.ALL)), help="Run just these contenders.")
@click.option("--plot", "plot_path", type=Path, help="Draw the base case as SVG in this file.")
def main(names: tuple[str, ...], rounds: int, only: tuple[str, ...], plot_path: Path | None) -> None:
    """Run the named scenarios; by default those that the table of goals needs, except tls and audit."""
    raise_open_file_limit()
    wanted = (*SCENARIOS, "audit") if "all" in names else names or _DEFAULT
    chosen = [each for each in wanted if each in SCENARIOS]
    scenarios = {name: replace(SCENARIOS[name], contenders=only or SCENARIOS[name].contenders) for name in chosen}
    results: dict[str, Rounds] = {name: [] for name in scenarios}
    try:
        for number in range(1, rounds + 1):
            for name, scenario in scenarios.items():
                results[name].append(_run(f"{name}, round {number} of {rounds}", scenario, probed=name == "base"))
        audited = audit.costs(rounds) if "audit" in wanted else None
    except MissingPeerError as error:
        raise click.ClickException(str(error)) from None
    for name, scenario in scenarios.items():
        _print_scenario(name, scenario, results[name])
    _print_goals(results, audited)
    if plot_path and "base" in results:
        plot_path.write_text(plot.draw(_medians(results["base"])))
    sys.exit(not _holds(results))


def _run(title: str, scenario: Scenario, *, probed: bool) -> dict[str, Result]:
    progress(f"{title}: starting the fleet")
    results = {}
    with tempfile.TemporaryDirectory() as scratch, simulated(scenario, Path(scratch)) as fleet:
        config = scenario.write_config(Path(scratch))
        for who in scenario.contenders:
            with contenders.ALL[who](config) as contender:
                results[who] = measure(
                    f"{title}: {who}", contender, fleet, scenario, ours=probed and who == "federator"
                )
    return results


def _medians(rounds: Rounds) -> dict[str, Result]:
    """A missed scrape in any round counts."""
    columns = {who: list(zip(*(astuple(each[who]) for each in rounds), strict=True)) for who in rounds[0]}
    medians = {who: Result(*map(statistics.median, figures)) for who, figures in columns.items()}
    return {who: replace(each, missed=sum(one[who].missed for one in rounds)) for who, each in medians.items()}


def _ratio(rounds: Rounds, peer: str, field: str, who: str = "federator") -> float:
    return statistics.median(getattr(each[who], field) / getattr(each[peer], field) for each in rounds)


def _print_scenario(name: str, scenario: Scenario, rounds: Rounds) -> None:
    print(
        f"\n{name}: {scenario.targets or scenario.gaudi} targets, every {scenario.interval} s, median of {len(rounds)}"
    )
    print(" " * 18 + "".join(f"{title:>14}" for title in _COLUMNS))
    medians = _medians(rounds)
    for who, result in medians.items():
        cells = (
            "-" if math.isnan(n) else f"{n:{form}}" for n, form in zip(astuple(result), _COLUMNS.values(), strict=False)
        )
        print(f"{who:18}" + "".join(f"{cell:>14}" for cell in cells))
    if ours := medians.get("federator"):
        print(
            f"Ready after {ours.ready_seconds:.1f} s, every target tried after {ours.tried_seconds:.1f} s and judged"
            f" after {ours.warm_seconds:.1f} s. At the end the verdict lagged by {ours.lag_seconds:.0f} s, and"
            f" {ours.skipped_pages:.0f} pages had been skipped."
        )
    peer = next((each for each in _OTHERS if each in scenario.contenders), scenario.contenders[0])
    pairs = [(who, peer) for who in scenario.contenders if who != peer]
    for who, peer in pairs:
        cpu, memory = (_ratio(rounds, peer, field, who) for field in ("cpu_ns_per_sample", "peak_mb"))
        print(f"{who} against {peer}: CPU per sample {cpu:.2f}, peak memory {memory:.2f}", flush=True)


def _print_goals(results: dict[str, Rounds], audited: audit.Costs | None) -> None:
    def figures(run: tuple[str, str], field: str) -> list[float]:
        return [getattr(each[run[1]], field) for each in results.get(run[0], ()) if run[1] in each]

    rows = []
    for title, field, own, other, reach, aim in _GOALS:
        ours = figures(own, field)
        if ours and (theirs := figures(other, field) if other else [1.0] * len(ours)):
            rows.append((title, statistics.median(a / b for a, b in zip(ours, theirs, strict=True)), reach, aim))
    if audited:
        print(f"\naudit: {audit.CARDS} cards over {audit.DAYS} days, every {audit.INTERVAL} s. {audited}")
        rows.append(("CPU of an audit, against the store's for answering it", audited.cpu_ratio, 3, 1))
        rows.append(("Peak memory of an audit of 7 days, against one of 2", audited.memory_ratio, 1.2, 1.05))
    if base := _medians(results["base"]).get("federator") if "base" in results else None:
        print(f"\nfederator status: {base.status_seconds:.2f} s.")
        print(f"Ten stalled readers add {base.stalled_readers_mb:.0f} MB.")
        print(f"A pull of one host: {base.one_host_ms:.1f} ms; of one name: {base.one_name_ms:.1f} ms.")
    print(f"\n{'Measure':58}{'Measured':>9}{'Reach':>7}{'Aim':>7}")
    for title, value, reach, aim in rows:
        met = [value <= goal for goal in (reach, aim)]
        print(f"{title:58}{value:9.3g}{reach:7g}{aim:7g}  {('missed', 'reached', 'aim met')[sum(met)]}")
    print("`make soak` gives the longest hold of the event loop, whose reach is 0.1 s and whose aim is 0.05 s.")


def _holds(results: dict[str, Rounds]) -> bool:
    if any(
        one.missed for rounds in results.values() for each in rounds for who, one in each.items() if who not in _OTHERS
    ):
        return False
    base = results.get("base", [{}])
    if not {"federator", "vmagent"} <= base[0].keys():
        return True
    cheaper = all(_ratio(base, "vmagent", field) < 1 for field in ("cpu_ns_per_sample", "peak_mb"))
    return cheaper and _medians(base)["federator"].handed_on >= 1


if __name__ == "__main__":
    main()
