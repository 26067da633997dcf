"""What a person leaves behind is news."""

from support.polling import eventually
from support.web import Watcher, follow, listed


def test_a_question_that_came_during_a_persons_turn_is_told_after_it(tk, happened):
    id = tk.run("job", "read -p 'First? ' x; read -p 'Second? ' y").id
    seen = happened("job", "input")
    person = Watcher(*follow(tk.call("web")["url"]), id)
    person.type("yes\r")
    person.sees("Second?")
    onlooker = tk.another("onlooker")
    eventually(lambda: listed(onlooker, "job").state == "input")
    person.send("release")
    assert (seen.text, happened("job", "input").text) == ("First?", "Second?")
    person.close()
    assert [(one.kind, one.text) for one in tk.run("main", "true").others] == [("input", "Second?")]
