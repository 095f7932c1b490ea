"""Every story under scenarios/, and the runner's own promise that a slip cannot pass."""

from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.support.scenarios import ScenarioError, play, read

FOLDER = Path(__file__).parent / "scenarios"
SCENARIOS = [
    pytest.param(title, steps, names, id=title)
    for path in sorted(FOLDER.rglob("*.y*ml"))
    for title, steps, names in read(path, path.relative_to(FOLDER))
]


@pytest.mark.parametrize(("title", "steps", "names"), SCENARIOS)
def test_scenario(site, title, steps, names):
    play(site, title, steps, names)


@pytest.mark.parametrize(
    ("step", "error", "place"),
    [
        ("wait: 1s", ScenarioError, ""),
        ("fndings: []", ScenarioError, ""),
        ("{scrape: gpus $cards, findings: []}", ScenarioError, ""),
        ("{scrape: gups a, findings: []}", KeyError, ", step 2"),
        ("{clear: a, findings: []}", TypeError, ", step 2"),
        ("finding: {sverity: info}", KeyError, ", step 2"),
        ("history evnt=closed: []", KeyError, ", step 2"),
        ("findings:", AssertionError, ", step 2"),
        ("findings: []", AssertionError, ", step 2"),
        ("findings: 2", AssertionError, ", step 2"),
        ("states: {b: ok}", AssertionError, ", step 2"),
        ("finding: {}", AssertionError, ", step 2"),
        ("finding evidence: ...nothing...", AssertionError, ", step 2"),
        ("{remember: open, clear: null, unchanged: open}", AssertionError, ", step 2"),
        ("repeat 2: [fitness: unfit, clear]", AssertionError, ", step 2, round 2, step 1"),
    ],
)
def test_a_slip_or_a_false_expectation_fails_and_says_where(site, step, error, place):
    steps = [{"scrape": ["gpus ab", "gpus ab XID=a:79"]}, YAML(typ="safe").load(step)]
    with pytest.raises(error) as raised:
        play(site, "a.yml: a story", steps, {})
    assert raised.value.__notes__[0].startswith(f"in a.yml: a story{place}")
