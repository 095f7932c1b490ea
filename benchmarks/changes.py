"""What a large page or push costs when 1% of its label sets changed, against new values only and a whole parse.

Run `python -m benchmarks.changes`. It measures CPU time from a page's bytes to its snapshot, with no network.
"""

import gc
import statistics
import time
from collections.abc import Callable, Iterator

from federator.config.jobs import make_job
from federator.config.model import GlobalConfig, ScrapeConfig
from federator.formats.line_protocol import parse_lines
from federator.formats.target_lists import discovered
from federator.inputs.pages import PageReader, build_pushed_cache
from federator.relabel.targets import make_target
from federator.series.pushed import PushedSeries
from federator.series.report import report_layout
from federator.steps import finish

# Takes in one page, by its turn and its values. Gives the seconds of CPU for each sample.
Read = Callable[[int, int], float]

_ROUNDS = 5
_CHUNK_BYTES = 256 * 1024


def _labels(count: int, turn: int) -> list[str]:
    """Each turn gives another hundredth of the containers a new pod, with a name of another length."""
    pods = (f"train-{n}" + "-restarted" * (n % 100 < turn) for n in range(count))
    return [
        f'container="main",id="/kubepods/burstable/pod{n:032x}",image="registry.example/train:1.4",'
        f'namespace="team-{n % 7}",pod="{pod}"'
        for n, pod in enumerate(pods)
    ]


def gauges(sets: int, names: int) -> Callable[[int, int], Iterator[str]]:
    def lines(turn: int, value: int) -> Iterator[str]:
        labels = _labels(sets, turn)
        for name in range(names):
            yield f"# HELP container_reading_{name} A reading.\n# TYPE container_reading_{name} gauge\n"
            yield from (f"container_reading_{name}{{{each}}} {n * value}\n" for n, each in enumerate(labels))

    return lines


def histograms(turn: int, value: int) -> Iterator[str]:
    labels = _labels(1000, turn)
    for name in range(10):
        yield f"# TYPE wait_{name} histogram\n"
        for each in labels:
            yield from (f'wait_{name}_bucket{{{each},le="{bound}"}} {value}\n' for bound in (*range(7), "+Inf"))
            yield f"wait_{name}_sum{{{each}}} {value}\nwait_{name}_count{{{each}}} {value}\n"


PAGES = {
    "2,000 label sets under 50 names": gauges(2000, 50),
    "20,000 label sets under 5 names": gauges(20_000, 5),
    "1,000 label sets in 10 histograms": histograms,
}


def scrapes(lines: Callable[[int, int], Iterator[str]], *, afresh: bool = False) -> Read:
    job = make_job(ScrapeConfig(job_name="j"), GlobalConfig())
    target = make_target(discovered("127.0.0.1:9400", {}), job.targets)
    report, cache = report_layout(target.labels, {}, extra=False), None

    def read(turn: int, value: int) -> float:
        nonlocal cache
        page = "".join(lines(turn, value)).encode()
        chunks = [page[at : at + _CHUNK_BYTES] for at in range(0, len(page), _CHUNK_BYTES)]
        started = time.process_time()
        reader = PageReader(job, None if afresh else cache, openmetrics=False)
        for chunk in chunks:
            finish(reader.feed(chunk))
        cache = finish(reader.close(target, report, 0)).cache
        return (time.process_time() - started) / cache.binding.scraped

    return read


def pushes() -> Read:
    job = make_job(ScrapeConfig(job_name="j"), GlobalConfig())
    target = make_target(discovered("127.0.0.1:9400", {}), job.targets)
    report, cache, series = report_layout(target.labels, {}, extra=False), None, PushedSeries()

    def read(turn: int, value: int) -> float:
        nonlocal cache
        fields = ",".join(f"counter_{n}={n * value}" for n in range(50))
        body = "".join(f"link,port={n},peer=switch-{int(n % 100 < turn)} {fields}\n" for n in range(1000)).encode()
        started = time.process_time()
        for point in parse_lines(body):
            series.merge(point, ("port",), 0, 0)
        if series.reshaped:
            cache = finish(build_pushed_cache(series, cache, job, target, report))
        cache.binding.snapshot(series.values(), 0)
        return (time.process_time() - started) / cache.binding.scraped

    return read


def costs(read: Read) -> tuple[float, float]:
    """Nanoseconds for each sample of an unchanged page, and how many times that a changed one takes."""
    read(0, 11)
    pairs = [(read(turn, 12), read(turn, 13)) for turn in range(1, _ROUNDS + 1)]
    unchanged = statistics.median(same for _, same in pairs)
    return unchanged * 1e9, statistics.median(changed / same for changed, same in pairs)


def main() -> None:
    gc.disable()  # the service makes collections rare
    cases = {name: scrapes(lines) for name, lines in PAGES.items()} | {"A push of 1,000 links with 50 fields": pushes()}
    for name, read in cases.items():
        print("{}: {:.0f} ns a sample unchanged, and {:.2f} times that with 1% changed".format(name, *costs(read)))
        if name in PAGES:
            print(f"  {costs(scrapes(PAGES[name], afresh=True))[0]:.0f} ns a sample when it is parsed whole")


if __name__ == "__main__":
    main()
