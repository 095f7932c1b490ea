"""A token in place of a password, which is all that a browser or Telegraf's InfluxDB 1 output can send."""

import base64

import bcrypt

TOKENS = "bearer_tokens: [t-unnamed, {name: nodes, token: t-gate}, {name: people, token: 't:read'}]\n"
ADA = f"basic_auth_users: {{ada: '{bcrypt.hashpw(b'hunter2', bcrypt.gensalt(4)).decode()}'}}\n"


async def test_a_token_has_its_own_roles_whatever_name_is_typed(guarded):
    running = await guarded(TOKENS + ADA + "roles: {gate: [nodes], read: [people], admin: [ada]}")
    expected = {
        "people:t:read": 200,
        "anyone:t:read": 200,
        ":t:read": 200,
        "anyone:t-unnamed": 200,
        "ada:hunter2": 200,
        "people:t-gate": 403,
        "ada:t-gate": 401,  # a user's name goes with that user's password alone
        "people:hunter2": 401,
        "people:": 401,
        "t-unnamed": 401,
        "t-unnamed:": 401,
    }
    headers = {pair: {"Authorization": "Basic " + base64.b64encode(pair.encode()).decode()} for pair in expected}
    assert {pair: await running.status("/", headers=each) for pair, each in headers.items()} == expected


async def test_a_browser_is_asked_for_a_password_where_there_are_only_tokens(guarded):
    async with (await guarded(TOKENS)).request("/?host=gpu-01") as reply:
        assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, 'Basic realm="federator"')
