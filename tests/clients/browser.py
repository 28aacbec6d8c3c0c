"""Debian's Chromium, without a window and without any traffic of its own."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ports import reserve_port
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.wait import WebDriverWait

os.environ |= {"SE_AVOID_STATS": "true", "SE_OFFLINE": "true"}

_FLAGS = [
    "--headless",
    "--no-sandbox",  # CI runs as root
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--window-size=1440,960",
]


class Browser(webdriver.Chrome):
    def until(self, condition):
        # A command can fail while one page gives way to the next.
        return WebDriverWait(self, 120, 0.05, [WebDriverException]).until(lambda _: condition())

    def one(self, selector: str) -> WebElement:
        """Waits for an element."""
        return self.until(lambda: self.find_element(By.CSS_SELECTOR, selector))

    def texts(self, selector: str) -> list[str]:
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => (e.innerText ?? e.textContent).trim())"
        return self.execute_script(script, selector)

    @contextmanager
    def leaving(self) -> Iterator[None]:
        """Waits for the page that the block leads to."""
        self.execute_script("window.old = true")
        yield
        self.until(lambda: self.execute_script("return !window.old && document.readyState == 'complete'"))

    def follow(self, selector: str) -> None:
        with self.leaving():
            self.one(selector).click()

    def submit(self, selector: str, text: str) -> None:
        """Types into a field, and presses Enter."""
        with self.leaving():
            self.one(selector).send_keys(text + "\n")


@contextmanager
def chromium(downloads: Path) -> Iterator[Browser]:
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert program and driver, "install the Debian packages chromium and chromium-driver"
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in _FLAGS:
        options.add_argument(flag)
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with Browser(options, webdriver.ChromeService(driver, port=reserve_port())) as browser:
        yield browser
