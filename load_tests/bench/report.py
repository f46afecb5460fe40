"""Rows as a Markdown table and as a chart."""

from pathlib import Path

from load_tests.bench.harness import OURS, Row

HEADING = (
    "| Path | Unit | urnstream | Peers | Ratio | Target |\n| --- | --- | --- | --- | --- | --- |"
)


def table_line(row: Row) -> str:
    peers = [f"{name} {_figure(row, name)}" for name in row.samples if name != OURS]
    ratio = "" if row.ratio is None else f"{row.ratio:.2f}x"
    target = ""
    if row.target is not None:
        bound = "" if peers else "≤ " if row.lower_is_better else "≥ "
        target = f"{bound}{row.target:.4g}{'x' * bool(peers)}".replace("0.3333", "0.33")
        target += "" if row.met else ", **missed**"
    others = "; ".join([*peers, row.note] if row.note else peers)
    return f"| {row.path} | {row.unit} | {_figure(row, OURS)} | {others} | {ratio} | {target} |"


def _figure(row: Row, name: str) -> str:
    """The median, and half the range as a share of it."""
    samples, median = row.samples[name], row.medians[name]
    figure = f"{median:,.0f}" if median >= 1000 else f"{median:.{4 if median >= 100 else 3}g}"
    if len(samples) == 1 or not median:
        return figure
    return f"{figure} ±{(max(samples) - min(samples)) / 2 / median:.0%}"


def draw_chart(rows: list[Row], path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    raced = [row for row in rows if row.ratio and row.target and row.target >= 1][::-1]
    figure = Figure(figsize=(9, 1 + 0.24 * len(raced)), layout="constrained")
    axes = figure.subplots()
    names, ratios = [row.path.replace("`", "") for row in raced], [row.ratio for row in raced]
    colours = ["#2f7d6d" if row.met else "#d9822b" for row in raced]
    axes.barh(names, [ratio - 1 for ratio in ratios], left=1, height=0.65, color=colours)
    figures = axes.secondary_yaxis("right")
    figures.set_yticks(range(len(raced)), [f"{ratio:.2f}x" for ratio in ratios], fontsize=8)
    axes.plot([row.target for row in raced], names, "|", color="black", markersize=11)
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set(xscale="log", ylim=(-1, len(raced)), xlim=(min(ratios) / 1.5, max(ratios) * 1.5))
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.xaxis.set_minor_formatter("")
    axes.set_xlabel("Speed against the fastest peer. Ticks are targets; orange misses its own.")
    axes.tick_params(labelsize=8)
    axes.spines["top"].set_visible(False)
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
