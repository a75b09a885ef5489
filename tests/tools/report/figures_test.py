"""The report's figures, against what can be worked out by hand."""
import math
import re

import traces
from browser import SVG
from case import ReportCase, svg_texts

ROOF = {"flops": 100e9, "single_flops": 200e9, "bytes": 10e9}


class Figures(ReportCase):
    def utilisation(self, along):
        y = self.page.corner("#utilisation canvas")[1] + 20
        self.page.hover((self.at("worker 0", along)[0], y))
        return self.page.facts("#tooltip")

    def test_header_and_utilisation(self):
        self.show(traces.diamond())
        self.locate()
        figures = self.page.facts(".figures")
        self.assertEqual([figures[name] for name in ("Makespan", "Critical path", "Tasks")],
                         ["8 ms", "8 ms 3 tasks", "5"])
        self.assertEqual(figures["cpu busy"], "63%")
        self.assertEqual(self.page.texts(".badge, .warning, #splits, #links, #phases"), [])
        self.assertEqual(self.utilisation(2.5 / 8), {"cpu busy": "100%"})
        self.assertEqual(self.utilisation(6 / 8), {"cpu busy": "50%"})
        # The second worker waits 5 ms for dependencies.
        self.assertLessEqual({"63%", "31%"}, set(svg_texts(self.page.save("#idle"))))
        self.assertLessEqual({"8 ms", "5 ms"}, set(svg_texts(self.page.save("#bounds"))))

    def test_counters_and_an_accelerator_with_two_lanes(self):
        trace = traces.Trace(gpus=1)
        for id, lane in enumerate([trace.compute[0], trace.lane("compute 2", "compute", 1)], 1):
            trace.instant("submit", "k", 0, id=id, submitted=0, ended=400 * id, devices=[1])
            trace.slice("chunk", "k", lane, 0, 400 * id, id=id, range="[0, 1)")
        trace.task(3, "host", 0, 0, 1000)
        for time, value in ((0, 7), (500, 2)):
            trace.add("C", "counter", "ready tasks", {"pid": 1}, time, {"tasks": value})
            trace.add("C", "counter", "memory", {"pid": 3}, time, {"bytes": value * 2**30})
        self.show(trace)
        self.locate()
        self.assertEqual(self.utilisation(0.2), {
            "cpu busy": "50%", "gpu:0 busy": "100%", "ready tasks": "7", "gpu:0 memory": "7 GiB"})
        self.assertEqual(self.utilisation(0.9), {
            "cpu busy": "50%", "gpu:0 busy": "0%", "ready tasks": "2", "gpu:0 memory": "2 GiB"})

    def test_tables_split_and_roofline(self):
        self.show(traces.offload(roof=ROOF, platform="bench"))
        self.assertIn("Simulated", self.page.find(".badge").text)
        self.assertIn("time (ms), simulated", svg_texts(self.page.save("#lanes")))

        # The GPU does 40 Mflop in 4 ms, and each worker half of 24 Mflop.
        rows = {row["Device"]: row for row in self.page.table("#kernels") if row["Name"] == "axpy"}
        self.assertEqual([rows["gpu:0"][name] for name in ("Busy", "Rate", "Bandwidth", "Of roof")],
                         ["4 ms", "10 Gflop/s", "5 GB/s", "50%"])
        self.assertEqual([rows["cpu"][name] for name in ("Busy", "Rate", "Of roof")],
                         ["8 ms", "6 Gflop/s", ""])
        self.assertEqual(self.page.table("#links")[0]["Rate"], "2 GB/s")
        self.assertEqual(self.page.table("#phases")[0]["Elapsed"], "6 ms")
        self.assertLessEqual({"cpu 25%", "gpu:0 75%"}, set(svg_texts(self.page.save("#splits"))))

        self.assertIn("no roof", self.page.texts("#roofline figcaption")[0])
        svg = self.page.save("#roofline figure:last-child")
        self.assertIn("100 Gflop/s double", svg_texts(svg))
        self.assertEqual([f"{value:.2g}" for value in roofline_point(svg)], ["2", "10"])

    def test_reads_its_data_in_a_browser_without_from_base64(self):
        script = self.page.command("Page.addScriptToEvaluateOnNewDocument",
                                   {"source": "delete Uint8Array.fromBase64"})
        self.addCleanup(self.page.command, "Page.removeScriptToEvaluateOnNewDocument", script)
        self.show(traces.diamond())
        self.assertEqual(self.page.facts(".figures")["Makespan"], "8 ms")

    def test_its_policy_forbids_loading_anything(self):
        self.show(traces.diamond())
        self.page.driver.execute_async_script(
            "Object.assign(new Image(), {onerror: () => arguments[0](), src: 'trace.json'})")
        self.assertRegex(" ".join(self.page.problems()), "default-src 'none'")

    def test_fits_a_narrow_window_and_prints_as_vectors(self):
        self.show(traces.offload(roof=ROOF), width=360)
        self.assertEqual(self.page.run("return document.documentElement.scrollWidth"), 360)
        self.page.run("addEventListener('beforeprint', () => "
                      "window.printed = document.querySelectorAll('#lanes svg').length)")
        self.page.driver.print_page()
        self.assertEqual(self.page.run("return window.printed"), 1)


def roofline_point(svg):
    """Reads the only point off the axes' labels."""
    circle = next(path.get("d") for path in svg.iter(SVG + "path") if "a" in path.get("d"))
    left, middle = map(float, re.match(r"M(\S+) (\S+)a", circle).groups())

    def read(place, coordinate, anchor, offset):
        (a, low), *_, (b, high) = [
            (float(node.get(coordinate)) - offset, math.log10(float(node.text)))
            for node in svg.findall(SVG + "text")
            if node.get("text-anchor") == anchor and re.fullmatch(r"[\d.]+", node.text)]
        return 10 ** (low + (high - low) * (place - a) / (b - a))

    return read(left + 4.5, "x", "middle", 0), read(middle, "y", "end", 4.7)
