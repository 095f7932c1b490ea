"""Pushed points as series."""

from tests.support.exposition import labels_of

RAW = '{__name__!~"accel_.+|scrape_.+|up"}'
LINK = "GaudiExtIntf,oam_id=0,bus_id=b,intf=e0,"


def test_fields_become_series(site):
    fleet = site().push('m,t=x,job=mine value=1,f=2i,on=t,s="a b",t="clash"\ndisk.io read-bytes=5')
    tags = "exported_job=mine,t=x"
    assert fleet.series(RAW) == {
        f"m{{{tags}}}": "1",
        f"m_f{{{tags}}}": "2",
        f"m_on{{{tags}}}": "1",
        "m_info{exported_job=mine,exported_t=clash,s=a b,t=x}": "1",
        "disk_io_read_bytes{}": "5",
    }


def test_each_host_is_a_target(site):
    fleet = site().push("m,host=a f=1\nm,host=b f=2\nm f=3")
    assert sorted(labels_of(fleet.federate("up"), "up"), key=lambda each: each["host"]) == [
        {"host": host, "instance": host, "job": "telegraf"} for host in ("a", "b", "sender")
    ]
    assert fleet.series('m_f{host="b"}') == {"m_f{}": "2"}


def test_the_influx_section_takes_sample_rules(site):
    rule = "{source_labels: [__name__], regex: m_g, action: drop}"
    fleet = site(f"scrape_configs:\ninflux: {{metric_relabel_configs: [{rule}]}}").push("m f=1,g=2")
    assert fleet.series(RAW) == {"m_f{}": "1"}


def test_i2_fields_merge_and_expire_one_by_one_by_time_of_receipt(site):
    fleet = site().push('m fast=1,slow=1,s="x" 1').wait(100).push("m fast=2 2")
    assert fleet.series(RAW) == {"m_fast{}": "2", "m_slow{}": "1", "m_info{s=x}": "1"}
    assert fleet.wait(81).series(RAW, "up") == {"m_fast{}": "2", "up{}": "1"}


def test_i3_a_new_link_state_replaces_the_old_at_once(site):
    fleet = site().push(LINK + "oper_state=up,oper_speed=100,peer_name=sw,peer_intf=p1 cdc=1,cw_uncorrect_accum=4")
    fleet.wait(10).push(LINK + "oper_state=down cdc=2")
    tags = "{bus_id=b,intf=e0,oam_id=0,oper_state=down}"
    assert fleet.series(RAW) == {"GaudiExtIntf_cdc" + tags: "2", "GaudiExtIntf_cw_uncorrect_accum" + tags: "4"}
    assert fleet.values("link_up") == {"0,link=e0,peer=sw,peer_port=p1": 0}


def test_i3_with_no_profile_all_tags_identify(site):
    assert len(site().push("m,state=up f=1\nm,state=down f=1").series(RAW)) == 2


def test_i5_the_newer_point_wins_and_a_wrong_clock_is_no_matter(site):
    fleet = site().push(f"{LINK}oper_state=down cdc=2 200").push(f"{LINK}oper_state=up cdc=1,cuc=1 100")
    assert fleet.values("link_up") == {"0,link=e0": 0}
    assert sorted(fleet.series(RAW).values()) == ["1", "2"]
    for host, skew in (("ahead", 3600), ("behind", -3600)):
        fleet.push(f"m,host={host} f=1 {fleet.clock.time + skew:.0f}")
    assert len(fleet.wait(170).series("m_f", without=())) == 2
    assert fleet.wait(11).series("m_f") == {}


def test_a_clock_that_is_set_back_is_followed_and_a_backlog_is_not(site):
    fleet = site().push("m f=1 5000")
    for time in (100, 900, 1700):
        assert fleet.wait(10).push(f"m f=2 {time}").series(RAW) == {"m_f{}": "1"}
    assert fleet.wait(10).push("m f=3 1710").wait(10).push("m f=4 1720").series(RAW) == {"m_f{}": "4"}


def test_a_field_may_change_its_type(site):
    fleet = site()
    found = [fleet.wait(1).push(f"m f={value}").series(RAW) for value in ("1.5", '"x"', "2i")]
    assert found == [{"m_f{}": "1.5"}, {"m_info{f=x}": "1"}, {"m_f{}": "2"}]


def test_i6_a_silent_host_goes_down_stays_listed_and_gets_its_time_afresh_after_a_restart(site):
    fleet = site().push("m f=1")
    assert fleet.wait(179).series(RAW, "up") == {"up{}": "1", "m_f{}": "1"}
    assert fleet.wait(2).series(RAW, "up") == fleet.wait(86400).series(RAW, "up") == {"up{}": "0"}
    fleet.restart()
    assert fleet.wait(179).series("up") == {"up{}": "1"}
    assert fleet.wait(2).series("up") == {"up{}": "0"}
    assert fleet.push("m f=2").series(RAW, "up") == {"up{}": "1", "m_f{}": "2"}


def test_values_that_change_alone_keep_the_layout(site):
    fleet = site().push('m f=1,s="x"')
    before = fleet.receiver.senders["sender"].cache
    assert fleet.wait(1).push('m f=22,s="x"').series("m_f") == {"m_f{}": "22"}
    assert fleet.receiver.senders["sender"].cache is before
