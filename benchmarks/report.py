"""Turn a run's results.json into the tables of docs/performance.md, and draw its chart on Vitrail's canvas.

python benchmarks/report.py results/results.json docs/images/performance.png
"""

import json
import math
import sys
from pathlib import Path

import vitrail

OURS = {"vitrail": "forward_plus", "vitrail_mobile": "mobile", "vitrail_gl": "gl_compatibility"}
PEER_COLORS = {
    "threepp": (0.95, 0.6, 0.1),
    "pygfx": (0.2, 0.65, 0.35),
    "pyrender": (0.85, 0.25, 0.25),
    "panda3d": (0.6, 0.4, 0.8),
    "open3d": (0.5, 0.5, 0.5),
    "pyvista": (0.1, 0.7, 0.75),
}
BLUE, INK, GRID = (0.1, 0.3, 0.85), (0.15, 0.15, 0.15), (0.88, 0.88, 0.88)
WIDTH, ROW, LEFT, TOP, DECADE = 900, 32, 150, 70, 190

Times = dict[str, dict[str, float]]  # milliseconds, by workload and renderer


def read(path: Path, measure: str = "median_ms") -> Times:
    """Runs that failed, or that drew another picture, do not count."""
    times: Times = {}
    for result in json.loads(path.read_text()):
        if result["status"] == "ok" and measure in result:
            times.setdefault(result["workload"], {})[result["peer"]] = result[measure]
    return times


def print_table(times: Times) -> None:
    columns = [name for name in (*OURS, *PEER_COLORS) if any(name in row for row in times.values())]
    print("| Workload | floor, ms |", " | ".join(OURS.get(name, name) for name in columns), "|")
    print("|---" + "|--:" * (len(columns) + 1) + "|")
    for workload, row in times.items():
        ratios = [row[name] / row["floor"] if name in row else None for name in columns]
        cells = [
            "-" if ratio is None else f"{ratio:,.{2 if ratio < 3 else 1 if ratio < 30 else 0}f}" for ratio in ratios
        ]
        print(f"| {workload} | {row['floor']:.3g} |", " | ".join(cells), "|")


def print_caller_table(times: Times) -> None:
    """OpenGL's software driver shades vertices on the calling thread, so only the Vulkan methods tell Python's cost."""
    columns = [name for name in ("vitrail", "vitrail_mobile") if any(name in row for row in times.values())]
    print("\n| Calling thread, CPU ms |", " | ".join(OURS[name] for name in columns), "|")
    print("|---" + "|--:" * len(columns) + "|")
    for workload, row in times.items():
        print(f"| {workload} |", " | ".join(f"{row[name]:.2f}" if name in row else "-" for name in columns), "|")


def draw_chart(p: vitrail.Painter, times: Times) -> None:
    def x_of(ratio: float) -> float:
        return LEFT + DECADE * math.log10(2 * ratio)

    bottom, x = TOP + ROW * len(times), LEFT
    p.draw_text("Time as a multiple of the floor's (less is better)", (LEFT, 10), INK, size=16)
    for name, color in {"Vitrail": BLUE, **PEER_COLORS}.items():
        p.draw_circle((x + 5, 48), 5, color)
        p.draw_text(name, (x + 15, 48), INK, size=13, pivot=(0, 0.5))
        x += 100
    for ratio in 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000:
        p.draw_rect((round(x_of(ratio)), TOP, 1, bottom - TOP), INK if ratio == 1 else GRID)
        p.draw_text(f"{ratio:,}", (x_of(ratio), bottom + 6), INK, size=13, pivot=(0.5, 0))
    for index, (workload, row) in enumerate(times.items()):
        y = TOP + ROW * (index + 0.5)
        p.draw_text(workload, (LEFT - 20, y), INK, size=14, pivot=(1, 0.5))
        p.draw_rect((LEFT, y, WIDTH - LEFT - 20, 1), GRID)
        for name, color in {**PEER_COLORS, "vitrail": BLUE}.items():
            if name in row:
                p.draw_circle((x_of(row[name] / row["floor"]), y), 7 if color is BLUE else 5, color)


def main() -> None:
    times = read(Path(sys.argv[1]))
    print_table(times)
    print_caller_table(read(Path(sys.argv[1]), "caller_ms"))
    with vitrail.Main.setup(["--headless", "--resolution", f"{WIDTH}x{TOP + ROW * len(times) + 32}"]) as app:
        with vitrail.Painter(app.rendering_server).begin(clear=(1, 1, 1)) as painter:
            draw_chart(painter, times)
        app.iteration()
        app.capture().save(sys.argv[2])


if __name__ == "__main__":
    main()
