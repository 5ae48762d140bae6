"""The pages show what is so, and lose nothing: browser_truth.py SCENARIO OWNER_LINK SEARCH_PATH."""

from browser import drawer, question_declined, run, visit
from playwright.sync_api import FilePayload, Page, Route, expect

ODD = r"Take 2*3*4 from __init__.py on \\server\share" + "\n\n[todo]: x"


def text_is_shown_as_it_was_stored(page: Page) -> None:
    visit(page, "/library")
    page.locator("a.note").click()
    assert page.locator(".statement").inner_text() == ODD
    visit(page, "/search?q=emphatic")
    expect(page.locator("#results .hit .text")).to_contain_text("An emphatic reply")
    page.locator("#results .hit").click()
    assert page.locator(".person [data-cite]").inner_text() == ODD
    expect(page.locator("#cited strong mark")).to_have_text("emphatic")
    page.locator("#cited").get_by_role("link", name="Raw").click()
    assert page.locator("#cited pre").inner_text() == f"An **emphatic** reply. {ODD}"
    visit(page, "/search?q=quokka")
    page.locator("#results a.passage").click()
    expect(page.locator(".paper pre code mark")).to_have_text("quokka")


def no_message_claims_what_did_not_happen(page: Page) -> None:
    status = page.get_by_role("status")
    visit(page, "/library?q=ovens")
    page.locator("a.note").first.click()
    drawer(page, "Supersede").click()
    page.get_by_label("Since when").fill("2027-06-01")
    page.get_by_role("button", name="Supersede").click()
    expect(status).to_contain_text("From 1 June 2027")
    page.reload()
    expect(status).to_have_count(0)

    visit(page, "/spaces/personal?tab=sleep")
    expect(page.get_by_text("which runs on this machine")).to_be_visible()
    page.get_by_role("button", name="Sleep now").click()
    expect(page.locator(".failure")).to_contain_text("Sleep in personal: failed")
    assert page.url.endswith("/spaces/personal?tab=sleep") and not page.locator(".done").count()

    visit(page, "/admin")
    page.get_by_role("button", name="Pause embedding").click()
    page.get_by_role("button", name="Resume embedding").click()
    expect(status).to_have_text("Nothing is embedded until there is a model.")
    visit(page, "/import")
    page.get_by_role("button", name="Find and import it").click()
    expect(status).to_contain_text("No history was found")

    visit(page, "/spaces/personal?tab=access")
    page.get_by_label("Who is a new token for?").fill("idle")
    page.get_by_label("Read accepted notes").uncheck()
    page.get_by_role("button", name="Create a token").click()
    expect(page.get_by_role("alert")).to_contain_text("No right is ticked")
    page.once("dialog", lambda dialog: dialog.accept())
    visit(page, "/spaces/diary?tab=access")
    expect(page.get_by_text("cannot reach this space")).to_be_visible()
    expect(page.get_by_role("button", name="Create a token")).to_have_count(0)
    with question_declined(page):
        page.get_by_role("button", name="Revoke").click()


def no_dropped_file_is_lost_in_silence(page: Page) -> None:
    def choose(*files: tuple[str, str]) -> None:
        page.locator("#files").set_input_files(
            [FilePayload(name=name, mimeType="text/plain", buffer=text.encode()) for name, text in files]
        )

    held: list[Route] = []
    visit(page, "/import")
    page.route("**/import?name=b.md*", lambda route: held.append(route))
    choose(("a.md", "First."), ("b.md", "Second."), ("config.json", '{"colour": "teal"}'))
    expect(page.locator("#total")).to_contain_text("1 of 3 files done")
    expect(page.locator("#uploads .panel").last).to_contain_text("Waiting")
    with question_declined(page):
        page.get_by_role("link", name="Library").click(no_wait_after=True)
        page.wait_for_timeout(500)
    held[0].continue_()
    expect(page.locator("#uploads .panel").last).to_contain_text("as a document")
    assert page.locator("#files").input_value() == "", "the same file could not be chosen again"
    choose(("a.md", "Another altogether."))
    expect(page.locator("#uploads .panel").last).to_contain_text("had this name")

    page.evaluate(
        """() => {
            DataTransferItem.prototype.webkitGetAsEntry = () => ({ isDirectory: true, name: "letters" });
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([], "letters"));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }"""
    )
    expect(page.locator("#uploads .panel").last).to_contain_text("This is a folder")


def a_hit_lands_on_its_marked_words(page: Page) -> None:
    marked = page.locator("#marked mark")
    visit(page, "/search")
    page.get_by_role("searchbox").press_sequentially("marmal")
    expect(page.locator("#results mark").first).to_have_text("marmalade")
    page.locator("#results .hit").click()
    expect(marked).to_have_text("marmalade")
    expect(marked).to_be_in_viewport()

    visit(page, "/search?q=quince")
    page.locator("#results a.passage").click()
    expect(marked).to_have_text("quince")
    expect(marked).to_be_in_viewport()
    page.get_by_role("link", name="Read on").last.click()
    expect(page.get_by_role("link", name="Previous").first).to_be_visible()
    expect(page.locator(".paper mark")).to_have_count(0)

    # Several times, since the order in which Firefox loads a page varies.
    for _ in range(10):
        visit(page, "/review")
        expect(page.locator(".grounds mark")).to_be_in_viewport()
        page.locator(".excerpt.cited").click()
        expect(marked).to_be_in_viewport()

    visit(page, "/search?q=batch")
    last = page.get_by_role("link", name="All hits in this conversation").last
    last.scroll_into_view_if_needed()
    last.click()
    expect(page.locator("#results .hit")).to_have_count(5)
    page.go_back()
    expect(last).to_be_in_viewport()
    last.click()
    page.get_by_role("searchbox").fill("loaf3")
    expect(page.locator("#results .hit")).to_have_count(1)


def today_leads_to_the_work(page: Page) -> None:
    branch = page.locator(".branch", has_text="vat").first
    expect(branch).to_contain_text("Not merged")
    expect(branch).to_contain_text("Show the VAT on the invoice")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    for button, words in (("Copy the handoff", "# Handoff of c-"), ("Copy the command", "claude --resume")):
        branch.get_by_role("button", name=button).click()
        expect(branch.get_by_role("button", name="Copied").last).to_be_visible()
        expect(branch.get_by_role("button", name=button)).to_be_visible()
        assert words in page.evaluate("navigator.clipboard.readText()")

    page.get_by_role("heading", name="billing").get_by_role("link").click()
    expect(page.locator(".brief")).to_contain_text("vat")
    page.locator(".activity a", has_text="2 March 2026").click()
    expect(page.locator(".brief")).to_contain_text("Charge a late fee")
    page.get_by_role("link", name="fees.rs").click()
    page.locator(".line", has_text="cents * 2").click()
    expect(page.locator(".why")).to_contain_text("simple interest")
    expect(page.locator(".why")).to_be_in_viewport()

    visit(page, "/")
    page.get_by_role("heading", name="billing").get_by_role("link").click()
    page.get_by_role("link", name="Folders").click()
    page.get_by_label("helpdesk").check()
    page.get_by_role("button", name="Merge").click()
    expect(page.get_by_role("status")).to_have_text("Merged.")
    page.locator("form", has_text="helpdesk").get_by_role("button", name="Make it a project again").click()
    expect(page.get_by_label("helpdesk")).to_be_visible()

    visit(page, "/")
    page.get_by_role("link", name="Choose a model").click()
    page.get_by_role("combobox", name="Provider").select_option("agent")
    page.get_by_role("button", name="See what that would mean").click()
    page.get_by_role("button", name="Use it").click()
    expect(page.get_by_role("status")).to_contain_text("From now on, any agent")


def every_page_fits_a_phone(page: Page) -> None:
    page.set_viewport_size({"width": 360, "height": 700})
    project = page.locator(".project h2 a").first.get_attribute("href")
    paths = ["/", "/review", "/search?q=fee", "/library", "/spaces/personal", "/admin", "/admin?tab=sleep", "/import"]
    for path in [*paths, f"{project}", f"{project}?tab=folders", "/file?project=billing&path=src/fees.rs&line=4"]:
        visit(page, path)
        expect(page.get_by_role("heading", level=1)).not_to_have_text("That did not work")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


if __name__ == "__main__":
    run(globals())
