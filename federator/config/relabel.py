"""One entry of `relabel_configs` or `metric_relabel_configs`."""

from typing import Annotated, Self

from pydantic import BeforeValidator, model_validator

from federator.config.fields import Count, KeyProblemError, LabelName, Pattern, Section
from federator.relabel.rules import Action, Rule

_DEFAULT = Rule()
_NEEDS_TARGET = ("replace", "hashmod", "lowercase", "uppercase", "keepequal", "dropequal")
_UNUSED = {
    "lowercase": ("replacement",),
    "uppercase": ("replacement",),
    "keepequal": ("regex", "modulus", "separator", "replacement"),
    "dropequal": ("regex", "modulus", "separator", "replacement"),
    "labeldrop": ("source_labels", "target_label", "modulus", "separator", "replacement"),
    "labelkeep": ("source_labels", "target_label", "modulus", "separator", "replacement"),
}


class RelabelConfig(Section):
    NULL_IS_EMPTY = frozenset({"regex", "replacement", "separator"})

    action: Annotated[Action, BeforeValidator(lambda name: str(name).lower())] = _DEFAULT.action
    """What the rule does, as in Prometheus."""
    source_labels: tuple[LabelName, ...] = ()
    """The labels whose values the rule reads."""
    separator: str = _DEFAULT.separator
    """What joins those values."""
    regex: Pattern = _DEFAULT.regex
    """What the joined value must match as a whole, in RE2's syntax."""
    modulus: Count = 0
    """The modulus for `hashmod`."""
    target_label: str = ""
    """The label that the rule writes or compares."""
    replacement: str = _DEFAULT.replacement
    """The value to write, in which `$1` is the first group of `regex`."""

    @model_validator(mode="after")
    def _fits_action(self) -> Self:
        if self.action in _NEEDS_TARGET and not self.target_label:
            raise KeyProblemError("target_label", f"the {self.action} action needs it; name the label")
        if self.action == "hashmod" and not self.modulus:
            raise KeyProblemError("modulus", "the hashmod action needs it; give a number above zero")
        if self.action == "labelmap" and not self.replacement:
            raise KeyProblemError("replacement", "the labelmap action makes names from it; write $1 or the like")
        for key in _UNUSED.get(self.action, ()):
            if getattr(self, key) != getattr(_DEFAULT, key):
                raise KeyProblemError(key, f"the {self.action} action does not use it; remove it")
        return self

    def rule(self) -> Rule:
        return Rule(**dict(self))
