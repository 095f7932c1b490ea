"""Readings that a profile adds to the built-in ones."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, FiniteFloat, model_validator

from federator.config.check import EVIDENCE_WORDS, HIGHEST, Name
from federator.config.fields import KeyProblemError, Section
from federator.formats.families import Family
from federator.formats.readings import DEVICE_FACTS, READINGS, Reading, families

# The last two are columns of the table that no page fills.
_RESERVED = (*DEVICE_FACTS, HIGHEST, *EVIDENCE_WORDS, "time", "error_events")


def _unused(text: str) -> str:
    series = {family.name.removeprefix("accel_") for family in families(READINGS)}
    if text in READINGS or text in _RESERVED or not series.isdisjoint((text, text + "_total")):
        raise ValueError("federator already uses this name; choose another, or map that reading under readings")
    return text


NewReadingName = Annotated[Name, AfterValidator(_unused)]


class NewReading(Section):
    help: str = ""
    """The series' HELP text."""
    type: Literal["gauge", "counter"] = "gauge"
    """The series' type."""
    of: Literal["device", "link", "host"] = "device"
    """What there is one value for."""
    low: FiniteFloat = -1e14
    """A lower value is impossible, and is left out. Blank codes of 64 bits are beyond the default."""
    high: FiniteFloat = 1e14
    """A higher value is impossible, and is left out."""
    slices: Literal["max", "sum", "mean"] = "max"
    """How the values of a card's slices are combined."""
    series: bool = True
    """`false` keeps the reading for checks alone."""

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.low > self.high:
            raise KeyProblemError("low", "it is above high, so no value would be possible; swap them")
        return self

    def reading(self, name: str) -> Reading:
        served = f"accel_{name.removesuffix('_total')}_total" if self.type == "counter" else f"accel_{name}"
        family = Family(served, self.type, self.help) if self.series else None
        part = "link" if self.of == "link" else ""
        return Reading(family, self.low, self.high, self.slices, part=part, of_device=self.of != "host")
