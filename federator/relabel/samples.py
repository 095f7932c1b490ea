"""From a sample's own labels to the labels it is served with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from federator.formats.labels import Labels
from federator.relabel.rules import Rule, relabel

# Gives a label set of the page its target's labels, in a new dict.
Attach = Callable[[Labels], dict[str, str]]


def merge(own: Labels, target: Labels, *, honor: bool) -> dict[str, str]:
    """Add the target's labels to a sample's, as `honor_labels` says. The result has no empty value."""
    if honor:
        merged = {**target, **own}
    else:
        merged = {**own, **target}
        both = own.keys() & target.keys() if len(merged) < len(own) + len(target) else ()
        for name in both and sorted(both, key=lambda name: (len(name), name)):
            if own[name]:
                free = "exported_" + name
                while merged.get(free):
                    free = "exported_" + free
                merged[free] = own[name]
    return merged if all(merged.values()) else {name: value for name, value in merged.items() if value}


@dataclass(frozen=True, slots=True)
class SampleRules:
    """A job's `metric_relabel_configs`, arranged to run as seldom as they can.

    Rules that leave the metric name alone run once per label set. Keeping or dropping by name alone
    runs once per name: it commutes with those. Anything else makes every rule run for every sample.
    """

    written: tuple[Rule, ...] = ()
    per_name: tuple[Rule, ...] = ()
    per_set: tuple[Rule, ...] = ()
    per_sample: tuple[Rule, ...] = ()

    @classmethod
    def arrange(cls, rules: Sequence[Rule]) -> "SampleRules":
        filters = tuple(rule for rule in rules if rule.filters_names)
        others = tuple(rule for rule in rules if not rule.filters_names)
        if any(rule.touches_name for rule in others):
            return cls(tuple(rules), per_sample=tuple(rules))
        return cls(tuple(rules), per_name=filters, per_set=others)

    def keeps_name(self, name: str) -> bool:
        return relabel({"__name__": name}, self.per_name) is None
