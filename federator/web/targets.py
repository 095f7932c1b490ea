"""`/api/v1/targets`: Prometheus's shape, with federator's own fields added."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import orjson
from aiohttp import web

from federator.config.jobs import Job
from federator.discovery.catalog import Catalog
from federator.formats.target_lists import Discovered, without_secrets
from federator.formats.units import format_duration
from federator.inputs.target_state import TargetState
from federator.relabel.targets import Dropped, Refused, Target, initial_labels
from federator.series.layout import Duplicates
from federator.system.turns import paced
from federator.web.state import STATE
from federator.web.streaming import json_list, stream

if TYPE_CHECKING:
    from federator.outputs.remote_write.status import Status


async def targets(request: web.Request) -> web.StreamResponse:
    state = request.app[STATE]
    wanted, pool = request.query.get("state", "any").lower(), request.query.get("scrapePool")
    duplicates = (await paced(state.view.cut())).duplicates
    catalogs = [catalog for catalog in state.discovery.catalogs if pool in (None, "", catalog.job.name)]
    entries = [(catalog.job, *entry) for catalog in catalogs for entry in catalog.entries()]
    found = {outcome.key: labels for _, labels, outcome in entries if isinstance(outcome, Target)}
    pushing = (each for each in state.receiver.senders.values() if pool in (None, "", each.job.name))
    shown = [*(scraper for key, scraper in state.scheduler.scrapers.items() if key in found), *pushing]
    shown.sort(key=lambda each: (each.job.name, each.target.address, each.target.key))
    left_out = [(job, labels, outcome) for job, labels, outcome in entries if not isinstance(outcome, Target)]

    active = (_active(each, found.get(each.target.key), duplicates.get(each.target.key)) for each in shown)
    rest: dict[str, object] = {
        "droppedTargetCounts": Counter(job.name for job, _, _ in left_out),
        "sources": [_source(catalog) for catalog in catalogs],
    }
    if state.remote_write:
        rest["remoteWrite"] = _remote_write(state.remote_write.status())

    def pieces() -> Iterator[bytes]:
        yield b'{"status":"success","data":{"activeTargets":'
        yield from json_list(active if wanted in ("any", "active", "") else ())
        yield b',"droppedTargets":'
        yield from json_list(_dropped(left_out) if wanted in ("any", "dropped", "") else ())
        yield b"," + orjson.dumps(rest)[1:] + b"}"

    return await stream(request, pieces(), "application/json")


def _active(scraper: TargetState, found: Discovered | None, to_others: Duplicates | None) -> dict[str, Any]:
    """A host that pushes was not discovered, and has no URL."""
    target, job = scraper.target, scraper.job
    page = scraper.cache if scraper.up else None
    duplicates = scraper.duplicates(to_others)
    started = datetime.fromtimestamp(scraper.started, UTC).isoformat() if scraper.started else "0001-01-01T00:00:00Z"
    return {
        "discoveredLabels": without_secrets(initial_labels(found, job.targets)) if found else {},
        "labels": target.labels,
        "scrapePool": job.name,
        "scrapeUrl": target.url if found else "",
        "globalUrl": target.url if found else "",
        "lastError": scraper.error,
        "lastScrape": started.replace("+00:00", "Z"),
        "lastScrapeDuration": scraper.duration,
        "health": scraper.health,
        "scrapeInterval": format_duration(target.interval),
        "scrapeTimeout": format_duration(target.timeout),
        "profile": scraper.profile,
        "skippedLineCount": page.skipped_count if page else 0,
        "skippedLines": [line._asdict() for line in page.skipped] if page else [],
        "duplicateCount": duplicates.total,
        "duplicateExample": duplicates.example,
        "impossibleReadings": scraper.impossible(),
    }


def _dropped(entries: list[tuple[Job, Discovered, Dropped | Refused]]) -> Iterator[dict[str, Any]]:
    shown: Counter[str] = Counter()
    for job, found, outcome in entries:
        shown[job.name] += 1
        if not 0 < job.config.keep_dropped_targets < shown[job.name]:
            labels = without_secrets(initial_labels(found, job.targets))
            described = {"discoveredLabels": labels, "scrapePool": job.name}
            if isinstance(outcome, Refused):
                yield described | {"reason": outcome.reason}
            else:
                rule = str(job.targets.rules[outcome.rule])
                yield described | {"reason": f"dropped by relabel_configs[{outcome.rule}]", "rule": rule}


def _remote_write(status: "Status") -> dict[str, Any]:
    receivers = [
        {
            "name": each.name,
            "health": "down" if each.error else "up" if each.sent_samples else "unknown",
            "lagSeconds": each.lag_seconds,
            "pendingSamples": each.pending_samples,
            "sentSamples": each.sent_samples,
            "droppedSamples": {reason.value: count for reason, count in each.dropped.items()},
            "problems": each.problems,
        }
        for each in status.receivers
    ]
    return {"receivers": receivers, "problems": status.storage_problems}


def _source(catalog: Catalog) -> dict[str, Any]:
    return {
        "scrapePool": catalog.job.name,
        "source": catalog.source,
        "health": "down" if catalog.failures else "up",
        "errors": [f"{origin}: {why}" for origin, why in catalog.failures.items()],
        "skippedEntries": [f"{origin}: {why}" for origin, why in catalog.skipped],
    }
