"""The timeline, under a pointer and the keyboard."""
from selenium.webdriver.common.keys import Keys

import traces
from browser import SVG
from case import ReportCase, svg_texts


class Diamond(ReportCase):
    def setUp(self):
        super().setUp()
        self.show(traces.diamond())
        self.locate()

    def shown(self):
        """The start and the length of the view, in milliseconds."""
        length, unit, _, start, start_unit = self.page.find("#range").text.split()
        size = {"ns": 1e-6, "µs": 1e-3, "ms": 1}
        return round(float(start) * size[start_unit], 1), round(float(length) * size[unit], 1)

    def test_hover(self):
        self.assertEqual(self.hovered("worker 1", 1.5 / 8), "right #3")
        self.assertEqual(self.page.facts("#tooltip"), {
            "duration": "1 ms", "ran on": "cpu, worker 1", "submitted": "0 ns", "ready": "1 ms",
            "started": "1 ms"})
        self.assertEqual(self.hovered("critical path", 1.5 / 8), "left #2")
        self.assertEqual(self.hovered("thread 0", 0.5), "wait")
        self.assertEqual(self.hovered("worker 1", 0.9), "")

    def test_click_and_follow_through_a_join(self):
        self.page.click(self.at("worker 0", 0.75))
        self.assertEqual(self.listed("predecessors"), ["left #2", "right #3"])
        self.assertEqual(self.listed("successors"), [])
        self.assertEqual(self.listed("critical"), ["load #1", "left #2", "sum #5"])
        curves = [path for path in self.page.save("#lanes").iter(SVG + "path")
                  if "C" in path.get("d")]
        self.assertEqual(len(curves), 2)

        self.page.find("[data-list=predecessors] li:last-child button").click()
        self.assertEqual(self.page.texts(".details h3"), ["right #3"])
        self.assertEqual(self.listed("predecessors"), ["load #1"])
        self.assertEqual(self.listed("successors"), ["sum #5"])
        self.page.click(self.at("worker 1", 0.9))
        self.assertEqual(self.page.texts("#inspector"), [])

    def test_wheel_zooms_about_the_pointer_and_dragging_pans(self):
        self.page.wheel(self.at("worker 0", 0.25), down=-400)
        self.assertEqual(self.shown(), (1.5, 2))
        self.assertEqual(self.hovered("worker 1", 0.5), "aside #6")
        self.page.drag(self.at("worker 0", 0.75), self.at("worker 0", 0.25))
        self.assertEqual(self.shown(), (2.5, 2))
        self.assertEqual(self.page.texts("#inspector"), [])
        self.assertEqual(self.hovered("worker 0", 0.9), "sum #5")
        self.page.wheel(self.at("worker 0", 0.5), down=0, right=9000)
        self.assertEqual(self.shown(), (6, 2))

    def test_pinch_buttons_keys_and_overview(self):
        self.page.pinch(self.at("worker 0", 0.5), 100, 400)
        self.assertEqual(self.shown(), (3, 2))
        self.page.find("#zoom-out").click()
        self.assertEqual(self.shown(), (2, 4))
        self.page.type("+" + Keys.ARROW_RIGHT)
        self.assertEqual(self.shown(), (3.4, 2))
        self.page.type("0")
        y = self.page.corner("#overview")[1] + 10
        self.page.drag(*((self.at("worker 0", along)[0], y) for along in (0.25, 0.375)))
        self.assertEqual(self.shown(), (2, 1))

    def test_search_and_critical_path_by_keyboard(self):
        self.page.type("/L")
        self.assertEqual(self.listed("found"), ["load #1", "left #2"])
        self.page.type(Keys.ENTER + Keys.ENTER)
        self.assertEqual(self.page.texts(".details h3"), ["left #2"])
        self.page.type(Keys.ESCAPE + "#6")
        self.assertEqual(self.listed("found"), ["aside #6"])
        self.page.type(Keys.ESCAPE + Keys.TAB + "c")
        self.assertEqual(self.listed("critical"), ["load #1", "left #2", "sum #5"])
        self.assertEqual(self.page.find("#critical").get_attribute("aria-pressed"), "true")


class Marks(ReportCase):
    def test_what_an_accelerator_does(self):
        self.show(traces.offload())
        self.locate()
        self.assertEqual(self.hovered("copy", 0.1), "copy: x")
        self.assertEqual(self.page.facts("#tooltip"), {
            "link": "cpu → gpu:0", "size": "3.81 MiB", "rate": "2 GB/s", "duration": "2 ms",
            "at": "0 ns"})
        self.assertEqual(self.hovered("compiler", 0.1), "compilation: axpy")
        self.assertEqual(self.hovered("evictions", 5 / 6), "eviction: x")
        self.assertEqual(self.hovered("phases", 0.5), "phase: solve")
        self.assertEqual(self.hovered("compute", 0.9), "axpy #3")
        self.assertEqual(self.page.facts("#tooltip")["range"], "[0, 64)")

    def test_parents_and_failures(self):
        trace = traces.Trace()
        trace.task(1, "outer", 0, 0, 100)
        trace.task(2, "inner", 1, 50, 200, parent=1, submitted=40, status="failed", error="no room")
        trace.instant("submit", "late", 0, id=3, submitted=0, ready=200, ended=200, after=[1],
                      status="skipped")
        self.show(trace)
        self.locate()
        self.assertEqual(self.page.texts(".warning"), ["1 task failed. inner #2: no room"])
        self.page.click(self.at("worker 1", 0.5))
        self.assertEqual(self.page.facts(".details")["error"], "no room")
        self.page.find("[data-list=parent] button").click()
        self.assertEqual(self.listed("children"), ["inner #2"])
        self.page.find("[data-list=successors] button").click()
        self.assertEqual(self.page.facts(".details")["status"], "skipped")
        self.assertIn("failed", svg_texts(self.page.save("#lanes")))
        self.page.type("/failed")
        self.assertEqual(self.listed("found"), ["inner #2"])

    def test_long_lists_grow_on_request(self):
        trace = traces.Trace()
        for i in range(120):
            trace.task(1 + i, "link", 0, i, i + 1, after=[i] if i else [])
        self.show(trace)
        self.page.type("/#100" + Keys.ENTER)
        for _ in range(2):
            self.page.find("[data-list=critical] button").click()
        self.assertEqual(self.listed("critical"), [f"link #{1 + i}" for i in range(120)])

    def test_short_tasks_fill_their_share_of_every_column(self):
        # Sampling would alias, since the period is close to a tenth of a pixel.
        trace = traces.Trace(workers=1)
        for i in range(10_000):
            trace.task(1 + i, f"step {i}", 0, 4 * i, 4 * i + 1)
        self.show(trace, ratio=2)
        self.locate()
        shares = self.page.run("""
            const [left, width, middle] = arguments;
            const context = document.querySelector('#lanes canvas').getContext('2d');
            const {data} = context.getImageData(2 * left, 2 * middle - 27, 2 * width, 54);
            const [wash, blue] = [0xf3, 0x44];
            const shares = new Array(2 * width).fill(0);
            for (let i = 0; i < data.length / 4; i++) {
              if (data[4 * i + 3]) shares[i % (2 * width)] += (wash - data[4 * i]) / (wash - blue);
            }
            return shares.map(rows => rows / 52);""", self.left, self.width, self.rows["worker 0"])
        self.assertAlmostEqual(sum(shares) / len(shares), 0.25, delta=0.005)
        self.assertLess(max(abs(share - 0.25) for share in shares), 0.03)

        self.page.type("/step 7777" + Keys.ENTER)
        self.assertEqual(self.hovered("worker 0", 0.5), "step 7777 #7778")
