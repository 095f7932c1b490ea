"""The worst links in the fleet, with the switch port at the other end."""

from federator.monitoring.dashboards.board import Board, Variable
from federator.monitoring.dashboards.panels import Panel, graph, table, timeline
from federator.monitoring.promql import FINDINGS, LINK, open_findings

_CHOSEN = '{host=~"$host"}'
_PLACE = ["host", "device", "link", "peer", "peer_port"]
_LEGEND = "{{host}} {{device}} {{link}} {{peer}} {{peer_port}}"
# A Gaudi collector reports its counters once a minute, so a shorter window would show steps.
_WINDOW = "5m"
_GAUDI_LINK = "cluster, host, oam_id, intf, peer_name, peer_intf"
_UP = f"min by ({LINK}, peer, peer_port) (accel_link_up{_CHOSEN})"


def _errors(function: str, window: str) -> str:
    return f"max by ({LINK}, peer, peer_port) ({function}(accel_link_errors_total{_CHOSEN}[{window}]))"


def _gaudi(function: str, field: str, window: str) -> str:
    """Inside and outside ports are two families."""
    return " or ".join(
        f"max by ({_GAUDI_LINK}) ({function}(Gaudi{side}Intf_{field}{_CHOSEN}[{window}]))" for side in ("Ext", "Int")
    )


def _worst_gaudi(title: str, field: str) -> Panel:
    worst = f"topk(20, ({_gaudi('increase', field, '$__range')}) > 0)"
    return table(f"Most {title} in this period", worst, ["host", "oam_id", "intf", "peer_name", "peer_intf"], title)


def _gaudi_traffic(field: str) -> str:
    return f"8 * sum by (host) ({_gaudi('rate', field, _WINDOW)})"


BOARD = Board(
    "links",
    "Accelerator links",
    [Variable("host", "accel_link_errors_total")],
    {
        "Every vendor": [
            table(
                "Most errors in this period",
                f"topk(20, {_errors('increase', '$__range')} > 0)",
                _PLACE,
                "errors",
                "Uncorrected errors and replays.",
            ),
            table(
                "Open findings on links",
                open_findings('host=~"$host",link!=""'),
                [*_PLACE, "summary"],
                about="A link that has never been up is not listed.",
            ),
            graph("Errors a second", {_LEGEND: f"topk(10, {_errors('rate', _WINDOW)} > 0)"}, width=24),
            timeline(
                "When links with findings were down",
                _LEGEND,
                f'{_UP} and on ({LINK}) max_over_time({FINDINGS}{{link!=""}}[$__range] @ end())',
                {0: ("down", "red"), 1: ("up", "green")},
            ),
        ],
        "Gaudi": [
            _worst_gaudi("uncorrected words", "cw_uncorrect_accum"),
            _worst_gaudi("CRC errors", "aFrameCheckSequenceErrors"),
            graph(
                "Corrected words a second",
                {"{{host}}": f"sum by (host) ({_gaudi('rate', 'cw_corrected_accum', _WINDOW)})"},
            ),
            graph("Received", {"{{host}}": _gaudi_traffic("OctetsReceivedOK")}, "bps"),
            graph("Sent", {"{{host}}": _gaudi_traffic("OctetsTransmittedOK")}, "bps"),
        ],
    },
)
