"""The Hungarian method on whole numbers, for use inside kernels.

Each predator has a problem per known prey, and the calls to scipy's solver alone would cost more
than the world's step.
"""

import numpy as np

from rover_envs.toolkit import jit

UNASSIGNED = -1
WORK_ROWS = 6
_ROW_PRICE, _COLUMN_PRICE, _OWNER, _SLACK, _CAME_FROM, _VISITED = range(WORK_ROWS)
_INFINITE = 2**62


@jit
def solve(utility: np.ndarray, n_columns: int, work: np.ndarray, choice: np.ndarray) -> None:
    """Give each row one of the first `n_columns` columns, none twice, for the largest sum.

    There must be no fewer columns than rows. `work` is (WORK_ROWS, at least n_columns + 1).
    """
    row_price, column_price, owner = work[_ROW_PRICE], work[_COLUMN_PRICE], work[_OWNER]
    slack, came_from, visited = work[_SLACK], work[_CAME_FROM], work[_VISITED]
    start = n_columns  # a spare column, from which each new row sets out
    for column in range(n_columns + 1):
        row_price[column], column_price[column], owner[column] = 0, 0, UNASSIGNED
    for new_row in range(len(utility)):
        for column in range(n_columns + 1):
            slack[column], visited[column] = _INFINITE, False
        reached, owner[start] = start, new_row
        while owner[reached] != UNASSIGNED:  # grow the cheapest path to a free column
            visited[reached], row = True, owner[reached]
            least, cheapest = _INFINITE, start
            for column in range(n_columns):
                if not visited[column]:
                    cost = -utility[row, column] - row_price[row] - column_price[column]
                    if cost < slack[column]:
                        slack[column], came_from[column] = cost, reached
                    if slack[column] < least:
                        least, cheapest = slack[column], column
            for column in range(n_columns + 1):
                if visited[column]:
                    row_price[owner[column]] += least
                    column_price[column] -= least
                else:
                    slack[column] -= least
            reached = cheapest
        while reached != start:
            owner[reached] = owner[came_from[reached]]
            reached = came_from[reached]
    for column in range(n_columns):
        if owner[column] != UNASSIGNED:
            choice[owner[column]] = column
