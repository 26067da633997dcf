"""`handoff` over MCP, with the official client in both eras of the protocol."""

import asyncio

import mcp.types as types
import pytest
from support.machines import machine  # noqa: F401
from support.mcp_client import agent
from support.polling import eventually
from support.web import Watcher, fetch, follow, listed

ASK = "read -rsp 'Password: ' word; echo; echo got ${#word} letters"
BY_URL = types.ElicitationCapability(url=types.UrlElicitationCapability())
BY_FORM = types.ElicitationCapability(form=types.FormElicitationCapability())


@pytest.mark.parametrize("name", ["main", "box/main"])
@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_the_client_gets_a_link_and_the_model_does_not(tk, machine, mode, name):  # noqa: F811
    if name != "main":
        machine("box")
    id = tk.run(name, "true").id
    questions, keys, people = [], [], []

    def answer(link):
        origin, key = follow(link)
        keys.extend([key, link.rpartition("/")[2]])
        assert fetch(link).status == 401
        assert fetch(f"{origin}/ui/call/list", key, "POST", {}).status == 401
        person = Watcher(origin, key, id)
        person.type("typed-by-a-person\r")
        person.sees("got 17 letters")
        person.send("release")
        eventually(lambda: fetch(f"{origin}/ui/grant", key).status == 401)
        person.close()

    async def elicit(_context, question):
        questions.append(question.message)
        if len(questions) == 1:
            return types.ElicitResult(action="decline")
        people.append(asyncio.create_task(asyncio.to_thread(answer, question.url)))
        if len(questions) == 3:  # the client answers only when the person is done
            await asyncio.shield(people[-1])
        return types.ElicitResult(action="accept")

    async def scenario():
        options = {"elicitation_callback": elicit, "elicitation_capabilities": BY_URL}
        async with agent(mode=mode, **options) as call:
            status, _ = await call("handoff", terminal=name, reason="Have a look")
            assert "declined" in status and listed(tk, name).handoff is None
            for _ in range(2):
                await call("run", terminal=name, command=f"clear; {ASK}")
                status, body = await call("handoff", terminal=name, reason="Log in")
                await people[-1]
                assert "handed the keyboard back" in status and "got 17 letters" in body
                assert not any(text in status + body for text in (*keys, "http", "typed-by"))

    asyncio.run(scenario())
    assert questions[1:] == [f"The terminal {name} needs you: Log in"] * 2


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_escape_at_the_question_ends_the_call(tk, mode):
    async def elicit(*_):
        return types.ElicitResult(action="cancel")

    async def scenario():
        options = {"elicitation_callback": elicit, "elicitation_capabilities": BY_URL}
        async with agent(mode=mode, **options) as call:
            return await call("handoff", terminal="main")

    tk.run("main", "true")
    assert "declined" in asyncio.run(scenario())[0] and listed(tk, "main").handoff is None


def test_a_client_that_cannot_show_a_link_is_told_how_to_attach(tk):
    async def elicit(*_):
        raise AssertionError("a password must not be asked for in a form")

    async def scenario():
        async with agent(elicitation_callback=elicit, elicitation_capabilities=BY_FORM) as call:
            return await call("handoff", terminal="main", timeout=0)

    id = tk.run("main", "true").id
    assert f"termkeep attach {id}" in asyncio.run(scenario())[0]
    assert tk.call("web", stop=True) == {"stopped": False}
