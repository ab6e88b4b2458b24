"""How many rows of each stratum each bin gets.

Rounding each stratum alone would let the errors pile up in the bins' sizes. Unbiased controlled
rounding moves fractions round cycles of the table instead: every cell and every bin total ends at
the whole number just above or below its exact value, and is exactly right on average.
"""

from collections.abc import Iterator, Sequence

type Table = list[list[int]]


def quotas(
    counts: Sequence[int],
    weights: Sequence[int],
    held: Table,
    priority: Sequence[int],
    chance: Iterator[int],
) -> Table:
    """Share out `counts[s]` new rows of stratum s, of which bin b already holds `held[s][b]`.

    The bins in `priority` each get a row of every stratum first, in that order, while rows last.
    """
    scale = sum(weights)
    exact = [shortfall(count, weights, has) for count, has in zip(counts, held, strict=True)]
    totals = [sum(column) for column in zip(*exact, strict=True)]
    lifted = [_lift(row, has, priority, scale) for row, has in zip(exact, held, strict=True)]
    if any(lifted):
        _offset(
            [row for row, moved in zip(exact, lifted, strict=True) if not moved],
            exact,
            totals,
            scale,
        )
    # One more row makes every column's sum whole, as the cycles need.
    exact.append([-sum(column) % scale for column in zip(*exact, strict=True)])
    _round(exact, scale, chance)
    return [[cell // scale for cell in row] for row in exact[:-1]]


def shortfall(count: int, weights: Sequence[int], held: Sequence[int]) -> list[int]:
    """The bins' claims on `count` new rows, in rows times the sum of the weights."""
    scale, total = sum(weights), count + sum(held)
    claims = [
        max(0, total * weight - has * scale) for weight, has in zip(weights, held, strict=True)
    ]
    claimed = sum(claims)
    if claimed != count * scale:
        claims = [claim * count * scale // claimed for claim in claims]
        claims[claims.index(max(claims))] += count * scale - sum(claims)
    return claims


def _lift(row: list[int], held: Sequence[int], priority: Sequence[int], scale: int) -> bool:
    owed = [at for at in priority if not held[at]][: sum(row) // scale]
    missing = sum(max(0, scale - row[at]) for at in owed)
    if not missing:
        return False
    for at in owed:
        row[at] = max(row[at], scale)
    for at in sorted(range(len(row)), key=lambda at: (at in owed, -row[at])):
        taken = min(missing, row[at] - scale * (at in owed))
        row[at] -= taken
        missing -= taken
    return True


def _offset(ordinary: Table, table: Table, totals: Sequence[int], scale: int) -> None:
    """Bring the bins back towards their sizes, as far as the other strata's rounding allows."""
    excess = [sum(cells) - total for total, *cells in zip(totals, *table, strict=True)]
    for row in ordinary:
        for giver in range(len(row)):
            for taker in range(len(row)):
                amount = min(excess[giver], -excess[taker], row[giver] % scale, -row[taker] % scale)
                if amount > 0:
                    for line in (row, excess):
                        line[giver] -= amount
                        line[taker] += amount


def _round(table: Table, scale: int, chance: Iterator[int]) -> None:
    # Strata and bins are the nodes of a graph, and the cells with a fraction are its edges.
    cells = [(s, b) for s, row in enumerate(table) for b, cell in enumerate(row) if cell % scale]
    edges: dict[int, list[tuple[int, int]]] = {}
    for cell in cells:
        edges.setdefault(cell[0], []).append(cell)
        edges.setdefault(~cell[1], []).append(cell)

    def is_open(cell: tuple[int, int]) -> bool:
        return table[cell[0]][cell[1]] % scale != 0

    def onward(node: int, came_by: tuple[int, int] | None) -> tuple[int, int]:
        # The fractions at a node add up to a whole number, so it never has just one.
        stack, at = edges[node], -1
        while stack[at] == came_by or not is_open(stack[at]):
            if stack[at] == came_by:
                at -= 1
            else:
                del stack[at]
        return stack[at]

    for start in reversed(cells):
        while is_open(start):
            node, reached = start[0], {}
            path: list[tuple[int, int]] = []
            while node not in reached:
                reached[node] = len(path)
                path.append(onward(node, path[-1] if path else None))
                node = ~path[-1][1] if node >= 0 else path[-1][0]
            cycle = [(s, b, 1 - at % 2 * 2) for at, (s, b) in enumerate(path[reached[node] :])]
            up = min(-sign * table[s][b] % scale for s, b, sign in cycle)
            down = min(sign * table[s][b] % scale for s, b, sign in cycle)
            step = up if next(chance) % (up + down) < down else -down
            for s, b, sign in cycle:
                table[s][b] += sign * step
