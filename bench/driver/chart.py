"""Draws speed ratios as an SVG bar chart."""

import math
from collections.abc import Sequence
from html import escape

from report import Bar

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 720, 130, 60, 72, 34
BAR, GAP = 16, 14
COLOURS = ("#1f6fb2", "#e08a1e")


def text(x: float, y: float, words: str, extra: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {extra}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


def as_svg(title: str, bars: Sequence[Bar]) -> str:
    jobs = list(dict.fromkeys(bar.job for bar in bars))
    series = list(dict.fromkeys(bar.series for bar in bars))
    group = BAR * len(series) + GAP
    height = TOP + group * len(jobs) + BOTTOM
    most = math.ceil(max(bar.ratio for bar in bars))
    unit = (WIDTH - LEFT - RIGHT) / most

    shapes = [box(0, 0, WIDTH, height, "#fff"), text(16, 26, title, 'font-size="16" font-weight="bold"')]
    for index, name in enumerate(series):
        x = LEFT + 110 * index
        shapes += [box(x, 41, 12, 12, COLOURS[index]), text(x + 18, 52, name)]
    for tick in sorted({1, *range(0, most + 1, math.ceil(most / 10))}):
        x = LEFT + tick * unit
        shapes.append(box(x, TOP - 8, 1, height - TOP - BOTTOM + 8, "#555" if tick == 1 else "#ddd"))
        shapes.append(text(x, height - 16, f"{tick}×", 'text-anchor="middle"'))
    for index, job in enumerate(jobs):
        shapes.append(text(LEFT - 10, TOP + index * group + (group - GAP) / 2 + 4, job, 'text-anchor="end"'))
    for bar in bars:
        row = series.index(bar.series)
        y = TOP + jobs.index(bar.job) * group + row * BAR
        shapes.append(box(LEFT, y, bar.ratio * unit, BAR - 2, COLOURS[row]))
        shapes.append(text(LEFT + bar.ratio * unit + 5, y + BAR - 4, f"{bar.ratio:.1f}×"))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
        f' role="img" font-family="sans-serif" font-size="13" fill="#222">\n<title>{escape(title)}</title>\n'
        + "\n".join(shapes)
        + "\n</svg>\n"
    )
