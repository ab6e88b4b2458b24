"""Draw docs/report.png, the README's picture. It needs Chromium and the dev extra."""

import io
import shutil
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

import unseen

HERE = Path(__file__).resolve().parent
WIDTH, HEIGHT = 820, 1010

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    study = unseen.run(HERE.parent / "examples/visits.csv", "recovery", out=folder)
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT})
    page.goto(study.report().as_uri())
    picture = Image.new("RGB", (2 * WIDTH + 2, HEIGHT), "#e1e6eb")
    for at, start in enumerate(("header", "#failures")):
        page.evaluate("start => document.querySelector(start).scrollIntoView()", start)
        page.evaluate("scrollBy(0, -16)")
        picture.paste(Image.open(io.BytesIO(page.screenshot())), (at * (WIDTH + 2), 0))
    picture.save(HERE / "report.png", optimize=True)
