"""Choose a page's profile, and any that accompany it."""

from collections.abc import Collection

from federator.config.jobs import Job
from federator.config.profile import Profile
from federator.formats.labels import Labels
from federator.steps import Steps


def choose_profiles(job: Job, names: Collection[str], label_sets: Collection[Labels]) -> Steps[tuple[Profile, ...]]:
    """The page's own profile comes first. A page can also hold node_exporter's metrics, for example."""
    chosen: list[Profile] = []
    for profile in job.profiles:
        wanted = not chosen or (profile.accompanies and not chosen[0].relayed)
        if wanted and (job.config.profile != "auto" or profile.recognises(names, label_sets)):
            chosen.append(profile)
        yield
    return tuple(chosen)
