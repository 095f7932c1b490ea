"""A card's links, against its siblings' and around a boot."""

import pytest

from tests.support.site import gpus


def page(down, model="H100 80GB HBM3", energy=9e9, cards="abcd"):
    """`down` lists each card's links that are down, of six."""
    links = (
        f'DCGM_FI_DEV_NVLINK_GET_STATE{{gpu="{index}",UUID="GPU-1{card}",nvlink="{link}"}} {int(link not in own)}\n'
        for index, card in enumerate(cards)
        for own in [down.get(card, ())]
        for link in range(6)
    )
    text = gpus(*cards, DEV_POWER_USAGE=70, DEV_TOTAL_ENERGY_CONSUMPTION=energy) + "".join(links)
    return text.replace("} ", f',modelName="{model}"}} ')


def fitness(site):
    return next(site.fleet.served()).fitness.answer


@pytest.mark.parametrize("before", [{}, {"a": range(6)}], ids=["were up", "never were"])
def test_a_card_with_no_link_left_is_unfit_until_they_are_back(site, before):
    site = site().scrape(page(before)).keep(90, page({"a": range(6)}))
    assert (site.finding()["summary"], fitness(site)) == ("has no link left", "unfit")
    assert fitness(site.keep(10, page({}))) == "fit"


def test_links_that_no_sibling_uses_raise_nothing(site):
    assert site().keep(600, page(dict.fromkeys("abcd", (4, 5)))).events() == ["added"]


def test_a_card_with_no_bridge_beside_bridged_ones_raises_nothing(site):
    assert site().keep(600, page({"a": range(6)}, "A100 80GB PCIe")).events() == ["added"]


@pytest.mark.parametrize("energy", [1000, None])
def test_links_have_time_to_come_up_after_a_boot_that_federator_missed(site, energy):
    site = site().scrape(page({}, energy=energy and 9e9)).restart()
    site.keep(120, page(dict.fromkeys("abcd", (0, 1)), energy=energy)).keep(600, page({}, energy=energy))
    assert site.events() == ["added"]


def test_links_that_mig_turns_off_raise_nothing(site):
    sliced = page({"a": range(6)}) + 'DCGM_FI_DEV_FB_USED{gpu="0",UUID="GPU-1a",GPU_I_ID="1"} 5\n'
    assert site().keep(60, page({})).keep(600, sliced).events() == ["added"]
