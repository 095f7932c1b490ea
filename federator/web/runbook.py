"""`/runbook`: the runbook as a web page, with the checks and settings of the config that is in use."""

from aiohttp import web
from markdown_it import MarkdownIt

from federator.config.fleet import FleetConfig
from federator.monitoring.runbook import runbook
from federator.system.threads import in_thread
from federator.web.page import POLICY
from federator.web.state import STATE

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Runbook · federator</title>
<link rel="icon" href="static/icon.svg">
<link rel="stylesheet" href="static/page.css">
<link rel="stylesheet" href="static/runbook.css">
<header id="bar">
  <a class="brand" href="./"><img src="static/icon.svg" alt="" width="20" height="20">federator</a>
</header>
<main id="runbook">{}</main>
</html>
"""


def _html(config: FleetConfig) -> str:
    """Markup in a user's check stays text. Alerts link to a heading, and the fleet page to the paragraph after it."""
    markdown = MarkdownIt("js-default")
    tokens = markdown.parse(runbook(config))
    findings = {check.alert: name for name, check in config.checks.items()}
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            token.attrSet("id", "-".join((title := tokens[at + 1].content).lower().split()))
            if title in findings:
                tokens[at + 3].attrSet("id", f"finding-{findings[title]}")
    return _PAGE.format(markdown.renderer.render(tokens, markdown.options, {}))


async def serve(request: web.Request) -> web.Response:
    config = request.app[STATE].fleet.config
    text = await in_thread(lambda: _html(config))
    return web.Response(text=text, content_type="text/html", headers={"Content-Security-Policy": POLICY})
