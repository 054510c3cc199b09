"""Parts of an HTML page that needs no other file. All text passes through `escape`."""

import io
from html import escape

import matplotlib
from matplotlib.figure import Figure

PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
{title}
<style>{style}</style>
</head>
<body>
{body}
</body>
</html>
"""

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c; background: white;
       max-width: 60rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #ddd; }
pre { background: #f4f4f4; padding: .6rem; white-space: pre-wrap; overflow-wrap: anywhere; }
svg { width: 100%; height: auto; }
.table { overflow-x: auto; }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: .2rem .55rem; text-align: right; border-bottom: 1px solid #e4e4e4; }
td { white-space: nowrap; }
.verdict { font-weight: 600; }
.warning { background: #fff3d6; border-left: 4px solid #e8a33d; padding: .5rem .8rem; }
"""


def tag(name: str, text: str, kind: str = "") -> str:
    attribute = f' class="{kind}"' if kind else ""
    return f"<{name}{attribute}>{escape(text)}</{name}>"


def table(headings: list[str], rows: list[list[str]]) -> str:
    lines = ["".join(tag("th", heading) for heading in headings)]
    lines += ["".join(tag("td", cell) for cell in row) for row in rows]
    body = "\n".join(f"<tr>{line}</tr>" for line in lines)
    return f'<div class="table"><table>\n{body}\n</table></div>'


def picture(figure: Figure) -> str:
    text = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    return text.getvalue()[text.getvalue().index("<svg") :]


def scaled(value: float | None, units: dict[str, float]) -> str:
    """In the largest unit that leaves at least 1, or else in the last."""
    if not value:
        return "-" if value is None else "0"
    name = next((name for name, unit in units.items() if value >= 0.9995 * unit), [*units][-1])
    number = value / units[name]
    return f"{number:.3g} {name}" if number < 999 else f"{number:.0f} {name}"


def duration(seconds: float | None) -> str:
    return scaled(seconds, {"s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9})


def volume(count: float) -> str:
    return scaled(count, {"GB": 1e9, "MB": 1e6, "kB": 1e3, "B": 1})


def energy(joules: float | None) -> str:
    return scaled(joules, {"kJ": 1e3, "J": 1, "mJ": 1e-3})


def rate(amount: float | None, unit: str) -> str:
    """Of flops or bytes."""
    symbol = "flop/s" if unit == "flops" else "B/s"
    return scaled(amount, {f"{prefix}{symbol}": 1e15 / 1e3**k for k, prefix in enumerate("PTGM")})


def page(title: str, body: list[str]) -> str:
    lines = [tag("h1", title), *body]
    return PAGE.format(title=tag("title", title), style=STYLE, body="\n".join(lines))
