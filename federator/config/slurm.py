"""The `slurm` section, and `slurm_sd_configs`."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from federator.config.fields import Period, Section, one_or_many


def runnable(example: str) -> AfterValidator:
    """Check a command's words. A program that is given by a relative path is found from the config's directory."""

    def check(words: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        if words and (not words[0].strip() or any("\0" in word for word in words)):
            raise ValueError(f"expected a program and its arguments, such as {example}")
        if words and "/" in words[0] and info.context:
            return (str(info.context["directory"] / words[0]), *words[1:])
        return words

    return AfterValidator(check)


def word_list(example: str) -> BeforeValidator:
    def check(value: Any) -> Any:
        if isinstance(value, str):
            raise ValueError(f"no shell splits it; write a list with one item for each word, such as {example}")
        return value

    return BeforeValidator(check)


def _partition(name: str) -> str:
    if not name or "," in name or name != "".join(name.split()):
        raise ValueError(f"{name!r} is not a partition's name; write a list such as [train, debug]")
    return name


class SlurmConfig(Section):
    command_prefix: Annotated[tuple[str, ...], word_list("[ssh, login-1]"), runnable("[ssh, login-1]")] = ()
    """Words to put before each of Slurm's commands, such as `[ssh, login-1]`. No shell reads them."""
    refresh_interval: Period = 30
    """The time from one answer to the next question."""
    timeout: Period = 20
    """How long one command may take."""

    @property
    def program(self) -> str:
        """The first that would be run."""
        return (*self.command_prefix, "sinfo")[0]


class SlurmSdConfig(SlurmConfig):
    port: int = Field(ge=1, le=65535)
    """The exporter's port, at each node's `NodeAddr`."""
    partitions: Annotated[tuple[Annotated[str, AfterValidator(_partition)], ...], BeforeValidator(one_or_many)] = ()
    """Only the nodes of these partitions. By default all nodes are targets."""

    def inheriting(self, shared: Section) -> Self:
        """With the `slurm` section's value for each key that is not set here."""
        return self.model_copy(update={key: value for key, value in shared if key not in self.model_fields_set})


class SlurmActions(Section):
    drain: bool = True
    """With `false`, no further node is drained, and those that are still return after their repair."""
