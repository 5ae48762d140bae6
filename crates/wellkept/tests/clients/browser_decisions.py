"""The pages decide only what the person decided: browser_decisions.py SCENARIO OWNER_LINK SEARCH_PATH."""

from browser import drawer, press, question_declined, run, visit
from playwright.sync_api import Page, expect


def typing_into_a_form_presses_no_hotkey(page: Page) -> None:
    visit(page, "/review")
    drawer(page, "Reject").click()
    page.keyboard.type("bad data")
    expect(page.get_by_label("Why?")).to_have_value("bad data")
    page.get_by_role("heading", name="Review", exact=True).click()
    page.keyboard.type("again, sadness")
    page.get_by_role("button", name="Reject it").click()
    expect(page.get_by_role("status")).to_have_text("Rejected “One”")

    visit(page, "/spaces/personal?tab=access")
    page.get_by_label("Agents may read it").uncheck()
    page.keyboard.type("no")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Closed to agents", exact=True)).to_be_visible()


def a_doubled_press_is_one_decision(page: Page) -> None:
    status = page.get_by_role("status")
    visit(page, "/review")
    # The second press comes at the worst moment, just as the next proposal appears.
    page.evaluate(
        """() => new MutationObserver((_, observer) => {
            observer.disconnect();
            document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "a", bubbles: true }));
        }).observe(document.body, { childList: true })"""
    )
    page.keyboard.press("a")
    expect(status).to_have_text("Approved “One”")
    page.locator(".review").get_by_role("button", name="Approve").dblclick(delay=150)
    expect(status).to_have_text("Approved “Two”")
    press(page, "a")
    expect(status).to_have_text("Approved “Three”")
    page.reload()
    page.get_by_role("button", name="Undo").dblclick(delay=150)
    expect(status).to_have_text("Undone: Approved “Three”")
    press(page, "u")
    expect(status).to_have_text("Undone: Approved “Two”")
    expect(page.locator(".statement")).to_have_text("Two")


def an_edit_is_not_dropped_unasked(page: Page) -> None:
    visit(page, "/review")
    page.keyboard.press("e")
    page.keyboard.type(" and a half")
    with question_declined(page):
        page.locator(".review").get_by_role("button", name="Approve").click()
    with question_declined(page):
        page.get_by_role("button", name="Skip").click()
    page.get_by_role("button", name="Accept these words").click()
    expect(page.get_by_role("status")).to_have_text("Reworded and accepted “One and a half”")


def a_group_shows_each_members_warnings(page: Page) -> None:
    visit(page, "/review")
    for words in ("so this is unchecked", "says this already", "A hidden title"):
        expect(page.locator(".group")).to_contain_text(words)
    page.keyboard.press("Shift+G")
    expect(page.get_by_role("status")).to_have_text("Approved “Sound”, “A hidden title”")


def skipping_remembers_the_note(page: Page) -> None:
    visit(page, "/review")
    for key, then in (("a", "Two"), ("s", "Three"), ("u", "One"), ("a", "Three")):
        press(page, key)
        expect(page.locator(".statement")).to_have_text(then)
    page.get_by_role("link", name="1 skipped").click()
    expect(page.locator(".statement")).to_have_text("Two")


def undo_names_what_it_undoes(page: Page) -> None:
    visit(page, "/library")
    page.get_by_role("link", name="Order flour").click()
    page.get_by_role("link", name="Link", exact=True).click()
    page.get_by_role("radio", name="Flour is dear").check()
    page.get_by_role("button", name="Link them").click()
    drawer(page, "Park").click()
    page.keyboard.type("Too dear")
    page.get_by_label("Bring it back when").fill("harvest")
    page.keyboard.press("Enter")
    page.locator(".particulars").get_by_role("link", name="Order flour").click()
    for label, standing in (
        ("Undo parking it", "Accepted"),
        ("Undo the link", "Accepted"),
        ("Undo writing it", "Revoked"),
        ("Restore it", "Accepted"),
    ):
        button = page.get_by_role("button", name=label)
        button.click()
        expect(button).to_have_count(0)
        expect(page.locator(".note .badge").first).to_have_text(standing)


def superseding_carries_everything_over(page: Page) -> None:
    for kind in ("intent", "branch", "plan", "decision"):
        visit(page, "/library")
        page.get_by_role("link", name=f"Old {kind}").click()
        drawer(page, "Supersede").click()
        page.get_by_label("What holds instead?").fill(f"New {kind}")
        if kind == "decision":
            page.get_by_label("Dissent: add one").fill("Cy objects")
            page.get_by_label("Qualifies").uncheck()
        page.get_by_role("button", name="Supersede").click()
        expect(page.locator(".statement")).to_have_text(f"New {kind}")


def a_form_that_is_out_of_date_is_refused(page: Page) -> None:
    other = page.context.new_page()
    other.goto(page.url)

    def refused(button: str) -> None:
        other.get_by_role("button", name=button).first.click()
        expect(other.get_by_role("alert")).to_contain_text("out of date")

    for tab in ("access", "guidance", "sleep"):
        visit(other, f"/spaces/personal?tab={tab}")
        visit(page, "/spaces/personal?tab=access")
        page.get_by_label("Agents may read it").click()
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("status")).to_have_text("Saved.")
        refused("Save")

    visit(page, "/library")
    page.get_by_role("link", name="Deploy on Mondays").click()
    expect(page.locator(".statement")).to_be_visible()
    other.goto(page.url)
    drawer(page, "Edit").click()
    page.get_by_label("New wording").fill("Deploy on Tuesdays")
    page.get_by_role("button", name="Edit").click()
    expect(page.locator(".statement")).to_have_text("Deploy on Tuesdays")
    refused("Undo writing it")
    drawer(other, "Supersede").click()
    refused("Supersede")


if __name__ == "__main__":
    run(globals())
