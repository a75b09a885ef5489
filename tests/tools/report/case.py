"""What the tests share: one browser, which must have nothing to complain of after any of them."""
import atexit
import functools
import unittest

from browser import SVG, Browser


@functools.cache
def shared_browser():
    browser = Browser()
    atexit.register(browser.close)
    return browser


def svg_texts(svg):
    return [node.text for node in svg.iter(SVG + "text")]


class ReportCase(unittest.TestCase):
    def setUp(self):
        self.page = shared_browser()

    def tearDown(self):
        self.assertEqual(self.page.problems(), [])

    def show(self, trace, **window):
        self.page.open(self.page.make_report(trace.text()), **window)

    def locate(self):
        """Notes where the timeline has its axis and its rows, as its saved picture shows them."""
        svg = self.page.save("#lanes")
        area = svg.find(f"{SVG}clipPath/{SVG}rect")
        self.left, self.width = float(area.get("x")), float(area.get("width"))
        self.rows = {node.text: float(node.get("y")) - 4 for node in svg.findall(SVG + "text")
                     if node.get("text-anchor") == "end"}

    def at(self, row, along):
        """The point in the window that is this share of the way along a row."""
        x, y = self.page.corner("#lanes canvas")
        return x + self.left + along * self.width, y + self.rows[row]

    def hovered(self, row, along):
        self.page.hover(self.at(row, along))
        return "".join(self.page.texts("#tooltip h3"))

    def listed(self, name):
        return self.page.texts(f"[data-list={name}] .name")
