"""Turn a target's pages into snapshots, reusing the last page's layout when only values changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_128_intdigest

from federator.config.jobs import Job
from federator.config.profile import Profile
from federator.config.profile_files import all_readings
from federator.formats.changes import ChangeParser, Numbers, PageChanges
from federator.formats.exposition import SKIPPED_LINES_KEPT, Page, PageError, Parser, SkippedLine
from federator.formats.grammar import Grammar, grammar
from federator.formats.shape import Matcher, Shape
from federator.inputs.many_hosts import Ups, split
from federator.inputs.origins import has_many_origins
from federator.inputs.relay import RelayedPage, read_relayed
from federator.model.inputs import Observation
from federator.profiles.binder import bind_profile
from federator.profiles.bound import BoundProfile
from federator.profiles.choice import choose_profiles
from federator.profiles.labelling import labeller
from federator.profiles.lost_labels import INTACT, Loss, lost_labels, may_lose_labels
from federator.relabel.targets import Target
from federator.series.binding import Binding, bind, bind_numbered, count_added
from federator.series.layout import Layout, Snapshot
from federator.series.limits import RELAYED_SAMPLES, check_names, check_page_size, within_page_limits
from federator.series.numbering import Numbered
from federator.series.pushed import PushedSeries
from federator.steps import Steps

_PIECE_BYTES = 64 * 1024  # parsed between pauses
_CHANGES_PIECE_BYTES = 512 * 1024
_LARGE_PUSH = 1000  # samples


class Samples(NamedTuple):
    """What is kept of each sample of a large page, so that a later page need only say what changed."""

    numbered: Numbered
    profiles: tuple[Profile, ...]
    has_pod: Numbers  # 1 where it came with a label for a workload, if only an empty one


@dataclass(frozen=True, slots=True)
class ScrapeCache:
    """All that follows from a page's shape."""

    shape: Shape | None  # None for pushed points
    binding: Binding
    profile: Profile | None
    hosts: tuple[BoundProfile, ...]
    skipped: Sequence[SkippedLine]
    skipped_count: int
    samples: Samples | None
    relayed: RelayedPage | None  # if it is another federator's
    ups: Ups | None = None  # if it is another scraper's


class Fingerprint(NamedTuple):
    """What a page gave, so that it is known again when its exporter repeats it between collections."""

    digest: int
    cache: ScrapeCache
    values: tuple[bytes, ...]


@dataclass(frozen=True, slots=True)
class PageResult:
    cache: ScrapeCache
    snapshot: Snapshot
    added: int
    parsed: Page | None  # None unless the whole page was parsed
    fingerprint: Fingerprint | None = None


def _effective_sample_limit(job: Job) -> int:
    """The sample_limit that the limits before relabelling go by."""
    relayed = len(job.profiles) == 1 and job.profiles[0].relayed
    return max(job.config.sample_limit, RELAYED_SAMPLES * relayed)


def build_cache(page: Page, shape: Shape | None, job: Job, target: Target, report: Layout) -> Steps[ScrapeCache]:
    """Raises PageError."""
    check_names(names := set(page.names), _effective_sample_limit(job))
    profiles = yield from choose_profiles(job, names, page.label_sets)
    many = (yield from split(page, job)) if _holds_many_hosts(page, profiles, target) else None
    page, profiles = (many.page, many.profiles) if many else (page, profiles)
    profile, honor = profiles[0] if profiles else None, job.config.honor_labels
    attach = many.labeller(target, honor=honor) if many else labeller(page, target, profile, honor=honor)
    binding, numbered = yield from bind(page, attach, job.series, report)
    has_pod = _has_pod(page, profile)
    losses: list[Loss] = []
    for each in profiles:
        losses += [(yield from lost_labels(each, page, attach, job.series.rules))]
    hosts, relayed = yield from _bind_profiles(profiles, losses, job, binding, numbered, target, has_pod)
    if many:
        hosts = tuple(filter(None, map(many.own_part, hosts)))
    ups = Ups.of(binding.layout) if "up" in names and target.host_inferred and not relayed else None
    large = shape.head_keys is not None if shape else len(page.names) >= _LARGE_PUSH
    # With many hosts, a join, or rules that may merge labels, what a sample means depends on the others.
    apart = not (many or any(each.workloads.join or may_lose_labels(each, job.series.rules) for each in profiles))
    samples = Samples(numbered, profiles, has_pod) if large and apart else None
    binding = _trimmed(binding, hosts)
    if not large:  # a large page's numbering holds its rows whole
        binding = binding.packed()
    return ScrapeCache(shape, binding, profile, hosts, tuple(page.skipped), page.skipped_count, samples, relayed, ups)


def _holds_many_hosts(page: Page, profiles: Sequence[Profile], target: Target) -> bool:
    """A `host` label that the config gives stands, and so do the labels of another federator's series."""
    is_own = bool(profiles) and (profiles[0].device is not None or profiles[0].accompanies)
    return is_own and target.host_inferred and has_many_origins(page.label_sets)


def build_pushed_cache(
    series: PushedSeries, last: ScrapeCache | None, job: Job, target: Target, report: Layout
) -> Steps[ScrapeCache]:
    """Give as `last` only what the call just before gave, for the same series and job. Raises PageError."""
    if (
        last
        and last.samples
        and (cache := (yield from _update_cache(last, series.changes(), None, job, target, report)))
    ):
        return cache
    return (yield from build_cache(series.page(), None, job, target, report))


def _update_cache(
    last: ScrapeCache, changes: PageChanges, shape: Shape | None, job: Job, target: Target, report: Layout
) -> Steps[ScrapeCache | None]:
    """What `build_cache` gives for the whole page, at the cost of what changed. The job must be the same as before.

    None where only the whole page can tell. So every refusal comes from `build_cache`, in the same words.
    """
    before, page, profile, limit = last.samples, changes.new, last.profile, _effective_sample_limit(job)
    if before is None or before.numbered.numbering.is_outgrown or _holds_many_hosts(page, before.profiles, target):
        return None
    numbering = before.numbered.numbering
    counts = numbering.label_sets + len(page.label_sets), numbering.labels + page.label_count
    if not within_page_limits(len(changes.origins), *counts, changes.other_lines, limit):
        return None
    try:
        new = yield from numbering.number(page, labeller(page, target, profile, honor=job.config.honor_labels))
        numbered = before.numbered.with_changes(changes, new)
        check_names(names := {numbering.names[each].written for each in numbered.distinct_names()}, limit)
    except PageError:
        return None
    earlier = {each.needs_label: "" for each in before.profiles}  # the page had these labels, to be chosen
    if (yield from choose_profiles(job, names, [earlier, *page.label_sets])) != before.profiles:
        return None
    binding = yield from bind_numbered(numbered, page, report)
    if 0 < job.series.limits.sample_limit < binding.kept:
        return None
    has_pod = changes.merge(before.has_pod, _has_pod(page, profile))
    hosts, relayed = yield from _bind_profiles(before.profiles, (), job, binding, numbered, target, has_pod)
    binding, samples = _trimmed(binding, hosts), Samples(numbered, before.profiles, has_pod)
    return ScrapeCache(shape, binding, profile, hosts, tuple(page.skipped), page.skipped_count, samples, relayed)


def _trimmed(binding: Binding, hosts: Sequence[BoundProfile]) -> Binding:
    """Only bound profiles read duplicates. A relayed page is read by the positions of what is served."""
    return binding if hosts else replace(binding, with_duplicates=None)


def _has_pod(page: Page, profile: Profile | None) -> Numbers:
    spellings = ("pod", profile.labels.get("pod", "pod")) if profile else ()
    return np.array([not labels.keys().isdisjoint(spellings) for labels in page.label_sets], np.int8).take(page.sets)


def _bind_profiles(
    profiles: Sequence[Profile],
    losses: Sequence[Loss],
    job: Job,
    binding: Binding,
    numbered: Numbered,
    target: Target,
    has_pod: Numbers,
) -> Steps[tuple[tuple[BoundProfile, ...], RelayedPage | None]]:
    known = numbered.numbering.take_labels()
    if profiles and profiles[0].relayed:
        return (), (yield from read_relayed(binding.layout, profiles[0], all_readings(job.profiles)))
    hosts: list[BoundProfile] = []
    name, named = target.labels.get("host", ""), bool(has_pod.any())
    layout = (binding.with_duplicates or binding).layout
    for profile, loss in zip(profiles, losses or [INTACT] * len(profiles), strict=True):
        hosts += yield from bind_profile(profile, layout, name, names_workloads=named, loss=loss, known=known)
    return tuple(hosts), None


class PageReader:
    """Reads one page, chunk by chunk. Both steps raise PageError.

    It tries up to four ways, the cheapest first: that nothing changed, that only values did, that few lines of a large
    page did, and parsing it all. The chunks are held until the last way, so that the next can start over.
    """

    __slots__ = ("_changes", "_dialect", "_held", "_job", "_last", "_matcher", "_parser", "_read", "_skipped_kept")

    def __init__(
        self, job: Job, last: ScrapeCache | None, *, openmetrics: bool, skipped_kept: int = SKIPPED_LINES_KEPT
    ) -> None:
        self._job = job
        self._last = last
        self._dialect: Grammar = grammar(openmetrics=openmetrics, strict=job.config.strict)
        self._skipped_kept = skipped_kept
        self._matcher = Matcher(last.shape) if last and last.shape and last.shape.grammar is self._dialect else None
        self._changes: ChangeParser | None = None
        self._parser: Parser | None = None
        self._held: list[bytes] = []
        self._read = 0  # how many of those the ChangeParser has had

    def feed(self, chunk: bytes) -> Steps[None]:
        self._held.append(chunk)
        if not (self._matcher and self._matcher.feed(chunk)) and not (yield from self._find_changes()):
            yield from self._parse_held()

    def close(
        self, target: Target, report: Layout, time: float, before: Fingerprint | None = None
    ) -> Steps[PageResult]:
        last, is_whole = self._last, self._matcher and len(self._held) == 1
        digest = xxh3_128_intdigest(self._held[0]) if is_whole else None
        if before and before.digest == digest and before.cache is last:
            return PageResult(last, Snapshot(last.binding.layout, before.values, time), 0, None, before)
        if last and self._matcher and self._matcher.close():
            last = with_jobs(last, snapshot := last.binding.snapshot(self._matcher.values, time))
            is_plain = last.binding.with_duplicates is None
            known = Fingerprint(digest, last, snapshot.values) if digest is not None and is_plain else None
            return PageResult(last, snapshot, 0, None, known)
        cache, page = None, None
        if last and (finder := (yield from self._find_changes())) and (found := finder.changes()):
            changes, values, shape = found
            cache = yield from _update_cache(last, changes, shape, self._job, target, report)
        if cache is None:
            parser = yield from self._parse_held()
            page, whole_shape = parser.close()
            cache, values = (
                (yield from build_cache(page, whole_shape, self._job, target, report)),
                b"".join(page.values),
            )
        added = count_added(last.binding.layout if last else None, cache.binding.layout)
        snapshot = cache.binding.snapshot(values, time)
        return PageResult(with_jobs(cache, snapshot), snapshot, added, page)

    def _find_changes(self) -> Steps[ChangeParser | None]:
        """None if the page must be parsed whole."""
        last = self._last
        if self._matcher and last and last.shape and last.samples and not last.samples.numbered.numbering.is_outgrown:
            self._changes = ChangeParser(last.shape, skipped_kept=self._skipped_kept)
        self._matcher = None
        for piece in _pieces(self._held[self._read :], _CHANGES_PIECE_BYTES):
            if not (self._changes and self._changes.try_feed(piece)):
                self._changes = None
                break
            yield
        self._read = len(self._held)
        return self._changes

    def _parse_held(self) -> Steps[Parser]:
        self._parser = parser = self._parser or Parser(self._dialect, skipped_kept=self._skipped_kept)
        held, self._held = self._held, []
        for piece in _pieces(held, _PIECE_BYTES):
            parser.feed(piece)
            check_page_size(parser.so_far, parser.other_lines, _effective_sample_limit(self._job))
            yield
        return parser


def with_jobs(cache: ScrapeCache, snapshot: Snapshot) -> ScrapeCache:
    """The cache with the jobs that the page names in its values. It is the same object while those stay."""
    if not any(each.job_cells for each in cache.hosts):
        return cache
    hosts = tuple(each.with_jobs(snapshot.all_values) for each in cache.hosts)
    return cache if hosts == cache.hosts else replace(cache, hosts=hosts)


def observation_of(job: Job, page: ScrapeCache, snapshot: Snapshot) -> Observation:
    """What the core is told of a good page."""
    return Observation(
        page.hosts,
        snapshot.all_values,
        snapshot.time,
        blank=not page.binding.scraped,
        unrecognised=bool(job.profiles) and (not page.profile or page.profile.accompanies),
        filtered=page.binding.filtered or (len(page.hosts) > 1 and len({bound.host for bound in page.hosts}) > 1),
        relayed=page.relayed.hosts(snapshot.values) if page.relayed else (),
        answering=page.ups.read(snapshot.values) if page.ups else None,
    )


def _pieces(chunks: Sequence[bytes], size: int) -> Iterator[bytes]:
    return (chunk[start : start + size] for chunk in chunks for start in range(0, len(chunk), size))
