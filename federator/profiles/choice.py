"""Choose a page's profile, and bind it together with any that accompany it."""

from collections.abc import Collection

from federator.config.jobs import Job
from federator.config.profile import Profile
from federator.formats.exposition import Page
from federator.profiles.binder import bind_profile
from federator.profiles.bound import BoundProfile
from federator.profiles.lost_labels import lost_labels
from federator.relabel.samples import Attach
from federator.series.layout import Layout
from federator.steps import Steps


def choose_profiles(job: Job, page: Page, names: Collection[str]) -> Steps[tuple[Profile, ...]]:
    """The page's own profile comes first. A page can also hold node_exporter's metrics, for example."""
    chosen: list[Profile] = []
    for profile in job.profiles:
        wanted = not chosen or (profile.accompanies and not chosen[0].relayed)
        if wanted and (job.config.profile != "auto" or profile.recognises(names, page.label_sets)):
            chosen.append(profile)
        yield
    return tuple(chosen)


def bind_profiles(
    profiles: Collection[Profile], job: Job, page: Page, attach: Attach, layout: Layout, default_host: str
) -> Steps[tuple[BoundProfile, ...]]:
    units: list[BoundProfile] = []
    for profile in profiles:
        spellings = ("pod", profile.labels.get("pod", "pod"))
        named = any(name in labels for labels in page.label_sets for name in spellings)
        loss = yield from lost_labels(profile, page, attach, job.series.rules)
        units += yield from bind_profile(profile, layout, default_host, names_workloads=named, loss=loss)
    return tuple(units)
