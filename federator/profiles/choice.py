"""Choose a page's profile, and any that accompany it."""

from collections.abc import Collection
from functools import lru_cache

from federator.config.jobs import Job
from federator.config.profile import Profile
from federator.formats.labels import Labels
from federator.steps import Steps

_MOST_NAMES_KNOWN = 500


def choose_profiles(job: Job, names: Collection[str], label_sets: Collection[Labels]) -> Steps[tuple[Profile, ...]]:
    """The page's own profile comes first. A page can also hold node_exporter's metrics, for example."""
    chosen: list[Profile] = []
    is_auto, candidates = job.config.profile == "auto", job.profiles
    if is_auto and len(names) <= _MOST_NAMES_KNOWN:
        candidates = _recognising(job.profiles, frozenset(names))
    for profile in candidates:
        wanted = not chosen or (profile.accompanies and not chosen[0].relayed)
        if wanted and (not is_auto or profile.recognises(names, label_sets)):
            chosen.append(profile)
        yield
    return tuple(chosen)


@lru_cache(maxsize=32)
def _recognising(profiles: tuple[Profile, ...], names: frozenset[str]) -> tuple[Profile, ...]:
    """Return the profiles that the names alone do not rule out. Like targets have the same."""
    return tuple(each for each in profiles if each.recognises(names, [{each.needs_label: ""}]))
