"""Names that look like something else, and traces with next to nothing in them."""
from selenium.webdriver.common.keys import Keys

import traces
from case import ReportCase, svg_texts

NAMES = ['</script><img src=x>', '<!--<script>', '=1+2,"a" \'b\' &amp;', 'größe 粒子 😀 ]]>',
         '(.*[\\ $& ${x}']


class Names(ReportCase):
    def test_stay_text(self):
        trace = traces.offload(*NAMES[:3], program=NAMES[0], platform=NAMES[1])
        for i, name in enumerate([*NAMES[1:], "bell\a\0"]):
            trace.task(10 + i, name, 0, 6000 + 2000 * i, 8000 + 2000 * i, status="failed",
                       error=NAMES[0])
        self.show(trace)
        self.locate()
        self.assertEqual(self.page.texts("h1"), [NAMES[0]])
        self.assertIn(NAMES[0], self.page.driver.title)
        self.assertLessEqual(set(NAMES), {row["Name"] for row in self.page.table("#kernels")})
        self.assertEqual(self.page.table("#phases")[0]["Name"], NAMES[2])
        self.assertEqual(self.hovered("copy", 0.05), f"copy: {NAMES[1]}")
        self.assertLessEqual({*NAMES, "bell\ufffd\ufffd"}, set(svg_texts(self.page.save("#lanes"))))
        self.assertIn(NAMES[0], svg_texts(self.page.save("#splits")))

        self.page.type("/" + NAMES[4] + Keys.ENTER)
        self.assertEqual(self.page.texts(".details h3"), [f"{NAMES[4]} #13"])
        self.assertEqual(self.page.facts(".details")["error"], NAMES[0])
        self.assertEqual(self.page.run("return document.images.length"), 0)

    def test_those_that_differ_in_numbers_share_a_colour(self):
        trace = traces.Trace()
        for i in range(600):
            trace.task(1 + i, f"tile {i // 20},{i % 20}", 0, i, i + 1)
        self.show(trace)
        self.assertIn("tile #,#", svg_texts(self.page.save("#lanes")))
        self.assertIn("500 of 600", self.page.find("#kernels .note").text)


class Degenerate(ReportCase):
    def check(self, tasks):
        self.assertEqual(self.page.facts(".figures")["Tasks"], str(tasks))
        markup = self.page.run("return document.querySelector('main').innerHTML")
        self.assertNotRegex(markup, "NaN|Infinity|undefined|null")

    def test_no_tasks(self):
        self.show(traces.Trace(gpus=1))
        self.check(tasks=0)
        self.assertIn("Nothing ran", self.page.find("#timeline").text)

    def test_one_task_hours_into_the_run(self):
        trace = traces.Trace()
        trace.task(1, "only", 0, 2e10 + 0.001, 2e10 + 5, submitted=2e10)
        self.show(trace)
        self.check(tasks=1)
        self.locate()
        self.assertEqual(self.hovered("worker 0", 0.5), "only #1")
        self.assertEqual(self.page.facts("#tooltip")["started"], "20,000.000000001 s")

    def test_no_time(self):
        trace = traces.Trace(gpus=1)
        trace.task(1, "a", 0, 0, 0)
        trace.launch(2, "b", 0, 0, (0.5, 0.5), flops=1, bytes=1, after=[1])
        self.show(trace)
        self.page.type("+c/b" + Keys.ENTER)
        self.assertEqual(self.listed("predecessors"), ["a #1"])
        self.check(tasks=2)

    def test_cut_off(self):
        text = traces.diamond().text()
        self.page.open(self.page.make_report(text[:text.index("aside")]))
        self.check(tasks=4)
        self.assertIn("cut off", self.page.find(".warning").text)
