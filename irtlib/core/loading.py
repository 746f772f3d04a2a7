"""Open a saved fit of any kind."""

from irtlib.core import storage
from irtlib.core.errors import DataError
from irtlib.core.fit import Fit
from irtlib.em import DiagnosticFit, LogisticFit
from irtlib.experiment.baseline import QuestionMeanFit
from irtlib.sparse.fit import SparseFit


def load(path: storage.PathLike) -> Fit:
    """Read a fit written by ``fit.save(path)``. Reading runs no code from the file.

    Parameters
    ----------
    path : str or Path
        The saved file.

    Returns
    -------
    Fit
        Of the same kind as the one saved.

    Examples
    --------
    >>> import irtlib
    >>> fit = irtlib.Rasch().fit(irtlib.datasets.load("lsat6"))
    >>> fit.save("lsat.irt")
    >>> irtlib.load("lsat.irt").items.equals(fit.items)
    True
    """
    saved = storage.load(path)
    for fit_class in (LogisticFit, DiagnosticFit, SparseFit, QuestionMeanFit):
        if saved.get("kind") == fit_class.kind:
            return fit_class(**saved["fields"])
    raise DataError(f"{path} does not hold a fitted model.")
