"""One module for each operation, with `async def handle(call, operation) -> reply`."""
