"""Unpacks the bundle for Claude Desktop, and starts its server as the manifest says: bundle.py FILE."""

import asyncio
import json
import sys
import tempfile
import zipfile
from pathlib import Path

from mcp import Client, StdioServerParameters


async def main(home: Path) -> None:
    folder = home / "Claude Extensions"
    with zipfile.ZipFile(sys.argv[1]) as bundle:
        for entry in bundle.infolist():
            Path(bundle.extract(entry, folder)).chmod(entry.external_attr >> 16 & 0o777)
    config = json.loads((folder / "manifest.json").read_text())["server"]["mcp_config"]
    command = config["command"].replace("${__dirname}", str(folder))
    server = StdioServerParameters(command=command, args=config["args"], env={"HOME": str(home)}, cwd="/")
    async with Client(server) as client:
        answer = await client.call_tool("remember", {"text": "We open at nine."})
    assert not answer.is_error and "http://127.0.0.1" in str(answer.content), answer
    print("The bundle's server answers.")


with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
    asyncio.run(main(Path(scratch)))
