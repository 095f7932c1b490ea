"""Random stories of faults, repairs and restarts, played against the core.

A card with an unrepaired hardware fault is never fit or free, a healthy host is never unfit for long, and nothing
raises. MODEL_SEEDS is how many stories to play, or a range such as `17:18`.
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.support.world import HOSTS, RECOVERY, Step, World, invent

SEEDS = range(*map(int, os.environ.get("MODEL_SEEDS", "6").split(":")))
STEPS = 25


def play(story):
    """Returns the steps that were played, and what went wrong."""
    names = sorted({each for step in story for each in step.arguments if each in HOSTS})
    with TemporaryDirectory() as directory:
        world, played = World(Path(directory), names), []
        try:
            world.run(60)
            for step in story:
                played.append(step)
                world.play(step)
            world.run(2 * RECOVERY)
        except Exception as error:  # noqa: BLE001
            return played, error
        finally:
            world.site.database.close()
    return played, None


def kind_of(error):
    return type(error), str(error).partition(":")[0]


def shrink(story, error):
    """Drop steps for as long as the same kind of thing goes wrong."""
    for size in (8, 4, 2, 1, 1):
        for at in reversed(range(0, len(story), size)):
            played, found = play(story[:at] + story[at + size :])
            if kind_of(found) == kind_of(error):
                story, error = played, found
    return story, error


def told(story, error):
    return "".join(f"  {step}\n" for step in story) + f"  => {error!r}"


@pytest.mark.parametrize("seed", SEEDS)
def test_verdicts_follow_the_hardware(seed):
    story, error = play(list(invent(seed, STEPS)))
    if error:
        again = f"Seed {seed}. MODEL_SEEDS={seed}:{seed + 1} plays it again."
        raise AssertionError(f"{again}\n{told(story, error)}\nIn short:\n{told(*shrink(story, error))}") from error


@pytest.mark.parametrize(
    "text",
    [
        "fail n4 0 xid79 60; move n4 0 n2 60 60",
        "fail n3 0 xid119 420; move n3 0 n4 60 120; kill 120",
        "fail n2 0 xid79 30; move n2 0 n3 60 15",
        "toggle_field n4 TOTAL_ENERGY_CONSUMPTION 0; toggle_field n4 ROW_REMAP_FAILURE 0;"
        " toggle_field n4 XID_ERRORS 60; fail n4 0 xid79 120",
        "fail n1 0 xid119 60; wipe 60; toggle_field n1 XID_ERRORS 120",
        "fail n1 0 xid119 60; wipe 60; restart_exporter n1 120",
        "fail n1 0 xid119 60; wipe 60; check_off error_code 30; reload 120",
        "toggle_field n2 XID_ERRORS 30; fail_all n2 xid79 60; kill 420",
        "fail n4 0 burnt 120; fail_all n4 missing 240; toggle_field n4 XID_ERRORS 30; wipe 240;"
        " toggle_field n4 XID_ERRORS 240; toggle_field n4 XID_ERRORS 60",
        "toggle_field n3 TOTAL_ENERGY_CONSUMPTION 0; toggle_field n3 XID_ERRORS 0;"
        " toggle_field n3 ROW_REMAP_FAILURE 120; fail n3 2 burnt 120; wipe 30",
    ],
)
def test_a_story_that_chance_seldom_tells(text):
    """Each step is a verb, its arguments, and the seconds that then pass."""
    steps = ([int(word) if word.isdigit() else word for word in each.split()] for each in text.split(";"))
    story, error = play([Step(verb, tuple(arguments), seconds) for verb, *arguments, seconds in steps])
    assert not error, told(story, error)
