"""`make bench`. Exits with 1 if federator misses a scrape, or costs more than vmagent in the base case."""

import math
import statistics
import sys
import tempfile
from dataclasses import astuple, replace
from pathlib import Path

import click

from benchmarks import contenders, parser, plot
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
# The measure, its scenario, peer and field, and the goals: one to reach and one to aim for.
_RATIOS = (
    ("CPU per sample, against vmagent", "base", "vmagent", "cpu_ns_per_sample", 0.6, 0.33),
    ("CPU per sample, against Prometheus", "base", "prometheus", "cpu_ns_per_sample", 0.12, 0.06),
    ("Peak memory, against vmagent", "base", "vmagent", "peak_mb", 0.6, 0.33),
    ("Time of a full pull, against Prometheus", "base", "prometheus", "pull_seconds", 0.06, 0.02),
    ("CPU against vmagent, with pods changing", "churn", "vmagent", "cpu_ns_per_sample", 0.8, 0.5),
)
_WRITERS = ("remote write", "with accel_*")
# The measure, federator's contender and the field, against vmagent, and the same two goals.
_REMOTE_WRITE = (
    ("Remote write of the raw series: CPU against vmagent", "remote write", "cpu_ns_per_sample", 1.0, 0.5),
    ("Remote write of the raw series: memory against vmagent", "remote write", "peak_mb", 0.8, 0.5),
)


@click.command(context_settings={"show_default": True})
@click.argument("names", nargs=-1, type=click.Choice([*SCENARIOS, "all"]))
@click.option("--rounds", default=3, help="Ratios are taken within a round, and their median is given.")
@click.option("--only", multiple=True, type=click.Choice(list(contenders.ALL)), help="Run just these contenders.")
@click.option("--plot", "plot_path", type=Path, help="Draw the base case as SVG in this file.")
def main(names: tuple[str, ...], rounds: int, only: tuple[str, ...], plot_path: Path | None) -> None:
    """Run the named scenarios; by default base, churn and remote-write."""
    raise_open_file_limit()
    results: dict[str, Rounds] = {}
    for name in SCENARIOS if "all" in names else names or ("base", "churn", "remote-write"):
        scenario = replace(SCENARIOS[name], contenders=only or SCENARIOS[name].contenders)
        try:
            results[name] = _run(name, scenario, rounds)
        except MissingPeerError as error:
            raise click.ClickException(str(error)) from None
        _print_scenario(name, scenario, results[name])
    _print_goals(results)
    if plot_path and "base" in results:
        plot_path.write_text(plot.draw(_medians(results["base"])))
    sys.exit(not _holds(results))


def _run(name: str, scenario: Scenario, rounds: int) -> Rounds:
    results: Rounds = []
    for number in range(1, rounds + 1):
        progress(f"{name}, round {number} of {rounds}: starting the fleet")
        results.append({})
        with tempfile.TemporaryDirectory() as scratch, simulated(scenario, Path(scratch)) as fleet:
            config = scenario.write_config(Path(scratch))
            for who in scenario.contenders:
                with contenders.ALL[who](config) as contender:
                    title = f"{name}, round {number} of {rounds}: {who}"
                    results[-1][who] = measure(
                        title, contender, fleet, scenario, ours=(name, who) == ("base", "federator")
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
    for who, result in _medians(rounds).items():
        cells = (
            "-" if math.isnan(n) else f"{n:{form}}" for n, form in zip(astuple(result), _COLUMNS.values(), strict=False)
        )
        print(f"{who:18}" + "".join(f"{cell:>14}" for cell in cells))
    pairs = [("federator", peer) for peer in scenario.contenders[1:] if scenario.contenders[0] == "federator"]
    pairs += [(who, "vmagent") for who in _WRITERS if {who, "vmagent"} <= rounds[0].keys()]
    for who, peer in pairs:
        cpu, memory = (_ratio(rounds, peer, field, who) for field in ("cpu_ns_per_sample", "peak_mb"))
        print(f"{who} against {peer}: CPU per sample {cpu:.2f}, peak memory {memory:.2f}", flush=True)


def _print_goals(results: dict[str, Rounds]) -> None:
    rows = [
        (title, _ratio(results[name], peer, field), reach, aim)
        for title, name, peer, field, reach, aim in _RATIOS
        if name in results and {"federator", peer} <= results[name][0].keys()
    ]
    written = results.get("remote-write", [{}])
    rows += [
        (title, _ratio(written, "vmagent", field, who), reach, aim)
        for title, who, field, reach, aim in _REMOTE_WRITE
        if {who, "vmagent"} <= written[0].keys()
    ]
    progress("timing the parsers")
    first, repeated = parser.speed_ups()
    rows.append(("Parser speed against prometheus-client's, repeated page", repeated, 50, 100))
    rows.append(("The same, on a first page", first, 10, 25))
    if ours := _medians(results["base"]).get("federator") if "base" in results else None:
        rows.append(("99th percentile of /-/healthy, in ms", ours.healthy_ms, 50, 20))
        print(f"\nfederator status: {ours.status_seconds:.2f} s.")
        print(f"Ten stalled readers add {ours.stalled_readers_mb:.0f} MB.")
        print(f"A pull of one host: {ours.one_host_ms:.1f} ms; of one name: {ours.one_name_ms:.1f} ms.")
    print(f"\n{'Measure':58}{'Measured':>9}{'Reach':>7}{'Aim':>7}")
    for title, value, reach, aim in rows:
        met = [value <= goal if aim < reach else value >= goal for goal in (reach, aim)]
        print(f"{title:58}{value:9.3g}{reach:7g}{aim:7g}  {('missed', 'reached', 'aim met')[sum(met)]}")


def _holds(results: dict[str, Rounds]) -> bool:
    ours = ("federator", *_WRITERS)
    if any(each[who].missed for rounds in results.values() for each in rounds for who in ours if who in each):
        return False
    base = results.get("base", [{}])
    if not {"federator", "vmagent"} <= base[0].keys():
        return True
    cheaper = all(_ratio(base, "vmagent", field) < 1 for field in ("cpu_ns_per_sample", "peak_mb"))
    return cheaper and _medians(base)["federator"].handed_on >= 1


if __name__ == "__main__":
    main()
