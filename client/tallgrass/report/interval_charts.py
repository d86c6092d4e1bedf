"""Draws shares with their intervals, in HTML so that their text keeps its size at any width."""

from html import escape

from tallgrass.report.document import IntervalChart, Share

_AXIS = "".join(f"<span>{share:.0%}</span>" for share in (0, 0.5, 1))


def interval_chart(chart: IntervalChart) -> str:
    """The chart as a figure, or nothing if it has no share."""
    if not chart.shares:
        return ""
    return (
        f'<figure class="intervals"><figcaption>{escape(chart.title)}</figcaption>'
        f'{"".join(map(_row, chart.shares))}<div class="ends">{_AXIS}</div></figure>'
    )


def _row(share: Share) -> str:
    figure, line = f"{share.value:.1%}", ""
    if share.interval:
        low, high = share.interval
        figure += f" ({low:.1%} to {high:.1%})"
        line = f'<i style="left:{low:.2%};width:{high - low:.2%}"></i>'
    return (
        f'<div class="{"share" if line else "share faint"}"><span>{escape(share.label)}</span>'
        f'<span>{figure}</span><div>{line}<b style="left:{share.value:.2%}"></b></div></div>'
    )
