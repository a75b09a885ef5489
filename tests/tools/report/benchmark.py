"""benchmark.py [REPORT]: times a report in headless Chromium.

Without one, $HETRA_TEST_COMMAND makes that of a million tasks with a name each, on 64 workers.
"""
import pathlib
import random
import statistics
import sys

from browser import Browser
from traces import Trace

# From an event until the end of the frame that it causes, in milliseconds.
TIME_EVENT = """
    const [selector, script, done] = arguments;
    const target = document.querySelector(selector);
    const {x, y, width, height} = target.getBoundingClientRect();
    const act = new Function('target', 'place', script);
    requestAnimationFrame(() => {
      const start = performance.now();
      act(target, {clientX: x + width * (0.3 + 0.4 * Math.random()), clientY: y + height / 3,
                   bubbles: true, pointerId: 1});
      const acted = performance.now() - start;
      requestAnimationFrame(frame => setTimeout(() => done(acted + performance.now() - frame)));
    });"""
ACTIONS = {
    "zoom, whole run": ("#lanes canvas",
                        "target.dispatchEvent(new WheelEvent('wheel', {...place, deltaY: -1}))"),
    "hover": ("#lanes canvas", "target.dispatchEvent(new PointerEvent('pointermove', place))"),
    "click": ("#lanes canvas", "for (const type of ['pointerdown', 'pointerup']) "
              "target.dispatchEvent(new PointerEvent(type, place))"),
    "zoom in, to 1/32768": ("#zoom-in", "target.click()"),
    "search": ("#search", "target.value = '77'; target.dispatchEvent(new Event('input'))"),
}


def stencil(tasks=1_000_000, workers=64, cells=1024):
    """Each task follows its three neighbours in the step before."""
    trace = Trace(workers)
    generator = random.Random(1)
    free, ends = [0] * workers, []
    for i in range(tasks):
        step, cell = divmod(i, cells)
        after = [i - cell - cells + (cell + side) % cells for side in (-1, 0, 1) if step > 0]
        ready = max((ends[task] for task in after), default=0)
        start = round(max(ready, free[i % workers]) + generator.uniform(0.1, 2), 3)
        free[i % workers] = round(start + generator.uniform(5, 30), 3)
        ends.append(free[i % workers])
        trace.task(i + 1, f"{('flux', 'update', 'limit')[step % 3]} {step},{cell}", i % workers,
                   start, ends[i], submitted=round(i / 10, 3) if step else 0, ready=ready,
                   after=[task + 1 for task in after])
    return trace


def report_times(name, times):
    print(f"{name:20} median {statistics.median(times):5.0f} ms, longest {max(times):5.0f} ms")


def main():
    page = Browser()
    try:
        given = [pathlib.Path(name).resolve() for name in sys.argv[1:]]
        report = given[0] if given else page.make_report(stencil().text())
        print(f"{report.stat().st_size / 1e6:.1f} MB")
        opens = []
        for _ in range(5):
            page.driver.get("about:blank")
            opens.append(page.open(report, width=1400))
        report_times("first full draw", opens)
        page.driver.execute_async_script("requestIdleCallback(arguments[0])")
        for name, action in ACTIONS.items():
            report_times(name, [page.driver.execute_async_script(TIME_EVENT, *action)
                                for _ in range(15)])
    finally:
        page.close()


if __name__ == "__main__":
    main()
