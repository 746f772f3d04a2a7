"""Item features as one sparse matrix, with a row x_j for each question and columns in blocks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import svds

from irtlib.core import limits
from irtlib.core.errors import DataError, some, warn

COMPONENTS = 32  # a wider numeric block is cut to this many principal components
CODED_COLUMNS = 10  # up to this many whole-number columns may be codes, such as topic = 1, 2, 3

Block = tuple[sparse.csr_array, list[str]]  # [question, feature], and the features' names


@dataclass(frozen=True)
class Features:
    """x[question, feature]. The log's questions come first, then those only the table has."""

    question_ids: pd.Index
    x: sparse.csr_array
    names: pd.DataFrame  # the block and the feature of each column of x


def encode(table: pd.DataFrame, question_ids: pd.Index) -> Features:
    """Encode a table indexed by question id. One with no columns gives no features."""
    missing = question_ids.difference(table.index, sort=False)
    if len(missing) == len(question_ids):
        raise DataError(
            f"No question in the responses has item features. The responses have "
            f"{some(question_ids)}; the features have {some(table.index)}."
        )
    if len(missing):
        warn(f"{len(missing):,} questions have no item features: {some(missing)}.")
    ids = question_ids.append(table.index.difference(question_ids, sort=False))
    table = table.reindex(ids).reset_index(drop=True)

    blocks, unused = _blocks(table, ids)
    if unused:
        warn(
            f"The item features {some(unused)} contribute nothing, and are ignored. A column "
            "needs numbers that vary, or categories or tags that some questions share and others "
            "lack. Turn free text into tags or an embedding."
        )
    names = [(block, name) for block, (_, features) in blocks.items() for name in features]
    limits.check("item features", len(names), limits.FEATURES)
    limits.check("blocks of item features", len(blocks), limits.FEATURE_BLOCKS)
    x = sparse.hstack([x for x, _ in blocks.values()], format="csr", dtype=np.float32)
    return Features(ids, x, pd.DataFrame(names, columns=["block", "feature"]))


def _blocks(table: pd.DataFrame, ids: pd.Index) -> tuple[dict[str, Block], list[str]]:
    """Every block by name, and the columns that gave no feature."""
    numbers = table.select_dtypes(["number", "bool"]).astype(float)
    codes = numbers.loc[:, (numbers.fillna(0) % 1 == 0).all() & (numbers.nunique() > 2)]
    labels = table.drop(columns=numbers.columns)
    if codes.shape[1] <= CODED_COLUMNS:  # read both ways: the learned scales pick the useful one
        labels = labels.join(codes.astype("Int64"))

    blocks, unused = {}, list(numbers.columns[numbers.nunique() < 2])
    for name, column in labels.items():
        lists = column.dropna().astype(object).map(_entries)
        vectors = _embedding(lists)
        block = _tags(lists, len(ids)) if vectors is None else _numeric(vectors, ids)
        blocks[str(name)] = block
        if not block[1] and name not in numbers:
            unused.append(name)
    return blocks | {"(numeric)": _numeric(numbers, ids)}, unused


def _entries(cell: Any) -> Sequence[Any] | np.ndarray:
    """What a cell holds: a list, a list as a CSV file spells it, or text with ; between tags."""
    if isinstance(cell, set | frozenset):
        return sorted(cell, key=str)
    if isinstance(cell, list | tuple | np.ndarray):
        return np.ravel(cell) if isinstance(cell, np.ndarray) else cell
    text = str(cell).strip()
    if text[:1] + text[-1:] not in ("[]", "()", "{}"):
        return text.split(";")
    quoted = re.findall(r"""(['"])(.*?)\1""", text)
    if quoted:
        return [entry for _, entry in quoted]
    return re.split("[,;]", text[1:-1]) if re.search("[,;]", text) else text[1:-1].split()


def _embedding(lists: pd.Series) -> pd.DataFrame | None:
    """The lists as columns of numbers, unless they are tags: text, or distinct whole numbers."""
    lists = lists[lists.map(len) > 0]
    try:
        vectors = [np.asarray(entries, float) for entries in lists]
    except (TypeError, ValueError):
        return None
    lengths = set(map(len, vectors))
    if len(lengths) != 1 or lengths == {1}:
        return None
    x = np.array(vectors)
    are_codes = (x == x.round()).all() and np.diff(np.sort(x)).all()
    return None if are_codes else pd.DataFrame(x, lists.index, range(1, x.shape[1] + 1))


def _tags(lists: pd.Series, questions: int) -> Block:
    """One indicator per tag, in rows of unit length. A category is a single tag."""
    tags = lists.explode().dropna().astype(str).str.strip()
    pairs = tags[tags != ""].reset_index().set_axis(["row", "tag"], axis=1).drop_duplicates()
    uses = pairs.groupby("tag")["row"].transform("size")
    pairs = pairs[(uses > 1) & (uses < questions)]  # else it links no questions, or all
    tag, names = pd.factorize(pairs["tag"])
    row = pairs["row"].to_numpy()
    weight = np.bincount(row)[row] ** -0.5
    return sparse.csr_array((weight, (row, tag)), (questions, len(names))), list(names)


def _numeric(numbers: pd.DataFrame, ids: pd.Index) -> Block:
    """Standardized columns, in rows of unit length on average. A gap gets the column's mean."""
    numbers = numbers.reindex(range(len(ids)))
    if len(infinite := ids[np.isinf(numbers).any(axis=1)]):
        raise DataError(f"The item features of {some(infinite)} are infinite.")
    numbers = numbers.loc[:, numbers.max() > numbers.min()]
    x = ((numbers - numbers.mean()) / numbers.std(ddof=0)).fillna(0).to_numpy(float)
    names = list(map(str, numbers.columns))
    if min(x.shape) > COMPONENTS:
        directions, spread, _ = svds(x, COMPONENTS, random_state=0)
        x = (directions * spread)[:, ::-1]
        names = [f"component_{k + 1}" for k in range(COMPONENTS)]
    return sparse.csr_array(x / np.sqrt((x**2).sum() / len(x))), names
