"""Which parts of a log the text views skip, and where output may be missing."""

from array import array
from bisect import bisect_left, bisect_right

from termkeep.core.ranges import Range


class Spans:
    """Changed on one thread and read from any: the arrays are only appended to or replaced."""

    def __init__(self) -> None:
        self._edges = array("Q")  # the offsets at which hiding starts, stops, starts, ...
        self._gaps = array("Q")

    @property
    def hidden_since(self) -> int | None:
        edges = self._edges
        return edges[-1] if len(edges) % 2 else None

    def set_hidden(self, offset: int, hidden: bool) -> bool:
        """Returns whether this is news, and not a repeat or a replay."""
        edges = self._edges
        if len(edges) % 2 == hidden or (edges and offset < edges[-1]):
            return False
        edges.append(offset)
        return True

    def add_gap(self, offset: int) -> bool:
        if self._gaps and offset <= self._gaps[-1]:
            return False
        self._gaps.append(offset)
        return True

    def gaps(self, start: int, stop: int) -> list[int]:
        gaps = self._gaps
        return gaps[bisect_left(gaps, start) : bisect_right(gaps, stop)].tolist()

    def is_hidden(self, offset: int) -> bool:
        return bisect_right(self._edges, offset) % 2 == 1

    def visible(self, start: int, stop: int) -> list[Range]:
        edges = self._edges
        first = bisect_right(edges, start)
        bounds = [start, *edges[first : bisect_left(edges, stop)], stop][first % 2 :]
        pairs = zip(bounds[::2], bounds[1::2], strict=False)
        return [(low, high) for low, high in pairs if low < high]

    def forget_before(self, offset: int) -> None:
        self._edges = self._edges[bisect_left(self._edges, offset) // 2 * 2 :]
        self._gaps = self._gaps[bisect_left(self._gaps, offset) :]
