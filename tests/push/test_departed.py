"""Hosts that stop pushing for good, as under an autoscaler."""


def push(site, host):
    return site.push(f"GaudiMon,host={host},oam_id=0,bus_id=0000:19:00.0 temperature=30").wait(0)


def test_a_silent_host_is_waited_for_unless_it_is_set_to_retire(site):
    running = push(site("scrape_configs:\ninflux: {ttl: 1m}"), "g1").wait(60).wait(86400)
    assert [each["finding"] for each in running.open()] == ["exporter_down"]


def test_a_silent_host_retires_and_stays_retired_after_a_restart(site):
    running = push(site("scrape_configs:\ninflux: {ttl: 1m, retire_after: 10m}"), "g1").wait(60).wait(599)
    assert [each["finding"] for each in running.open()] == ["exporter_down"]
    assert [each["finding"] for each in running.wait(1).open()] == ["host_gone"]
    assert running.wait(900).hosts() == running.restart().wait(0).hosts() == []
    assert push(running, "g1").host()["host"] == "g1"


def test_at_the_limit_the_host_that_is_silent_longest_gives_way(site):
    running = push(push(site("scrape_configs:\ninflux: {ttl: 1m, target_limit: 2}"), "g1").wait(10), "g2")
    assert list(push(running, "g3").receiver.senders) == ["g1", "g2"]
    assert list(push(running.wait(60), "g3").receiver.senders) == ["g2", "g3"]
