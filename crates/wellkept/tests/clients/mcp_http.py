"""Searches over streamable HTTP with the official SDK, and prints the result. Usage: mcp_http.py URL TOKEN MODE"""

import asyncio
import json
import sys
from typing import Any

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def main(url: str, token: str, mode: str) -> dict[str, Any]:
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        found = await client.call_tool("search", {"query": "five days"})
        return {"version": client.protocol_version, "found": found.structured_content}


if __name__ == "__main__":
    print(json.dumps(asyncio.run(main(*sys.argv[1:]))))
