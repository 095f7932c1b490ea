"""Turn a target's pages into snapshots, reusing the last page's layout when only values changed."""

from collections.abc import Sequence
from dataclasses import dataclass

from federator.config.jobs import Job
from federator.config.profile import Profile
from federator.config.profile_files import all_readings
from federator.formats.exposition import SKIPPED_LINES_KEPT, Page, Parser, SkippedLine
from federator.formats.grammar import Grammar, grammar
from federator.formats.shape import Matcher, Shape
from federator.ingest.relayed import RelayedPage, read_relayed
from federator.profiles.bound import BoundProfile
from federator.profiles.choice import bind_profiles, choose_profiles
from federator.profiles.labelling import labeller
from federator.relabel.targets import Target
from federator.series.binding import Binding, bind, count_added
from federator.series.layout import Layout, Snapshot
from federator.series.limits import RELAYED_SAMPLES, check_names, check_page_size
from federator.steps import Steps

_PIECE_BYTES = 64 * 1024  # parsed between pauses


@dataclass(frozen=True, slots=True)
class ScrapeCache:
    """All that follows from a page's shape."""

    shape: Shape | None  # None for pushed points
    binding: Binding
    profile: Profile | None
    units: tuple[BoundProfile, ...]
    skipped: Sequence[SkippedLine]
    skipped_count: int
    relayed: RelayedPage | None = None  # if it is another federator's


@dataclass(frozen=True, slots=True)
class PageResult:
    cache: ScrapeCache
    snapshot: Snapshot
    added: int
    parsed: Page | None  # None when the cache served


def _effective_sample_limit(job: Job) -> int:
    """The sample_limit that the limits before relabelling go by."""
    relayed = len(job.profiles) == 1 and job.profiles[0].relayed
    return max(job.config.sample_limit, RELAYED_SAMPLES * relayed)


def build_cache(page: Page, shape: Shape | None, job: Job, target: Target, report: Layout) -> Steps[ScrapeCache]:
    """Raises PageError."""
    check_names(names := set(page.names), _effective_sample_limit(job))
    profiles = yield from choose_profiles(job, page, names)
    profile = profiles[0] if profiles else None
    attach = labeller(page, target, profile, honor=job.config.honor_labels)
    binding = yield from bind(page, attach, job.series, report)
    units = yield from bind_profiles(profiles, job, page, attach, binding.layout, target.labels.get("host", ""))
    relayed = None
    if profile and profile.relayed:
        relayed = yield from read_relayed(binding.layout, profile, all_readings(job.profiles))
    return ScrapeCache(shape, binding, profile, units, tuple(page.skipped), page.skipped_count, relayed)


class PageReader:
    """Reads one page, chunk by chunk. Both steps raise PageError.

    While the page matches the last one, its chunks are only held. At the first difference they go to
    the parser, and so does the rest as it arrives.
    """

    __slots__ = ("_dialect", "_held", "_job", "_last", "_matcher", "_parser", "_skipped_kept")

    def __init__(
        self, job: Job, last: ScrapeCache | None, *, openmetrics: bool, skipped_kept: int = SKIPPED_LINES_KEPT
    ) -> None:
        self._job = job
        self._last = last
        self._dialect: Grammar = grammar(openmetrics=openmetrics, strict=job.config.strict)
        self._skipped_kept = skipped_kept
        self._matcher = Matcher(last.shape) if last and last.shape and last.shape.grammar is self._dialect else None
        self._parser: Parser | None = None
        self._held: list[bytes] = []

    def feed(self, chunk: bytes) -> Steps[None]:
        self._held.append(chunk)
        if self._matcher is None or not self._matcher.feed(chunk):
            yield from self._parse_held()

    def close(self, target: Target, report: Layout, time: float) -> Steps[PageResult]:
        last = self._last
        if last and self._matcher and self._matcher.close():
            return PageResult(last, last.binding.snapshot(self._matcher.values, time), 0, None)
        parser = yield from self._parse_held()
        page, shape = parser.close()
        cache = yield from build_cache(page, shape, self._job, target, report)
        added = count_added(last.binding.layout if last else None, cache.binding.layout)
        return PageResult(cache, cache.binding.snapshot(page.values, time), added, page)

    def _parse_held(self) -> Steps[Parser]:
        self._matcher = None
        self._parser = parser = self._parser or Parser(self._dialect, skipped_kept=self._skipped_kept)
        held, self._held = self._held, []
        for chunk in held:
            for start in range(0, len(chunk), _PIECE_BYTES):
                parser.feed(chunk[start : start + _PIECE_BYTES])
                check_page_size(parser.so_far, parser.other_lines, _effective_sample_limit(self._job))
                yield
        return parser
