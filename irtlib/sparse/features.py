"""Item features as one sparse matrix, with a row x_j for each question and columns in blocks."""

from dataclasses import dataclass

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

    numbers = table.select_dtypes(["number", "bool"]).astype(float)
    if len(infinite := ids[np.isinf(numbers).any(axis=1)]):
        raise DataError(f"The item features of {some(infinite)} are infinite.")
    codes = numbers.loc[:, (numbers.fillna(0) % 1 == 0).all() & (numbers.nunique() > 2)]
    labels = table.drop(columns=numbers.columns)
    if codes.shape[1] <= CODED_COLUMNS:  # read both ways: the learned scales pick the useful one
        labels = labels.join(codes.astype("Int64"))

    blocks = {str(name): _tags(column) for name, column in labels.items()}
    blocks["(numeric)"] = _numeric(numbers)
    names = [(block, name) for block, (_, features) in blocks.items() for name in features]
    limits.check("item features", len(names), limits.FEATURES)
    limits.check("blocks of item features", len(blocks), limits.FEATURE_BLOCKS)
    x = sparse.hstack([x for x, _ in blocks.values()], format="csr", dtype=np.float32)
    return Features(ids, x, pd.DataFrame(names, columns=["block", "feature"]))


def _tags(column: pd.Series) -> Block:
    """One indicator per tag, in rows of unit length. A category is a single tag."""
    tags = column.dropna().astype(str).str.split(";").explode().str.strip()
    pairs = tags[tags != ""].reset_index().set_axis(["row", "tag"], axis=1).drop_duplicates()
    pairs = pairs[pairs["tag"].duplicated(keep=False)]  # a tag used once links no questions
    tag, names = pd.factorize(pairs["tag"])
    row = pairs["row"].to_numpy()
    weight = np.bincount(row)[row] ** -0.5
    return sparse.csr_array((weight, (row, tag)), (len(column), len(names))), list(names)


def _numeric(numbers: pd.DataFrame) -> Block:
    """Standardized columns, in rows of unit length on average. A gap gets the column's mean."""
    numbers = numbers.loc[:, numbers.max() > numbers.min()]
    x = ((numbers - numbers.mean()) / numbers.std(ddof=0)).fillna(0).to_numpy(float)
    names = list(map(str, numbers.columns))
    if min(x.shape) > COMPONENTS:
        directions, spread, _ = svds(x, COMPONENTS, random_state=0)
        x = (directions * spread)[:, ::-1]
        names = [f"component_{k + 1}" for k in range(COMPONENTS)]
    return sparse.csr_array(x / np.sqrt((x**2).sum() / len(x))), names
