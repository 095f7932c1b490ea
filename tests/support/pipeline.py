"""Pages through the whole core with no network: YAML and exposition text in, exposition text out."""

from textwrap import dedent

from federator.config.jobs import make_job
from federator.config.model import GlobalConfig, ScrapeConfig
from federator.formats.document import load_yaml
from federator.formats.selectors import parse_selector
from federator.formats.target_lists import discovered
from federator.inputs.pages import PageReader
from federator.relabel.targets import make_target
from federator.series.render import render
from federator.series.report import Report, report_layout, report_snapshot
from federator.series.selection import select
from federator.series.view import View
from federator.steps import finish


def job(text="", **external):
    keys = {"job_name": "j", **(load_yaml(dedent(text).encode()).data or {})}
    return make_job(ScrapeConfig.model_validate(keys), GlobalConfig(external_labels=external))


def target(text="", address="n1:9400", **labels):
    return make_target(discovered(address, labels), job(text).targets)


class Source:
    """One target, which remembers its last page as a scraped one does."""

    def __init__(self, config="", address="n1:9400", labels=None, external=None):
        self.job = job(config, **(external or {}))
        self.target = make_target(discovered(address, labels or {}), self.job.targets)
        self.report = report_layout(self.target.labels, self.job.series.external_labels, extra=False)
        self.result = None

    def read(self, page, openmetrics=False, time=1000.0):
        reader = PageReader(self.job, self.result and self.result.cache, openmetrics=openmetrics)
        for chunk in page if isinstance(page, list) else [page]:
            finish(reader.feed(chunk if isinstance(chunk, bytes) else chunk.encode()))
        self._before = self.result and self.result.cache
        self.result = finish(reader.close(self.target, self.report, time))
        return self

    @property
    def cached(self):
        return self.result.cache is self._before

    @property
    def parsed_in_part(self):
        return self.result.parsed is None and not self.cached

    @property
    def skipped(self):
        return [(line.line, line.reason) for line in self.result.cache.skipped]

    @property
    def duplicates(self):
        return self.result.cache.binding.duplicates

    def text(self, *match, timestamps=False):
        return rendered([self.result.snapshot], match, timestamps)


def rendered(snapshots, match=(), timestamps=False):
    groups = finish(select(snapshots, [parse_selector(each) for each in match]))
    return b"".join(render(groups, timestamps=timestamps)).decode()


def served(page, config="", openmetrics=False, **options):
    return Source(config, **options).read(page, openmetrics).text()


def cut_of(*sources, view=None, match=()):
    view = view or View()
    for source in sources:
        report = report_snapshot(source.report, Report(True, 0, 0, 0, 0, 0, 0, 0), 1000.0)
        view.put(source.target.key, (report, source.result.snapshot))
    return finish(view.cut(None, [parse_selector(each) for each in match]))


def merged(*sources, match=('{__name__!~"up|scrape_.+"}',)):
    return rendered(cut_of(*sources, match=match).snapshots, match)
