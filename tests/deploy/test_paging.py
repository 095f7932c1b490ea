"""One fault is one alert, which stays still. Each story says which alerts fire at every one of its steps."""

import json

from tests.support.exposition import labels_of
from tests.support.site import gpus

FIRING = 'ALERTS{alertstate="firing",alertname=~"Accelerator.+"}'
DOWN = 'finding="exporter_down",severity="critical",action="inspect",summary="has an exporter that is down",job="j"'
XID = 'host="a",device="0",finding="error_code",severity="critical"'


def story(promtool, given, *acts, step=60):
    """An act is the last step of a stretch, and how many alerts of each name fire throughout it."""
    tests, first = [], 0
    for last, firing in acts:
        samples = [{"labels": f'{{alertname="Accelerator{name}"}}', "value": n} for name, n in firing.items()]
        expression = f"count by (alertname) ({FIRING})"
        tests += [
            {"expr": expression, "eval_time": f"{at * step}s", "exp_samples": samples} for at in range(first, last + 1)
        ]
        first = last + 1
    # An alert that changed its labels would be counted again here.
    ever = f"count(count_over_time({FIRING}[1d])) or vector(0)"
    return lambda alerts: promtool(
        given,
        step=f"{step}s",
        promql_expr_test=[
            *tests,
            {"expr": ever, "eval_time": f"{last * step}s", "exp_samples": [{"labels": "{}", "value": alerts}]},
        ],
    )


def between(first, last=200):
    return f"{'_ ' * first}{'1 ' * (last - first + 1)}stale"


def down(host, first, last=200, more=""):
    return {f'accel_finding_info{{host="{host}",instance="{host}:9400",{DOWN}{more}}}': between(first, last)}


def rack(name, first, last=lambda n: 200):
    """Forty hosts, whose scrapes are spread over six steps."""
    return {key: values for n in range(40) for key, values in down(f"{name}{n}", first + n // 7, last(n)).items()}


def recorded(pages):
    """One page of /federate a step, as promtool's series."""
    names = ("accel_finding_info", "accel_finding_ended", "accel_host_devices")
    steps = [
        {
            name + "{" + ",".join(f"{label}={json.dumps(text)}" for label, text in sorted(labels.items())) + "}"
            for name in names
            for labels in labels_of(page, name)
        }
        for page in pages
    ]
    return {key: " ".join("1" if key in each else "stale" for each in steps) for key in set().union(*steps)}


def test_a_fault_stays_one_alert_when_its_target_changes_in_any_way(promtool):
    given = {
        f'accel_finding_info{{{XID},job="j",instance="x",exporter_pod="p1",revision="1",rack="7"}}': between(0, 2),
        f'accel_finding_info{{{XID},job="j",instance="y",exporter_pod="p2",revision="2",rack="7"}}': between(3, 5),
        f'accel_finding_info{{{XID},job="k",instance="z",service="other"}}': between(6, 8),
    }
    story(promtool, given, (8, {"ErrorCode": 1}), (10, {}))(alerts=1)
    kept = [{"labels": '{rack="7"}', "value": 1}]
    promtool(given, promql_expr_test=[{"expr": f"sum by (rack) ({FIRING})", "eval_time": "8m", "exp_samples": kept}])


def test_a_redundant_pair_gives_one_alert_whichever_of_them_is_left(promtool):
    given = {
        f'accel_finding_info{{{XID},replica="{n}"}}': f"1x3 {gap} 1x3" for n, gap in enumerate(("stale 1", "1 stale"))
    }
    story(promtool, given, (9, {"ErrorCode": 1}))(alerts=1)


def test_an_exporter_that_stays_down_at_a_new_address_stays_one_alert(promtool):
    given = down("a", 0, 3) | {f'accel_finding_info{{host="a",instance="new",{DOWN}}}': between(4)}
    story(promtool, given, (0, {}), (9, {"ExporterDown": 1}))(alerts=1)


def test_an_alert_outlasts_a_long_outage_of_federator_and_ends_if_it_was_repaired_meanwhile(promtool):
    given = {
        f"accel_finding_info{{{XID}}}": "1 1 stale _x19 1 1 stale",
        'accel_host_devices{host="a"}': "1 1 stale _x19 1 1 stale _ 1x9",
        'up{job="federator"}': "1 1 0x19 1 1 0 0 1x9",
    }
    story(promtool, given, (25, {"ErrorCode": 1}), (30, {}))(alerts=1)


def test_the_alerts_of_a_host_that_vanishes_end_after_five_minutes(promtool):
    given = {f"accel_finding_info{{{XID}}}": "1 1 stale", 'accel_host_devices{host="a"}': "1 1 stale"}
    story(promtool, given | {'up{job="federator"}': 1}, (2, {"ErrorCode": 1}), step=120)(alerts=1)
    promtool(given, promql_expr_test=[{"expr": FIRING, "eval_time": "7m", "exp_samples": []}])


def test_a_host_in_maintenance_raises_no_alert_until_that_ends(promtool):
    given = {f"accel_finding_info{{{XID}}}": 1, 'accel_host_maintenance{host="a",job="j"}': between(0, 5)}
    given |= down("a", 0) | down("a", 0, more=',cluster="other"')
    acts = (0, {}), (5, {"ExporterDown": 1}), (6, {"ExporterDown": 1, "ErrorCode": 1})
    story(promtool, given, *acts, (9, {"ExporterDown": 2, "ErrorCode": 1}))(alerts=3)


def test_a_rack_is_one_alert_from_its_first_host_going_to_its_last_coming_back(promtool):
    given = rack("r", 20, lambda n: 60 + n // 4 + 6 * (n == 39))
    given |= {key.replace("_info", "_ended"): between(55, 80) for key in given}
    story(promtool, given, (19, {}), (68, {"SharedFault": 1}), (85, {}), step=10)(alerts=1)


def test_a_rack_whose_hosts_are_down_is_one_alert(promtool):
    silent = rack("r", 20)
    given = {key.replace("exporter_down", "host_down").replace(',job="j"', ""): each for key, each in silent.items()}
    given |= {key.replace("}", ',follows="f1"}'): each for key, each in silent.items()}
    story(promtool, given, (19, {}), (50, {"SharedFault": 1}), step=10)(alerts=1)


def test_the_first_host_of_a_rack_waits_for_the_others(promtool):
    story(promtool, down("first", 18) | rack("r", 20), (19, {}), (50, {"SharedFault": 1}), step=10)(alerts=1)


def test_a_later_host_a_later_rack_and_a_host_that_stays_down_each_get_their_own_alert(promtool):
    given = rack("r", 0, lambda n: 200 if n == 3 else 70) | down("lone", 25, 35) | rack("s", 50, lambda n: 70)
    one, both = {"SharedFault": 1}, {"SharedFault": 1, "ExporterDown": 1}
    acts = (27, one), (35, both), (49, one), (70, {"SharedFault": 2}), (73, {}), (80, {"ExporterDown": 1})
    story(promtool, given, *acts, step=10)(alerts=4)


def test_hosts_that_failed_one_by_one_are_not_taken_for_a_rack(promtool):
    given = {key: values for n in range(6) for key, values in down(n, 3 * n).items()}
    story(promtool, given, (0, {}), *((3 * n, {"ExporterDown": n}) for n in range(1, 7)))(alerts=6)


def test_a_rack_that_is_still_down_when_its_maintenance_ends_is_one_alert(promtool):
    given = rack("r", 0) | {f'accel_host_maintenance{{host="r{n}"}}': between(0, 10) for n in range(40)}
    story(promtool, given, (10, {}), (20, {"SharedFault": 1}))(alerts=1)


def test_replacing_a_card_that_fell_off_the_bus_only_resolves_its_one_alert(promtool, site):
    site, pages = site(), []
    for page, steps in ((gpus("a", "b"), 2), (gpus("a", "b", XID={"b": 79}), 1), (gpus("a"), 9), (gpus("a", "B"), 9)):
        pages += [site.keep(60, page).federate() for _ in range(steps)]
    assert 'finding="device_lost"' in pages[11]
    story(promtool, recorded(pages), (1, {}), (11, {"ErrorCode": 1}), (20, {}))(alerts=1)


def test_no_alert_changes_when_federator_restarts_with_an_exporter_hanging_or_its_pod_is_replaced(promtool, site):
    site, faulty = site(), gpus("a", "b", XID={"b": 79})
    pages = [site.keep(60, page).federate() for page in (gpus("a", "b"), faulty, gpus("a"))]
    pages += ["", site.restart().federate(), site.wait(60).federate(), site.keep(60, gpus("a")).federate()]
    pages.append(site.remove().wait(30).federate())
    pages += [site.keep(60, gpus("a"), "n1:9401", "k").federate() for _ in range(2)]
    assert 'finding="host_gone"' in pages[7]
    given = {key: values for key, values in recorded(pages).items() if 'severity="info"' not in key}
    story(promtool, given, (0, {}), (9, {"ErrorCode": 1}))(alerts=1)


def test_forty_exporters_that_stop_answering_are_one_alert_until_they_are_back(promtool, site):
    site, pages = site(), []
    for minute in range(16):
        for n in range(40):
            site.wait(1.5).scrape(None if 1 <= minute < 7 else gpus(f"a{n}"), f"n{n}:9400")
            pages += [site.federate()] if n % 10 == 9 else []
    story(promtool, recorded(pages), (11, {}), (50, {"SharedFault": 1}), (63, {}), step=15)(alerts=1)
