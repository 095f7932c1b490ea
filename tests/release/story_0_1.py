"""The invented fleet that the data directory of release 0.1.0 remembers, at each stage of its story."""

import shutil
from contextlib import contextmanager

from tests.release.harness import HERE, running, serving

HEALTHY, FAULTY, SETTLED, UPGRADED = range(4)  # the directory was stored at SETTLED

INVENTORY = "http://127.0.0.10:8000/targets"
ADDRESSES = {
    "gpu-01": "127.0.0.11:9400",  # loses a card
    "gpu-02": "127.0.0.12:9400",  # has an XID, an ECC error and a power spike
    "gpu-03": "127.0.0.13:9400",  # has old counts, and some rise across the upgrade
    "gpu-04": "127.0.0.14:9400",  # its exporter goes down
    "gpu-05": "127.0.0.15:9400",  # leaves discovery
    "gpu-06": "127.0.0.16:9400",  # loses a card, which is back after the upgrade, when another has gone
    "mlu-01": "127.0.0.17:30108",
    "inf-01": "127.0.0.18:8000",  # is read through a user's profile
}


def _gpu(host, index, *, xid=0, volatile=0, lifetime=None, power=250):
    number = f"{host[-2:]}{index:02}"
    labels = (
        f'gpu="{index}",UUID="GPU-5eed0000-0000-4000-8000-00000000{number}",pci_bus_id="00000000:1{index}:00.0",'
        f'modelName="NVIDIA A100-SXM4-80GB",DCGM_FI_DEV_SERIAL="165000000{number}",DCGM_FI_DRIVER_VERSION="550.54.15",'
        f'namespace="ml",pod="train-{index}",container="main"'
    )
    values = {"GPU_TEMP": 55, "POWER_USAGE": power, "ENFORCED_POWER_LIMIT": 400, "GPU_UTIL": 90, "XID_ERRORS": xid}
    values |= {"ECC_DBE_VOL_TOTAL": volatile} if lifetime is None else {"ECC_DBE_AGG_TOTAL": lifetime}
    return "".join(f"DCGM_FI_DEV_{name}{{{labels}}} {value}\n" for name, value in values.items())


def _mlu(index, link_errors):
    labels = f'mlu="{index}",uuid="MLU-5eed-{index}",sn="5eed0{index}",model="MLU370-X8"'
    return (
        f"mlu_temperature{{{labels}}} 45\nmlu_utilization{{{labels}}} 0\n"
        f'mlu_mlulink_status{{{labels},link="0"}} 1\n'
        f'mlu_mlulink_err_uncorrected_total{{{labels},link="0"}} {link_errors}\n'
    )


def _neuron(index, uncorrected):
    counts = {"mem_ecc_corrected": 0, "mem_ecc_uncorrected": uncorrected, "sram_ecc_uncorrected": 0}
    return f'neuroncore_utilization_ratio{{neuroncore="{index}"}} 0\n' + "".join(
        f'hardware_ecc_events_total{{neuron_device_index="{index}",event_type="{kind}"}} {count}\n'
        for kind, count in counts.items()
    )


def pages(stage):
    """By URL. After the upgrade the inventory is down, so only its stored list can name the targets."""
    faulty, upgraded = stage >= FAULTY, stage == UPGRADED
    hosts = {
        "gpu-01": [_gpu("gpu-01", index) for index in range(4) if index != 2 or not faulty],
        "gpu-02": [
            _gpu("gpu-02", 0, xid=48 * faulty),
            _gpu("gpu-02", 1, volatile=2 * faulty),
            _gpu("gpu-02", 2, power=900 if stage == FAULTY else 250),
            _gpu("gpu-02", 3, xid=119 if upgraded else 31 * faulty),
        ],
        "gpu-03": [_gpu("gpu-03", 0, lifetime=5), _gpu("gpu-03", 1, lifetime=5 + upgraded)],
        "gpu-04": None if faulty else [_gpu("gpu-04", index) for index in range(2)],
        "gpu-05": [_gpu("gpu-05", index) for index in range(2)],
        "gpu-06": [_gpu("gpu-06", index) for index in ((0, 1) if upgraded else (0, 2) if faulty else (0, 1, 2))],
        "mlu-01": [_mlu(0, 7), _mlu(1, 7 + upgraded)],
        "inf-01": [_neuron(0, 0), _neuron(1, 3 + upgraded)],
    }
    served = {f"http://{ADDRESSES[host]}/metrics": "".join(cards) for host, cards in hosts.items() if cards}
    if not upgraded:
        listed = [host for host in hosts if host != "gpu-05" or not faulty]
        served[INVENTORY] = [{"targets": [ADDRESSES[host]], "labels": {"host": host, "rack": "r7"}} for host in listed]
    return served


def gaudi(host, stage):
    """One batch from Telegraf. Card 0 is disabled, card 1's link goes down, and card 2's gains an error."""
    lines = []
    for index in range(4):
        tags = f"bus_id=0000:4{index}:00.0,host={host},oam_id={index}"
        status = "Disabled" if index == 0 and stage >= FAULTY else "Operational"
        up = f"oper_state=up,oper_speed=100000,peer_name=leaf-1,peer_intf=Ethernet1/{index}"
        link = "oper_state=down" if index == 1 and stage >= FAULTY else up
        errors = 7 + (index == 2 and stage == UPGRADED)
        lines += [
            f"GaudiMon,{tags} temperature=40,util=0,pwr=100,pwr_max=600,mem=768,mem_max=98304,un_ecc=0",
            f'GaudiMon,{tags} gaudi_model="HL-225",serial="AN0000{host[-2:]}0{index}",status="{status}",clock=1650',
            f"GaudiExtIntf,{tags},intf=eth{index},{link} cw_uncorrect_accum={errors}",
        ]
    return "\n".join(lines) + "\n"


@contextmanager
def watching(directory, served):
    """federator on `directory/data`. Through a proxy, targets keep their stored addresses with no fixed port."""
    with serving(served) as proxy:
        config = (HERE / "stored/0.1.0/federator.yml").read_text()
        (directory / "federator.yml").write_text(config.replace("PROXY", proxy))
        shutil.copy(HERE / "stored/0.1.0/aws-neuron.yaml", directory)
        with running(directory, "--config", "federator.yml", "--data-dir", "data") as service:
            yield service
