"""The pages write where the person meant, and leak nothing: browser_places.py SCENARIO OWNER_LINK SEARCH_PATH."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from browser import drop, question_declined, run, visit
from playwright.sync_api import Page, expect


def write_note(page: Page, words: str) -> None:
    page.get_by_role("textbox", name="One claim").fill(words)
    page.get_by_role("button", name="Keep it").click()
    expect(page.get_by_role("status")).to_have_text("Kept.")


def a_new_note_goes_to_the_space_it_was_begun_in(page: Page) -> None:
    visit(page, "/spaces/diary")
    page.get_by_role("link", name="Write the first").click()
    write_note(page, "From the space")
    page.keyboard.press("n")
    write_note(page, "From a note in it")
    visit(page, "/new")
    page.get_by_label("Project, if only").fill("clinic")
    write_note(page, "By its project's route")


def a_dropped_file_goes_where_it_was_dropped(page: Page) -> None:
    visit(page, "/library?tab=documents")
    page.get_by_role("link", name="Rota").click()
    expect(page.locator(".paper")).to_contain_text("early")
    drop(page, "rota.md", "# Rota\n\nMondays are late.")
    expect(page.locator(".paper")).to_contain_text("late")
    drop(page, "beside.md", "Beside a document.")
    expect(page.locator("#uploads")).to_contain_text("as a document in diary")

    visit(page, "/spaces/diary")
    drop(page, "within.md", "On the space's page.")
    expect(page.locator("main")).to_contain_text("within.md")
    visit(page, "/")
    drop(page, "rota.md", "# Rota\n\nMondays are off.")
    expect(page.locator("#uploads")).to_contain_text("not every agent may read")
    visit(page, "/spaces/shop")
    with question_declined(page):
        drop(page, "slip.md", "Not for outsiders.")


def select(page: Page, first: str, last: str) -> None:
    """From the start of the words `first` to the end of the words `last`, wherever they stand in the turns."""
    page.evaluate(
        """([first, last]) => {
            const texts = [...document.querySelectorAll(".turns [data-from]")].map((run) => run.firstChild);
            const [start, end] = [first, last].map((words) => texts.find((text) => text.data.includes(words)));
            const [from, to] = [start.data.indexOf(first), end.data.indexOf(last) + last.length];
            getSelection().setBaseAndExtent(start, from, end, to);
        }""",
        [first, last],
    )


def a_selection_keeps_those_words(page: Page) -> None:
    visit(page, "/library?tab=conversations")
    page.locator("a.conversation").click()
    expect(page.locator(".turns")).to_be_visible()
    address = page.url
    for first, last, quotes, text in (
        ("five", "six", ["five six"], "five six"),
        ("two", "three", ["two 👩<U+200D>💻 three"], "two 👩\u200d💻 three"),
        ("nine", "ten", ["nine** and `ten"], "nine and ten"),
        ("red", "plain", ["red<U+001B>[0m plain"], "red plain"),
        ("seven", "Eight", ["seven", "Eight"], "seven\nEight"),
        ("eleven", "Twelve", ["eleven", "Twelve"], "eleven\nTwelve"),
    ):
        page.goto(address)
        if first == "red":
            page.locator(".turn summary").click()
        select(page, first, last)
        if len(quotes) > 1:
            folded = " Folded output is left out." if first == "eleven" else ""
            expect(page.get_by_role("note")).to_have_text(f"It quotes 2 turns.{folded}")
        page.get_by_role("link", name="Keep as a note").click()
        expect(page.locator("blockquote")).to_have_text(quotes)
        expect(page.get_by_role("textbox", name="One claim")).to_have_value(text)
    write_note(page, "Of two turns")
    expect(page.locator("blockquote")).to_have_text(["eleven", "Twelve"])


def another_server_is_sent_nothing(page: Page) -> None:
    sent: list[str] = []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            sent.append(f"{self.path}\n{self.headers}")
            self.send_response(200)
            self.send_header("content-type", "text/html")
            self.end_headers()

    neighbour = ThreadingHTTPServer(("127.0.0.1", 0), Neighbour)
    threading.Thread(target=neighbour.serve_forever, daemon=True).start()
    visit(page, "/library?tab=conversations")
    page.locator("a.conversation").click()
    last = page.locator(".turns").get_by_text("Batch 39.")
    last.scroll_into_view_if_needed()
    address = page.url
    page.goto(f"http://127.0.0.1:{neighbour.server_port}/")
    assert page.evaluate("localStorage.length") == 0
    assert sent and not any("kept" in request or "cookie" in request.lower() for request in sent), sent

    page.go_back()
    expect(last).to_be_in_viewport()
    page.reload()
    expect(last).to_be_in_viewport()
    tab = page.context.new_page()
    tab.goto(address)
    visit(tab, "/?token=an-old-link")
    visit(tab, "/search?q=%22batch+39%22")
    tab.locator("#results a.turn").click()
    expect(tab.locator("#marked")).to_be_in_viewport()

    assert page.context.browser and not page.context.cookies()
    stranger = page.context.browser.new_page()
    stranger.goto(address)
    expect(stranger.get_by_text("This memory is private")).to_be_visible()


def a_preview_is_what_an_agent_gets(page: Page) -> None:
    brief = page.locator(".brief")
    visit(page, "/brief?purpose=ovens")
    expect(brief).to_contain_text("Ovens are open")
    assert "closed" not in brief.inner_text() and "limited" not in brief.inner_text()
    page.get_by_label("Project").select_option("bakery")
    page.get_by_role("button", name="Compose").click()
    expect(brief).to_contain_text("Ovens are limited")
    assert "Ovens are closed" not in page.content() and "Ovens are noted" not in page.content()
    page.get_by_label("Agent").select_option("scribe")
    page.get_by_role("button", name="Compose").click()
    expect(brief).to_contain_text("Ovens are noted")


def a_space_can_have_any_name(page: Page) -> None:
    for name in ("Café", "日本語の資料"):
        visit(page, "/spaces")
        page.get_by_label("Its name").fill(name)
        page.get_by_label("What is it for?").fill("Everything about it")
        page.get_by_role("button", name="Create the space").click()
        expect(page.get_by_role("heading", level=1)).to_have_text(name.lower())
        for tab in ("Guidance", "Access", "Sleep"):
            page.get_by_role("link", name=tab, exact=True).click()
            expect(page.locator(".tabs [aria-current]")).to_have_text(tab)
            page.get_by_role("button", name="Save").click()
            expect(page.get_by_role("status")).to_have_text("Saved.")


if __name__ == "__main__":
    run(globals())
