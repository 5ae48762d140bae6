"""Drives `kept mcp` with the official SDK, and prints what came back as JSON. Usage: mcp_sdk.py KEPT MODE"""

import asyncio
import json
import os
import sys
from typing import Any

from mcp import Client, StdioServerParameters


async def main(kept: str, mode: str) -> dict[str, Any]:
    server = StdioServerParameters(command=kept, args=["mcp", "--agent", "sdk"], env=dict(os.environ))
    async with Client(server, mode=mode) as client:
        tools = (await client.list_tools()).tools
        found: Any = (await client.call_tool("search", {"query": "Brindle"})).structured_content
        citation = found["items"][0]["citation"]
        shown = await client.call_tool("show", {"ref": citation})
        note = await client.call_tool("remember", {"text": f"Net 45 ({mode}).", "cite": citation, "quote": "45 days"})
        return {
            "version": client.protocol_version,
            "tools": [tool.name for tool in tools],
            "shown": shown.structured_content,
            "note": note.structured_content,
        }


if __name__ == "__main__":
    print(json.dumps(asyncio.run(main(sys.argv[1], sys.argv[2]))))
