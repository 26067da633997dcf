"""Results as Markdown tables, as JSON, and in the generated parts of docs/performance.md."""

import itertools


def tables(rows):
    return "\n\n".join(
        _table(list(group)) for _, group in itertools.groupby((row.cells() for row in rows), list)
    )


def _table(rows):
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    lines = [headings, ["---"] * len(headings), *([row[key] for key in headings] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
