"""Whether a receiver is taking samples.

One refusal does not tell, since a store answers 400 to a request with one odd sample too, and one batch may hold only
one odd target. So a receiver is down once it has taken nothing for so long that every target has had its turn.
"""

from federator.outputs.remote_write.replies import Answer, Outcome


class Health:
    def __init__(self) -> None:
        self.error = ""  # why it is down
        self.in_doubt = False  # it refused the last batch, perhaps for only a few of its samples
        self._refusing_since: float | None = None

    def failed(self, cause: str) -> None:
        """A request must be tried again."""
        self.error = cause

    def answered(self) -> None:
        """To metadata. That ends an outage, but does not show that samples are no longer refused."""
        if self._refusing_since is None:
            self.error = ""

    def took_samples(self) -> None:
        self.error, self.in_doubt, self._refusing_since = "", False, None

    def refused_batch(self, answer: Answer, made: float, now: float, patience: float) -> None:
        """It is not known to have taken any sample of a batch. `made` is the batch's time. All are in seconds."""
        if self._refusing_since is None:
            self._refusing_since = made
        # A backlog that is too old is refused for its age, so there is no other target's turn to wait for.
        too_old = answer.outcome is Outcome.TOO_OLD and now - made >= patience
        self.in_doubt = not too_old and answer.outcome is not Outcome.DENIED
        if self.error or not self.in_doubt or made - self._refusing_since >= patience:
            self.error = answer.cause
