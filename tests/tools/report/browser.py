"""A report in headless Chromium."""
import json
import os
import pathlib
import shutil
import subprocess
import tempfile
from xml.etree import ElementTree

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

SVG = "{http://www.w3.org/2000/svg}"


class Browser:
    def __init__(self):
        self._temporary = tempfile.TemporaryDirectory()
        self.folder = pathlib.Path(self._temporary.name)
        options = webdriver.ChromeOptions()
        # Root cannot have the sandbox, a container has little shared memory, and no host is needed.
        for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--disable-gpu",
                     "--hide-scrollbars", "--host-resolver-rules=MAP * ~NOTFOUND"):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")),
                                       options=options)
        self.command = self.driver.execute_cdp_cmd
        self.run = self.driver.execute_script
        self.command("Browser.setDownloadBehavior",
                     {"behavior": "allow", "downloadPath": str(self.folder)})

    def close(self):
        self.driver.quit()
        self._temporary.cleanup()

    def make_report(self, trace_text):
        trace, report = self.folder / "trace.json", self.folder / "report.html"
        trace.write_text(trace_text, encoding="utf-8")
        subprocess.run([os.environ["HETRA_TEST_COMMAND"], "trace", "report", trace,
                        "--output", report], check=True, stdout=subprocess.DEVNULL)
        return report

    def open(self, report, width=1200, height=1400, ratio=1):
        """Returns the milliseconds until it was drawn."""
        self.command("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": ratio, "mobile": False})
        self.driver.get(report.as_uri())
        return self.driver.execute_async_script("""
            const [done] = arguments;
            new PerformanceObserver(marks => done(marks.getEntries()[0].startTime))
                .observe({type: 'mark', buffered: true});""")

    def wait(self, condition):
        return WebDriverWait(self.driver, 60, poll_frequency=0.02).until(lambda _: condition())

    def settle(self):
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def problems(self):
        """What the console got, and what was requested but the report, since the last call."""
        events = [json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance")]
        urls = [event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"
                and event["params"]["documentURL"].startswith("file:")]
        return ([entry["message"] for entry in self.driver.get_log("browser")]
                + [url for url in urls if url != self.driver.current_url])

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        """Of those that are displayed."""
        return self.run("return [...document.querySelectorAll(arguments[0])]"
                        ".filter(node => node.checkVisibility()).map(node => node.textContent)",
                        selector)

    def facts(self, selector):
        return dict(zip(self.texts(f"{selector} dt"), self.texts(f"{selector} dd")))

    def table(self, selector):
        names, cells = self.texts(f"{selector} th"), self.texts(f"{selector} td")
        return [dict(zip(names, cells[i:])) for i in range(0, len(cells), len(names))]

    def save(self, selector):
        """Presses a figure's button, and parses the file that arrives."""
        self.find(f"{selector} figcaption button").click()
        file = self.wait(lambda: next(
            (file for file in self.folder.glob("*.svg") if file.stat().st_size > 0), None))
        svg = ElementTree.parse(file).getroot()
        file.unlink()
        return svg

    def corner(self, selector):
        """In the window."""
        return self.run("const {x, y} = document.querySelector(arguments[0])"
                        ".getBoundingClientRect(); return [x, y]", selector)

    def mouse(self, kind, point, **details):
        self.command("Input.dispatchMouseEvent",
                     {"type": kind, "x": point[0], "y": point[1], **details})

    def hover(self, point):
        self.mouse("mouseMoved", point)
        self.settle()

    def drag(self, start, end):
        self.mouse("mouseMoved", start)
        self.mouse("mousePressed", start, button="left", clickCount=1)
        self.mouse("mouseMoved", end, button="left")
        self.mouse("mouseReleased", end, button="left", clickCount=1)
        self.settle()

    def click(self, point):
        self.drag(point, point)

    def wheel(self, point, down, right=0):
        self.mouse("mouseWheel", point, deltaX=right, deltaY=down)
        self.settle()

    def pinch(self, middle, first_gap, last_gap):
        for kind, gap in (("touchStart", first_gap), ("touchMove", last_gap), ("touchEnd", None)):
            fingers = [{"id": i, "x": middle[0] + side * gap / 2, "y": middle[1]}
                       for i, side in enumerate((-1, 1) if gap else ())]
            self.command("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
        self.settle()

    def type(self, keys):
        webdriver.ActionChains(self.driver).send_keys(keys).perform()
        self.settle()
