"""The report in headless Chromium, for each kind of study."""

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import unseen

ODD = '<img src=x onerror="alert(1)">面积与一个很长很长的名字' + "_long" * 30
OUTSIDE = """[...document.querySelectorAll("svg text")].filter(text => {
    const own = text.getBoundingClientRect(), around = text.closest("svg").getBoundingClientRect();
    return own.left < around.left - 2 || own.right > around.right + 2;
}).map(text => text.textContent)"""
SCROLLING = """[document.documentElement, ...document.querySelectorAll(".scroll")]
    .filter(each => each.scrollWidth > each.clientWidth + 1).map(each => each.innerText)"""
NUMBERS, CLASSES = {"Residuals", "Predicted against actual"}, {"ROC", "Calibration", "Precision"}


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def run(table, target, **options):
    return unseen.run(table.rename({"area": ODD}), target, model=["linear", "tree"], **options)


STUDIES = {
    "regression": (lambda houses, _: run(houses, "price"), NUMBERS),
    "grouped": (
        lambda houses, _: run(houses, "price", group="street"),
        {"The score for each meaning of new"},
    ),
    "time": (lambda houses, _: run(houses, "price", time="sold"), {"fitted on the past"}),
    "multi-class": (
        lambda houses, _: run(houses.with_columns(pl.col("town") + ODD), "town"),
        CLASSES | {"Confusion"},
    ),
    "multi-label": (
        lambda houses, _: run(
            houses.with_columns(a=pl.col("price") > 400, b=np.arange(200) % 3 == 0), ["a", "b"]
        ),
        CLASSES | {"Label by label"},
    ),
    "images": (lambda _, photos: unseen.run(photos, model="linear"), {"Example pictures"}),
    "unselected": (lambda houses, _: unseen.split(houses, "price"), {"still sealed"}),
}


@pytest.mark.parametrize("kind", STUDIES)
def test_the_page_is_sound_on_a_phone(browser, houses, photos, kind):
    make, words = STUDIES[kind]
    report, troubles = make(houses, photos).report().absolute(), []
    page = browser.new_page(viewport={"width": 375, "height": 700})
    for event in ("console", "pageerror", "dialog", "request"):
        page.on(event, lambda what: troubles.append(getattr(what, "url", None) or str(what)))
    page.goto(report.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert [each for each in troubles if not each.startswith("data:")] == [report.as_uri()]
    assert page.evaluate(SCROLLING) == []
    assert page.evaluate(OUTSIDE) == []
    assert page.evaluate("[...document.images].every(each => each.naturalWidth && each.alt)")
    assert page.locator("svg").count() == page.locator("svg[role=img][aria-label]").count() > 1
    assert page.locator("h2").count() == 6
    assert [word for word in words if word not in page.inner_text("main")] == []
    assert report.stat().st_size < 500_000


def test_the_page_is_dark_on_a_dark_screen_but_not_on_paper(browser, houses):
    page = browser.new_page(color_scheme="dark")
    page.goto(unseen.split(houses, "price").report().as_uri())
    paper = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(paper) == "rgb(21, 24, 28)"
    page.emulate_media(media="print")
    assert page.evaluate(paper) == "rgb(255, 255, 255)"
