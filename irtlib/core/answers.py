"""Answers as a matrix, so that likelihoods and expected counts are matrix products.

A *table* is an array [score, item, state]: what each score on each item adds in each state.
The states are ability nodes or attribute profiles. See "The EM algorithm".
"""

from collections.abc import Callable, Iterator
from copy import copy
from functools import reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from scipy import sparse

from irtlib.core.errors import DataError, some, warn
from irtlib.core.parallel import in_threads, map_parts, slices
from irtlib.core.responses import Responses

BLOCK_CELLS = 2**18  # students x states in a block: worth a thread, yet within the cache
TILE = 2**16  # students whose posteriors can be read at random without leaving the largest cache
Result = TypeVar("Result")


class Block(NamedTuple):
    """Some students, and how often each gave each score on each item."""

    students: Any  # their positions, as a slice or an array
    matrix: Any  # dense or sparse
    stride: int = 1  # these students need only every stride-th state


class Answers:
    """Responses cut into blocks of students. `states` says roughly how wide tables will be.

    ``responses.correct`` holds scores, numbered from 0. A fraction counts partly as each of the
    scores beside it.
    """

    def __init__(
        self,
        responses: Responses,
        question_ids: pd.Index | None = None,
        states: int = 40,
        n_scores: int = 2,
    ) -> None:
        student, question, scores = responses.student, responses.question, responses.correct
        if question_ids is not None:
            question = positions(responses, question_ids)[question]
        self.n_students, self.n_scores = len(responses.student_ids), n_scores
        self.n_items = len(responses.question_ids if question_ids is None else question_ids)
        self.complete = False  # whether everyone answered everything once
        size = max(BLOCK_CELLS // states, 16)
        # Column k n_items + j counts the score k on item j.
        lower = scores.astype(np.int8, copy=False)
        column = question + lower * np.int32(self.n_items)
        shape = (self.n_students, n_scores * self.n_items)
        full_enough = len(student) > 0.1 * self.n_students * self.n_items * n_scores
        if scores.dtype.kind == "f":
            between = np.flatnonzero(scores > lower)
            above = np.append(np.zeros(len(student)), (scores - lower)[between])
            weight = np.append(1 - (scores - lower), np.zeros(len(between))) + above
            column = np.append(column, column[between] + self.n_items)
            matrix = by_rows(weight, np.append(student, student[between]), column, shape)
            self._lay_out_sparse(matrix, size)
        elif not (full_enough and self._lay_out_dense(student, column, size)):
            matrix = by_rows(np.ones(len(student), np.int8), student, column, shape)
            del column  # the blocks need its memory
            self._lay_out_sparse(matrix, size)
        self.n = self.per_item.sum(axis=0).round().astype(np.int64)  # answers to each item

    def _lay_out_dense(self, student: np.ndarray, column: np.ndarray, size: int) -> bool:
        """Hold one byte for each possible answer; False if repeated attempts need more."""
        width = self.n_scores * self.n_items
        matrix = np.zeros((self.n_students, width), np.uint8)
        for part in slices(0, len(student), BLOCK_CELLS):
            matrix.reshape(-1)[student[part] * np.intp(width) + column[part]] = 1
        asked = reduce(np.bitwise_or, np.hsplit(matrix, self.n_scores))
        if np.count_nonzero(asked) < len(student):
            return False
        self.per_student = asked.sum(1, dtype=np.int32).astype(np.int64)
        self.per_item = matrix.sum(0, dtype=np.int32).astype(float).reshape(self.n_scores, -1)
        self.complete = len(student) == asked.size
        if self.complete:  # score 0 is "none of the others": keep those, and a column of ones
            matrix = matrix[:, self.n_items - 1 :].copy()
            matrix[:, 0] = 1
        self.blocks = [Block(rows, matrix[rows]) for rows in slices(0, self.n_students, size)]
        return True

    def _lay_out_sparse(self, matrix: sparse.csr_array, size: int) -> None:
        shape, precision = matrix.shape, np.promote_types(matrix.dtype, np.float32)
        self.per_student = matrix.sum(axis=1).round().astype(np.int64)
        self.per_item = (np.ones(shape[0]) @ matrix).reshape(self.n_scores, -1)
        # Records of like length go together, so that short ones can skip most of a fine grid.
        band = np.log2(np.maximum(self.per_student, 16)).astype(int) // 2
        groups = []
        for value in np.unique(band):
            members = np.flatnonzero(band == value)
            # Each block passes over a whole table, so it should hold more answers than that.
            least = int(16 * self.n_items / max(self.per_student[members].mean(), 1))
            groups += [members[rows] for rows in slices(0, len(members), max(size, least))]

        def block(rows: np.ndarray) -> Block:
            part = in_reading_order(matrix[rows])
            part.data = part.data.astype(precision, copy=False)
            return Block(rows, part)

        self.blocks = list(map_parts(block, groups))

    def longest(self, weights: np.ndarray) -> np.ndarray:
        """For each block, the largest sum of `weights` over the items that a student answered."""
        if self.complete:
            return np.full(len(self.blocks), weights.sum())
        any_score = np.tile(weights.astype(np.float32), self.n_scores)
        sums = map_parts(lambda block: (block.matrix @ any_score).max(), self.blocks)
        return np.fromiter(sums, float)

    def fold(self, table: np.ndarray) -> np.ndarray:
        """Arrange a table so that its rows meet the columns of a block's matrix."""
        if self.complete:
            gains = (table[1:] - table[0]).reshape(-1, table.shape[-1])
            return np.concatenate([table[0].sum(0, keepdims=True), gains])
        return table.reshape(-1, table.shape[-1])

    def unfold(self, counts: np.ndarray) -> np.ndarray:
        """The table [score, item, ...] from sums over the columns of the matrix."""
        if not self.complete:
            return counts.reshape(self.n_scores, self.n_items, -1)
        above_0 = counts[1:].reshape(self.n_scores - 1, self.n_items, -1)
        return np.concatenate([np.maximum(counts[0] - above_0.sum(0, keepdims=True), 0), above_0])

    def map(
        self,
        work: Callable[[Block, np.ndarray], Result],
        log_table: np.ndarray,
        strides: np.ndarray | None = None,
    ) -> Iterator[Result]:
        """Yield work(block, log-likelihood [student, state]) for each block."""
        steps = [1] * len(self.blocks) if strides is None else strides.tolist()
        folded = self.fold(log_table)
        thinned = {step: np.ascontiguousarray(folded[:, ::step]) for step in set(steps)}

        def run(index: int) -> Result:
            students, matrix, _ = self.blocks[index]
            table = thinned[steps[index]]
            if isinstance(matrix, np.ndarray):
                matrix = matrix.astype(table.dtype)
                log_likelihood = (table.T @ matrix.T).T  # this layout makes sums over states quick
            else:
                log_likelihood = matrix @ table
            return work(Block(students, matrix, steps[index]), log_likelihood)

        return in_threads(run, range(len(self.blocks)))

    def gather(self, parts: Iterator[np.ndarray]) -> np.ndarray:
        """Put each block's rows back into the order of the students."""
        stacked = np.concatenate(list(parts))
        everyone = np.arange(self.n_students)
        ordered = np.zeros((self.n_students, *stacked.shape[1:]), stacked.dtype)
        ordered[np.concatenate([everyone[block.students] for block in self.blocks])] = stacked
        return ordered

    def only(self, wanted: np.ndarray) -> "Answers":
        """The same, with only the `wanted` students in its blocks. `gather` gives the others 0."""
        fewer, everyone = copy(self), np.arange(self.n_students)
        fewer.blocks = [
            Block(everyone[students][rows], (m.tocsr() if sparse.issparse(m) else m)[rows])
            for students, m, _ in self.blocks
            if len(rows := np.flatnonzero(wanted[students]))
        ]
        return fewer


def by_rows(
    values: np.ndarray, row: np.ndarray, column: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_array:
    """A sparse matrix for products, which need neither sorted rows nor repeats merged."""
    if (row[1:] >= row[:-1]).all():  # as in most logs, so only the rows' starts are to be found
        starts = row.searchsorted(np.arange(shape[0] + 1, dtype=row.dtype)).astype(column.dtype)
        return sparse.csr_array((values, column, starts), shape, copy=True)
    entries = sparse.coo_array((values, (row, column)), shape)
    entries.has_canonical_format = True  # or SciPy sorts, which takes most of the time
    return entries.tocsr()


def in_reading_order(matrix: sparse.csr_array) -> sparse.sparray:
    """Of its students and the table, a block reads the larger in order, the other at random."""
    n_students, width = matrix.shape
    if n_students > width:
        return matrix
    if n_students <= TILE:
        return matrix.tocsc()
    # Tile after tile, by column within each. Only the COO format can keep that order.
    return sparse.vstack([matrix[rows].tocsc() for rows in slices(0, n_students, TILE)], "coo")


def positions(responses: Responses, question_ids: pd.Index) -> np.ndarray:
    """Where each question of the responses stands in a bank, which must hold all answered ones."""
    found = question_ids.get_indexer(responses.question_ids).astype(np.int32)
    if (found < 0).any():
        if match_in_order(responses.question_ids, question_ids):
            return np.arange(len(found), dtype=np.int32)
        refuse_counting_from_1(responses.question_ids, question_ids)
        answered = np.bincount(responses.question, minlength=len(found)) > 0
        if len(unknown := responses.question_ids[(found < 0) & answered]):
            raise DataError(f"The bank has no parameters for the questions {some(unknown)}.")
    return found


def match_in_order(columns: pd.Index, question_ids: pd.Index) -> bool:
    """Whether `columns` are an array's 0, 1, ..., one for each of a bank's otherwise named ids."""
    from_0 = [str(j) for j in range(len(question_ids))]
    from_1 = [str(j + 1) for j in range(len(question_ids))]
    named_otherwise = list(question_ids) == from_1 or not question_ids.isin(from_0).any()
    in_order = list(columns) == from_0 and named_otherwise
    if in_order:
        warn("The answers' columns have no names, so they are matched to the items in order.")
    return in_order


def refuse_counting_from_1(columns: pd.Index, question_ids: pd.Index) -> None:
    """Refuse to match an array's columns 0, 1, ... by id to items that may be numbered from 1."""
    shared = question_ids[question_ids.isin(columns)]
    unnamed = len(shared) and list(columns) == [str(j) for j in range(len(columns))]
    if unnamed and "0" not in question_ids:
        raise DataError(
            f"The answers' columns have no names and count from 0, but the items {some(shared)} "
            "may count from 1. Name the columns by the items' ids, as in "
            "pd.DataFrame(answers, columns=ids), or name the items by letters and numbers."
        )
