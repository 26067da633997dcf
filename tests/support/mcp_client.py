"""The official Python MCP client, through a real `termkeep mcp`."""

import os
from contextlib import asynccontextmanager

from mcp import Client, StdioServerParameters

from support.harness import TERMKEEP
from termkeep.host.features import HAS_PROC


class Agent:
    def __init__(self, client):
        self.client = client

    async def result(self, operation, **arguments):
        return await self.client.call_tool(f"terminal_{operation}", arguments)

    async def __call__(self, operation, **arguments):
        """The status line and what follows it."""
        result = await self.result(operation, **arguments)
        assert not result.is_error, result.content[0].text
        status, _, body = result.content[0].text.partition("\n")
        # Where the kernel does not tell, every question is a guess and is called one.
        return status if HAS_PROC else status.replace("probably ", ""), body


@asynccontextmanager
async def agent(cwd=None, **options):
    server = StdioServerParameters(command=TERMKEEP, args=["mcp"], env=dict(os.environ), cwd=cwd)
    async with Client(server, **options) as client:
        yield Agent(client)
