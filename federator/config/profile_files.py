"""Load profiles. The built-in ones go through the same checks as users' own."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from federator.config.problems import ConfigError, ConfigFile
from federator.config.profile import Profile
from federator.config.profile_version_1 import as_version_2
from federator.formats.document import load_builtin_yaml
from federator.formats.readings import READINGS, Reading
from federator.formats.text import suggestion

DIALECTS = Path(__file__).parent.parent / "profiles" / "dialects"
_ONE_VALUE = ("readings", "enable")  # an entry of these tables is replaced whole


def read_profiles(files: Iterable[ConfigFile]) -> list[Profile]:
    """Faults are left in each file's `problems`."""
    found: dict[str, tuple[Profile, Path]] = {}
    for file in files:
        stand_ins = {"version": "2", "name": f"unnamed-{len(found)}", "recognise": []}
        data = _inherited(file, as_version_2(file))
        if not file.problems and (profile := file.section(Profile, data, (), stand_ins)):
            if profile.name in found:
                file.report(("name",), f"{found[profile.name][1]} has this name too; rename one")
            for other, path in found.values():
                for name in profile.new_readings.keys() & other.new_readings.keys():
                    if profile.new_readings[name] != other.new_readings[name]:
                        file.report(("new_readings", name), f"{path} defines it otherwise; rename one")
            found[profile.name] = profile, file.path
    return [profile for profile, _ in found.values()]


def all_readings(profiles: Iterable[Profile]) -> Mapping[str, Reading]:
    return READINGS | {name: each.reading(name) for each in profiles for name in each.new_readings}


def _inherited(file: ConfigFile, data: Any) -> Any:
    """The file's keys, on top of those of the built-in profiles that it is `like`."""
    if not isinstance(data, dict):
        return data
    if isinstance(codes := data.get("error_codes"), dict) and (base := _base(file, codes, ("error_codes", "like"))):
        data = {**data, "error_codes": _merged(base.get("error_codes"), codes)}
    base = _base(file, data, ("like",))
    return _merged({key: value for key, value in base.items() if key not in ("name", "version")}, data)


def _base(file: ConfigFile, section: dict[str, Any], key: tuple[str, ...]) -> dict[str, Any]:
    name = section.get("like")
    if not isinstance(name, str):
        return {}
    if name not in (files := _builtin_files()):
        file.report(key, f"there is no built-in profile {name!r}; {suggestion(name, files)}")
        return {}
    return dict(_inherited(files[name], files[name].document.data))


def _merged(base: Any, own: Any) -> Any:
    """Keys that `own` gives come last, so that its error codes have the last word."""
    if not isinstance(base, dict) or not isinstance(own, dict):
        return own
    merged = {key: value for key, value in base.items() if key not in own}
    for key, value in own.items():
        tables = key in _ONE_VALUE and isinstance(value, dict)
        merged[key] = {**base.get(key, {}), **value} if tables else _merged(base.get(key), value)
    return merged


@cache
def _builtin_files() -> dict[str, ConfigFile]:
    return {path.stem: ConfigFile.read(path, load_builtin_yaml) for path in sorted(DIALECTS.glob("*.yaml"))}


@cache
def builtin_profiles() -> tuple[Profile, ...]:
    files = _builtin_files().values()
    profiles = read_profiles(files)
    if problems := [problem for file in files for problem in file.problems]:
        raise ConfigError(problems)
    _builtin_files.cache_clear()  # they take 0.4 MB, and only a profile that is `like` one needs them again
    return tuple(profiles)


def in_order(own: Sequence[Profile]) -> tuple[Profile, ...]:
    """In the order that they are tried: relays, the user's, the built-in ones, and last those with no devices.

    A user's profile that adjusts the built-in one of its name takes that one's place, or it would be tried before
    the more particular dialects. Its error codes hold for the built-in profiles that share them.
    """
    adjusted = {profile.name: profile for profile in own if profile.like == profile.name}
    taken = {profile.name for profile in own} - adjusted.keys()
    builtin = [each for each in builtin_profiles() if each.name not in taken]
    profiles = [each for each in own if each.name in taken]
    profiles += [adjusted.get(each.name) or _following(each, adjusted) for each in builtin]
    return tuple(sorted(profiles, key=lambda profile: (not profile.relayed, profile.accompanies)))


def _following(profile: Profile, adjusted: dict[str, Profile]) -> Profile:
    base = adjusted.get(profile.error_codes.like or profile.like)
    verdicts = {"error_codes": base.error_codes, "health_causes": base.health_causes} if base else None
    return profile.model_copy(update=verdicts) if verdicts else profile
