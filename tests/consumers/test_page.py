"""The HTML page, in headless Chromium."""
import os
import shutil

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.ui import Select, WebDriverWait

from support import Case, run, unpacked

STACKS = "main;parse;lex 50\nmain;parse 20\nmain;emit;lex 25\nmain 5\n"


class Page(Case):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        # Chromium has no sandbox for root.
        for argument in ["--headless", "--window-size=1400,900", "--disable-dev-shm-usage",
                         "--disable-background-networking"] + ["--no-sandbox"] * (not os.getuid()):
            options.add_argument(argument)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        cls.browser = webdriver.Chrome(options=options,
                                       service=Service(shutil.which("chromedriver")))
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        self.assertEqual(self.browser.get_log("browser"), [])
        self.assertEqual(self.browser.execute_script(
            "return performance.getEntriesByType('resource')"), [])

    def open(self, *arguments, stacks=STACKS):
        run("-o", self.dir / "page.html", *arguments or ["-"], stdin=stacks)
        self.browser.get((self.dir / "page.html").as_uri())
        self.until(lambda: self.all("body[data-ready]"))

    def until(self, condition):
        WebDriverWait(self.browser, 20, 0.02).until(lambda _: condition())

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.all(selector)[0]

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def selects(self, name):
        self.until(lambda: self.texts("#selected-name") == [name])

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def test_callers_callees_and_history(self):
        self.open()
        self.selects("lex")
        self.assertEqual(self.texts("#callers a"), ["parse", "emit"])
        self.one("#callers a").click()
        self.selects("parse")
        self.assertIn("70.00% (70)", self.one("#selected-figures").text)
        self.one("#callers a").click()
        self.selects("main")
        self.browser.back()
        self.selects("parse")
        self.one("#callees a").click()
        self.selects("lex")

    def test_sorting_and_searching_by_keyboard(self):
        self.open()
        self.one("#sort-total").send_keys(Keys.ENTER)
        self.assertEqual(self.texts("#table-body .name"), ["main", "lex", "parse", "emit"])
        self.press("/", "E", Keys.ENTER)
        self.assertEqual(self.texts("#table-body .name"), ["lex", "parse", "emit"])
        self.press(Keys.DOWN)
        self.selects("parse")
        before = self.one("body").value_of_css_property("background-color")
        self.press("t")
        self.assertNotEqual(self.one("body").value_of_css_property("background-color"), before)

    def test_the_flame_graph_zooms_searches_and_inverts(self):
        self.open()
        self.press("2")
        flame = self.one("#whole-flame")

        def click_frame(depth):
            ActionChains(self.browser).move_to_element_with_offset(
                flame, 20 - flame.size["width"] // 2,
                22 * depth + 10 - flame.size["height"] // 2).click().perform()
            return flame.get_attribute("data-zoomed")

        self.assertIn(click_frame(2), ("parse", "emit"))
        self.one("#reset").click()
        self.assertEqual(flame.get_attribute("data-zoomed"), "all")
        self.one("#invert").click()
        self.assertEqual(click_frame(1), "lex")
        self.press("/", "emit")
        self.assertIn("in 25.00% of the samples", self.one("#status").text)

    def test_names_stay_text(self):
        names = ["</script><img src=x onerror=alert(1)>", "<!--", "\"'&lt", "__proto__"]
        self.open(stacks="".join(f"main;{name} {9 - i}\n" for i, name in enumerate(names)))
        self.assertEqual(self.texts("#table-body .name"), [*names, "main"])
        self.assertEqual(self.all("img"), [])

    def test_a_session_has_classes_and_no_flame_graph(self):
        self.open(unpacked("threads"))
        self.assertFalse(self.one("#tab-flame").is_displayed())
        before = self.one("#title").text
        Select(self.one("#class")).select_by_index(1)
        self.assertNotEqual(self.one("#title").text, before)

    def test_a_baseline_shows_growth_and_shrinkage(self):
        self.open("--baseline", self.write("old", "a 600\nb 400\n"), "-", stacks="a 400\nb 600\n")
        self.assertEqual(self.texts("#table-body .grew, #table-body .shrank"),
                         ["−20.00*", "+20.00*"])
