"""The scrape jobs that `federator run` prints, for Prometheus."""

import json

from federator.config.jobs import Config
from federator.config.web import WebConfig
from federator.formats.text import printable
from federator.formats.units import format_duration
from federator.system.listening import Endpoint

_PUSH_INTERVAL = 10.0  # Telegraf's own flush interval


def scrape_jobs(config: Config, endpoint: Endpoint, web: WebConfig | None = None) -> str:
    """One job for the fleet and one for federator itself, as YAML that is valid as it stands."""
    web = web or WebConfig()
    interval = min((job.targets.interval for job in config.jobs), default=_PUSH_INTERVAL)
    keys = ["scheme: https # with tls_config.ca_file, unless the system trusts the certificate"] if web.tls else []
    keys += [_credential(web)] if web.wants_credentials else []
    target = "".join(f"    {key}\n" for key in (*keys, "static_configs:", f"  - targets: ['{endpoint}']"))
    return f"""\
# Serving {"https" if web.tls else "http"}://{endpoint}/federate. Add both jobs to prometheus.yml:
scrape_configs:
  - job_name: federator
    honor_labels: true
    metrics_path: /federate
    scrape_interval: {format_duration(interval)}
    # If Prometheus goes on scraping the exporters itself, uncomment the next line, or their series arrive twice.
    # params: {{'match[]': ['{{__name__=~"accel_.+"}}']}}
{target}  - job_name: federator-self # the alerts on federator itself need this one
{target}"""


def _credential(web: WebConfig) -> str:
    """The key for the credential that can read and do least besides. An admin's is never offered."""
    keys = {
        name: f"basic_auth: {{username: {json.dumps(name)}, password_file: federator-password}}"
        for name in web.settings.basic_auth_users
    }
    token = "authorization: {credentials_file: federator-token}"
    keys |= {
        each.name: token + (each.name and f" # the token named {printable(each.name)}") for each in web.access.tokens
    }
    readers = [name for name in keys if "read" in (roles := web.access.roles_of(name)) and "admin" not in roles]
    if not readers:
        return f"{token} # add a token with the role read to --web-config"
    return keys[min(readers, key=lambda name: (name != "prometheus", len(web.access.roles_of(name))))]
