"""A prolog lets its job run when the gate refuses to answer, so `status` must tell of it."""

from federator.config.web import load_web_config
from federator.web.gate_refusals import Asker, GateRefusals

WEB = "bearer_tokens: [{name: nodes, token: right}, {name: pusher, token: other}]\nroles: {gate: nodes, push: pusher}"


async def test_status_shows_refused_calls_until_their_caller_is_answered(on_call, tmp_path):
    (tmp_path / "web.yml").write_text(WEB)
    service = await on_call(web=load_web_config(tmp_path / "web.yml"))

    def gate(host, token):
        return service.status(f"/api/v1/gate?host={host}", headers={"Authorization": f"Bearer {token}"})

    async def shown():
        lines = (await service.ask("status"))[1].splitlines()
        return [line.partition("unchecked: ")[2] for line in lines if "gate calls were refused" in line]

    calls = [("gpu-01", "wrong"), ("run-this-command", "wrong"), ("gpu-02", "other")]
    assert [await gate(*each) for each in calls] == [401, 401, 403]
    assert await shown() == [
        "the token is missing or wrong (401), from 127.0.0.1, 127.0.0.1 for gpu-01",
        "the credential lacks the role gate, or its certificate is not allowed (403), from 127.0.0.1 for gpu-02",
    ]
    assert [await gate(host, "right") for host, _ in calls] == [409, 503, 200]
    assert await shown() == []


def test_a_refusal_is_shown_for_an_hour():
    refusals = GateRefusals()
    for number in range(5):
        refusals.refused(Asker(f"192.0.2.{number}", ""), 401, 0)
    assert next(refusals.problems(3599)).endswith("from 192.0.2.4, 192.0.2.3, 192.0.2.2 and 2 more")
    assert (list(refusals.problems(3600)), refusals.total) == ([], 5)
