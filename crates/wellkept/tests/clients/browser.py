"""Drives the web app in a headless browser, and goes through a morning: browser.py SCENARIO OWNER_LINK SEARCH_PATH."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urljoin

from playwright.sync_api import Dialog, Locator, Page, expect, sync_playwright

PATIENCE_MS = 60_000


def visit(page: Page, path: str) -> None:
    page.goto(urljoin(page.url, path))


def drawer(page: Page, name: str) -> Locator:
    return page.locator(".drawer > summary", has_text=name)


def press(page: Page, key: str) -> None:
    """As a person does, who has first looked at what is shown."""
    expect(page.locator("[data-accepts]:disabled")).to_have_count(0)
    page.keyboard.press(key)


def drop(page: Page, name: str, text: str) -> None:
    page.wait_for_load_state()
    page.evaluate(
        """([name, text]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], name));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        [name, text],
    )


@contextmanager
def question_declined(page: Page) -> Iterator[None]:
    """What is done within must make the page ask, and the answer is no."""
    asked: list[str] = []

    def decline(dialog: Dialog) -> None:
        asked.append(dialog.message)
        dialog.dismiss()

    page.once("dialog", decline)
    yield
    assert asked, "the page did not ask"


def review(page: Page) -> None:
    """Decides on three proposals by keyboard alone, in whatever order they are ranked."""
    claim = page.locator(".statement")
    page.keyboard.press("r")
    expect(page.get_by_text("3 to go")).to_be_visible()
    page.wait_for_load_state()
    first = claim.inner_text()
    page.keyboard.press("a")
    expect(page.get_by_text("2 to go")).to_be_visible()
    page.keyboard.press("u")
    expect(claim).to_have_text(first)
    page.keyboard.press("s")
    page.get_by_role("link", name="1 skipped").click()
    expect(claim).to_have_text(first)
    page.wait_for_load_state()

    for _ in range(3):
        words = claim.inner_text()
        if "Brindle" in words:
            expect(page.locator(".grounds mark")).to_have_text("45 days, not 30")
            press(page, "a")
        elif "pigeon" in words:
            page.keyboard.press("r")
            page.keyboard.type("A joke, as all are aware\n")
        else:
            page.keyboard.press("e")
            page.keyboard.press("ControlOrMeta+a")
            page.keyboard.type("Ovens are cleaned on Sundays")
            page.keyboard.press("Control+Enter")
        expect(claim.filter(has_text=words)).to_have_count(0)
    expect(page.get_by_text("All clear")).to_be_visible()


def search_down_to_the_quote(page: Page) -> None:
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.wait_for_load_state()
    page.keyboard.type("brindle")
    page.locator("#results a.note").click()
    page.get_by_role("link", name="45 days, not 30", exact=True).click()
    expect(page.locator("#cited mark")).to_have_text("45 days, not 30")
    expect(page.get_by_text("Seal checked")).to_be_visible()
    page.wait_for_load_state()


def keep_a_selection(page: Page) -> None:
    """The selection begins after a letter of two bytes."""
    page.evaluate(
        """() => {
            const words = document.querySelector("#cited [data-from]").firstChild;
            getSelection().setBaseAndExtent(words, 5, words, 27);
        }"""
    )
    page.get_by_role("link", name="Keep as a note").click()
    expect(page.locator("blockquote")).to_have_text("crème: **Brindle** pay")
    expect(page.get_by_role("textbox", name="One claim")).to_have_value("crème: **Brindle** pay")
    page.get_by_role("textbox", name="One claim").fill("Our customer takes coffee")
    page.get_by_role("button", name="Keep it").click()
    expect(page.get_by_role("status")).to_have_text("Kept.")


def correct(page: Page) -> None:
    page.get_by_role("link", name="Library").click()
    page.get_by_role("link", name="Brindle pay on 45 days").click()
    page.locator("summary", has_text="Supersede").click()
    claim = page.get_by_label("What holds instead?")
    claim.fill(" ")
    page.get_by_role("button", name="Supersede").click()
    expect(page.get_by_role("alert")).to_contain_text("missing")
    claim.fill("Brindle pay on 60 days")
    page.get_by_role("button", name="Supersede").click()
    expect(page.locator(".statement")).to_have_text("Brindle pay on 60 days")
    page.locator(".particulars").get_by_role("link", name="45 days").click()
    expect(page.locator(".note .badge").first).to_have_text("Superseded")


def forget(page: Page) -> None:
    page.get_by_role("link", name="45 days, not 30", exact=True).click()
    page.locator("#cited").get_by_role("link", name="Forget").click()
    expect(page.get_by_text("Our customer takes coffee", exact=True)).to_be_visible()
    page.get_by_label("Forget it all the same").check()
    page.get_by_role("button", name="Forget for good").click()
    expect(page.get_by_role("heading", name="Forgotten")).to_be_visible()


def drop_a_document(page: Page) -> None:
    drop(page, "rota.md", "# Rota\n\nMondays are early.")
    page.locator("#uploads").get_by_role("link", name="Rota").click()
    expect(page.locator(".paper")).to_contain_text("Mondays are early.")


def a_morning(page: Page) -> None:
    for step in (review, search_down_to_the_quote, keep_a_selection, correct, forget, drop_a_document):
        step(page)


def run(scenarios: dict[str, Any]) -> None:
    """Opens the owner's link, and goes through the scenario that the command line names."""
    scenario, link, search_path = sys.argv[1:]
    os.environ["PATH"] = search_path
    name = os.environ.get("BROWSER", "chromium")
    program = shutil.which(name)
    assert program, f"{name} is not on PATH"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        if name == "chromium":
            # It refuses to start its sandbox as root.
            browser = playwright.chromium.launch(executable_path=program, chromium_sandbox=os.geteuid() != 0)
        else:
            browser = playwright.firefox.launch(executable_path=program, channel="moz-firefox")
        page = browser.new_context().new_page()
        page.context.set_default_timeout(PATIENCE_MS)
        faults: list[str] = []
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: faults.extend(re.findall(".*Content Security Policy.*", line.text)))
        page.goto(link)
        assert "token" not in page.url
        scenarios[scenario](page)
        assert not faults, faults


if __name__ == "__main__":
    run(globals())
