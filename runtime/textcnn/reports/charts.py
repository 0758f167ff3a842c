"""Small line charts, as inline SVG."""

from collections.abc import Mapping, Sequence

from textcnn.reports.markup import Markup, tag

Points = Sequence[tuple[float, float]]
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 315, 250, 50, 14, 22, 40
_COLOURS = ("#2f74d0", "#e8721c")


def line_chart(
    lines: Mapping[str, Points],
    x_title: str,
    y_title: str,
    x_range: tuple[float, float],
    y_range: tuple[float, float],
    diagonal: bool = False,
) -> Markup:
    def place(x: float, y: float) -> tuple[float, float]:
        across, up = (
            (value - low) / (high - low or 1) for value, (low, high) in ((x, x_range), (y, y_range))
        )
        return round(_LEFT + across * (_WIDTH - _LEFT - _RIGHT), 1), round(
            _HEIGHT - _BOTTOM - up * (_HEIGHT - _TOP - _BOTTOM), 1
        )

    def path(points: Points, **style: object) -> Markup:
        return tag(
            "polyline",
            points=" ".join("{},{}".format(*place(*point)) for point in points),
            fill="none",
            **style,
        )

    shapes = [
        tag("text", x_title, x=(_WIDTH + _LEFT) / 2, y=_HEIGHT - 6, text_anchor="middle"),
        tag(
            "text",
            y_title,
            transform=f"translate(11,{_HEIGHT / 2 - 10}) rotate(-90)",
            text_anchor="middle",
        ),
    ]
    for step in range(5):
        x, y = (low + (high - low) * step / 4 for low, high in (x_range, y_range))
        shapes += [
            path([(x_range[0], y), (x_range[1], y)], stroke="#e6e9ef"),
            tag("text", f"{y:.2f}", x=_LEFT - 6, y=place(x, y)[1] + 4, text_anchor="end"),
            tag("text", f"{x:g}", x=place(x, y)[0], y=_HEIGHT - _BOTTOM + 16, text_anchor="middle"),
        ]
    if diagonal:
        shapes.append(path([(0, 0), (1, 1)], stroke="#99a1b3", stroke_dasharray="4 3"))
    for at, (name, points) in enumerate(lines.items()):
        shapes.append(path(points, stroke=_COLOURS[at], stroke_width=2))
        dots = [place(*point) for point in points] if len(points) <= 40 else []
        shapes += [tag("circle", cx=x, cy=y, r=2.5, fill=_COLOURS[at]) for x, y in dots]
        shapes.append(tag("text", name, x=_LEFT + 90 * at, y=11, style=f"fill:{_COLOURS[at]}"))
    return tag(
        "svg",
        *shapes,
        width=_WIDTH,
        height=_HEIGHT,
        role="img",
        aria_label=f"{y_title} against {x_title}",
    )
