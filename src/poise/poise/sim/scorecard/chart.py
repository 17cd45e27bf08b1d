"""A scorecard as one HTML page that needs no network."""

from html import escape

from plotly import graph_objects
from plotly.subplots import make_subplots

from poise.sim.scorecard.card import Limit, Scorecard
from poise.sim.scorecard.wording import bound_text, for_people, survival_text, value_text

_GOOD, _BAD, _BOUND = "#2a7ab0", "#d9541e", "#222"
_ROW = 86  # In pixels.


def chart_page(card: Scorecard, title: str) -> str:
    """Return the page: a bar for each limit, with the trials and the bound on it."""
    rows = len(card.limits) + bool(card.samples)
    figure = make_subplots(rows, 1, vertical_spacing=0.62 / rows)
    for row, (name, limit) in enumerate(card.limits.items(), 1):
        _add_limit(figure, row, name, limit)
    if card.samples:
        share = 100 * card.survived / len(card.samples)
        low, high = (100 * end for end in card.survival_interval)
        whiskers = {"array": [high - share], "arrayminus": [share - low], "color": _BOUND}
        figure.add_trace(_bar(0, share).update(error_x=whiskers), row=rows, col=1)
        figure.update_xaxes(range=[0, 105], ticksuffix=" %", row=rows)
        _label(figure, rows, "model errors", f"{share:.0f} % survive", survival_text(card))
    shown: set[str] = set()
    for trace in figure.data:
        trace.showlegend = bool(trace.name) and trace.name not in shown
        shown.add(trace.name)
    figure.update_yaxes(visible=False, range=[-0.5, 0.5], fixedrange=True)
    figure.update_xaxes(zeroline=False, showline=True, linecolor="#bbb", ticks="outside")
    figure.update_layout(
        title={"text": f"{escape(title, quote=False)}: score {card.score:.2f}", "x": 0.015},
        template="plotly_white",
        height=_ROW * rows + 110,
        margin={"l": 170, "r": 40, "t": 110, "b": 45},
        legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 0.95, "yref": "container"},
    )
    return figure.to_html(include_plotlyjs=True, config={"displayModeBar": False})


def _add_limit(figure: graph_objects.Figure, row: int, name: str, limit: Limit) -> None:
    scale, unit = for_people(name)
    reach = max(limit.bound or 0, 1.5 * (limit.value or limit.failed_at or 0))
    if name == "friction":
        figure.update_xaxes(range=[1, -0.05], row=row)
    else:
        figure.update_xaxes(range=[0, 1.05 * scale * reach], ticksuffix=f" {unit}", row=row)
    if limit.value:
        easiest = 1.0 if name == "friction" else 0.0
        figure.add_trace(_bar(easiest, scale * limit.value), row=row, col=1)
    marks = {
        "survived": ([v for v, ok in limit.trials if ok], "circle", _GOOD, 8),
        "failed": ([v for v, ok in limit.trials if not ok], "x-thin", _BAD, 8),
        "physical bound": ([limit.bound] if limit.bound else [], "line-ns", _BOUND, 22),
    }
    for label, (values, symbol, colour, size) in marks.items():
        if values:
            line = {"width": 2, "color": colour}
            points = graph_objects.Scatter(
                x=[scale * value for value in values],
                y=[0] * len(values),
                name=label,
                legendgroup=label,
                mode="markers",
                marker={"symbol": symbol, "color": colour, "size": size, "line": line},
                hovertemplate=f"%{{x:.3~g}} {unit}",
            )
            figure.add_trace(points, row=row, col=1)
    note = f"bound {bound_text(name, limit)}: {limit.bound_by}" if limit.bound else ""
    _label(figure, row, name, value_text(name, limit), note)


def _bar(start: float, end: float) -> graph_objects.Bar:
    return graph_objects.Bar(
        x=[end - start],
        y=[0],
        base=start,
        orientation="h",
        marker_color="#b9d8ec",
        hoverinfo="skip",
    )


def _label(figure: graph_objects.Figure, row: int, name: str, value: str, note: str) -> None:
    place = {"xref": "x domain", "yref": "y domain", "showarrow": False, "row": row, "col": 1}
    text = f"<b>{name}</b><br>{value}"
    figure.add_annotation(
        text=text, x=0, y=0.5, xanchor="left", xshift=-155, align="left", font_size=14, **place
    )
    if note:
        figure.add_annotation(
            text=note, x=1, y=1, xanchor="right", yanchor="bottom", font_color="#555", **place
        )
