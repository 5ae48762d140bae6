"""Plays somebody who does not code, over five weeks: shopkeeper.py KEPT SEARCH_PATH.

The only command that runs is `kept mcp`, under the official SDK. The rest is the pages, and a public token.
"""

import asyncio
import json
import os
import re
import shutil
import sys
import urllib.parse
import urllib.request
import zipfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import openpyxl
from mcp import Client, StdioServerParameters
from mcp.types import TextContent
from playwright.async_api import Page, async_playwright, expect

KEPT, SEARCH_PATH = sys.argv[1:]
HOME = Path.home()
PATIENCE_S = 120
SAID = "Remember this: Halton pay on 45 days."


class Day:
    """The chat app is open, and so its server runs."""

    def __init__(self, client: Client, page: Page) -> None:
        self.client, self.page = client, page

    async def ask(self, tool: str, **arguments: str) -> str:
        result = await self.client.call_tool(tool, arguments)
        return "".join(part.text for part in result.content if isinstance(part, TextContent))

    async def follow(self, answer: str) -> None:
        """Follows the link in an agent's answer, and goes where the server then sends the browser."""
        assert "kept_" not in answer, "the agent was given the owner's key"
        await self.page.goto(re.findall(r"http://127\S+", answer)[0])
        await until(lambda: (HOME / "opened").exists())
        await self.page.goto((HOME / "opened").read_text())
        (HOME / "opened").unlink()

    async def go(self, path: str) -> None:
        await self.page.goto(urllib.parse.urljoin(self.page.url, path))

    async def drop(self, file: Path, space: str, outcome: str) -> None:
        await self.go(f"/import?space={space}")
        await self.page.locator("#files").set_input_files(file)
        await expect(self.page.locator("#uploads")).to_contain_text(outcome)

    async def decide(self, claim: str, button: str) -> None:
        await self.go("/review")
        if claim not in await self.page.locator(".statement").inner_text():
            await self.page.get_by_role("link", name=claim).first.click()
        await expect(self.page.locator(".statement")).to_contain_text(claim)
        await self.page.get_by_role("button", name=button).first.click()
        await expect(self.page.get_by_role("status")).to_contain_text(claim)

    def as_bot(self, token: str, question: str) -> Any:
        address = urllib.parse.urljoin(self.page.url, "/api/v1/recall?" + urllib.parse.urlencode({"q": question}))
        request = urllib.request.Request(address, headers={"Authorization": f"Bearer {token}"})
        return json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request))


async def until(condition: Any) -> None:
    async with asyncio.timeout(PATIENCE_S):
        while not (await met if asyncio.iscoroutine(met := condition()) else met):
            await asyncio.sleep(0.5)


@asynccontextmanager
async def day(page: Page, date: str) -> AsyncIterator[Day]:
    environment = os.environ | {"KEPT_NOW": f"2026-{date}T12:00:00Z", "PATH": f"{HOME}/bin:{SEARCH_PATH}"}
    server = StdioServerParameters(command=KEPT, args=["mcp", "--agent", "claude-desktop"], env=environment)
    async with Client(server) as client:
        yield Day(client, page)


def furnish() -> None:
    opener = HOME / "bin/xdg-open"
    opener.parent.mkdir()
    opener.write_text('#!/bin/sh\nprintf %s "$1" >~/opening && mv ~/opening ~/opened\n')
    opener.chmod(0o755)
    said = [SAID, "My sister is ill. From now on, always quote prices including VAT."]
    chats = [
        {"uuid": f"c{number}", "chat_messages": [{"uuid": f"m{number}", "sender": "human", "text": text}]}
        for number, text in enumerate(said)
    ]
    with zipfile.ZipFile(HOME / "export.zip", "w") as export:
        export.writestr("conversations.json", json.dumps(chats))
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Prices")
    for row in [("Item", "Price"), ("Stoneware mug", "£14"), ("Teapot", "£38")]:
        sheet.append(row)
    book.save(HOME / "prices.xlsx")


async def remember_this(today: Day) -> None:
    answer = await today.ask("remember", text="Halton pay on 45 days.", quote="Halton pay on 45 days")
    await today.follow(answer)
    await today.go("/review")
    await expect(today.page.locator(".review")).to_contain_text("as the agent reported it")

    await today.drop(HOME / "export.zip", "", "2 new conversations")
    await today.go("/review")
    await expect(today.page.locator(".grounds mark")).to_have_text("Halton pay on 45 days")
    await today.decide("Halton pay", "Approve")
    await today.ask("remember", text="Send the quarterly return.", at="2026-04-01")
    await today.decide("quarterly return", "Approve")
    await today.go("/")
    await today.page.get_by_role("button", name="Compile now").click()
    await today.page.get_by_role("link", name="1 proposal to review").click()
    await expect(today.page.locator(".readers")).to_contain_text("closed to agents")
    await today.decide("including VAT", "Approve for my agents")


async def open_the_shop(today: Day) -> str:
    page = today.page
    await today.go("/spaces")
    await page.get_by_label("Its name").fill("shop")
    await page.get_by_label("What is it for?").fill("What customers may be told")
    await page.get_by_label("Outsiders too").check()
    await page.get_by_role("button", name="Create the space").click()
    await page.get_by_role("link", name="Write the first").click()
    await page.get_by_role("textbox", name="One claim").fill("We are closed on bank holidays.")
    await page.get_by_role("button", name="Keep it").click()
    await expect(page.get_by_role("status")).to_have_text("Kept.")
    await today.drop(HOME / "prices.xlsx", "shop", "as a document in shop")
    await today.go("/")
    # The model may be in the cache of an earlier run.
    if await (download := page.get_by_role("button", name="Download it")).count():
        await download.click()
        await expect(page.get_by_role("status")).to_contain_text("Embedding has begun")
    await today.go("/spaces/shop?tab=access")
    await page.get_by_label("Who is a new token for?").fill("support bot")
    await page.get_by_role("button", name="Create a token").click()
    return await page.locator("#token code").inner_text()


async def ask_in_other_words_and_correct(today: Day) -> None:
    async def is_embedded() -> bool:
        return "only by words" not in await today.ask("recall", query="anything")

    await until(is_embedded)
    await until(lambda: list((HOME / "vault/spaces/personal/pages").glob("*.md")))
    answer = await today.ask("recall", query="should my estimates have sales tax in them?")
    assert "including VAT" in answer and "sister" not in answer, answer
    assert "45 days" in await today.ask("recall", query="how long until that customer settles an invoice and pays?")

    answer = await today.ask("remember", text="Halton pay on 60 days.", quote="they are on 60 days now")
    assert "seems to contradict" in answer, answer
    await today.follow(answer)
    await today.decide("60 days", "Replace the older note")
    brief = await today.ask("context", purpose="invoice Halton")
    assert "60 days" in brief and "45 days" not in brief, brief


async def be_reminded_and_let_the_bot_answer(today: Day, token: str) -> None:
    assert "Send the quarterly return" in await today.ask("search", query="teapot")
    await today.follow(await today.ask("review"))
    passage = today.as_bot(token, "how much does a mug cost?")["items"][0]
    assert "Item: Stoneware mug | Price: £14" in passage["text"], passage
    assert (passage["heading"], passage["rows"]) == ("Prices", [2, 2]), passage
    for question in ("do you sell bicycles", "when do Halton pay"):
        declined = today.as_bot(token, question)
        assert declined["items"] == [] and "Nothing that is kept bears on this." in declined["notices"], declined


async def main() -> None:
    furnish()
    expect.set_options(timeout=1000 * PATIENCE_S)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=shutil.which("chromium", path=SEARCH_PATH),
            chromium_sandbox=os.geteuid() != 0,
            env={"PATH": SEARCH_PATH},
        )
        page = await browser.new_page()
        page.set_default_timeout(1000 * PATIENCE_S)
        async with day(page, "03-02") as today:
            await remember_this(today)
            token = await open_the_shop(today)
        async with day(page, "03-23") as today:
            await ask_in_other_words_and_correct(today)
        async with day(page, "04-06") as today:
            await be_reminded_and_let_the_bot_answer(today, token)


if __name__ == "__main__":
    asyncio.run(main())
