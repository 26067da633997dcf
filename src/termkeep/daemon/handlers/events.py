"""`events`: a page of the journal. A follower asks again, so a slow one holds nothing back."""

from termkeep.api.errors import InvalidArgs
from termkeep.api.management import Events
from termkeep.api.present import Json
from termkeep.api.replies import Event
from termkeep.daemon.call import Call
from termkeep.daemon.events import Journaled
from termkeep.daemon.waker import Waker

_PAGE = 1000


async def handle(call: Call, operation: Events) -> Json:
    journal, workspace, seq = call.services.journal, call.caller.workspace, operation.since
    if seq > journal.last:
        raise InvalidArgs(
            f"There is no event {seq}: the latest is {journal.last}.",
            "If termkeep's home has been emptied since, start again from 0.",
        )
    deadline = call.started + operation.timeout
    with Waker(call.services.events, call.clock, Journaled) as waker:
        while True:
            kept = journal.since(seq)
            # Every workspace has the terminals of the remotes.
            found = [
                one for one in kept if operation.all or one.workspace == workspace or one.far_seq
            ]
            last = found[_PAGE - 1].seq if len(found) > _PAGE else journal.last
            seq, gone = last, last - seq - sum(one.seq <= last for one in kept)
            if found or gone or call.clock.now() >= deadline:
                break
            await waker.sleep(deadline)
    call.services.storage.flush()  # or after a crash the next daemon could reuse a number
    names = Event.__struct_fields__
    events = [{name: getattr(entry, name) for name in names} for entry in found[:_PAGE]]
    return {"events": events, "seq": seq, "more": len(found) > _PAGE, "gone": gone}
