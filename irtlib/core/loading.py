"""Open a saved fit of any kind."""

from pkgutil import resolve_name

from irtlib.core import storage
from irtlib.core.errors import DataError
from irtlib.core.fit import Fit

FITS = {  # by name, so that opening one kind does not import what the others need
    "logistic": "irtlib.em:LogisticFit",
    "diagnostic": "irtlib.em:DiagnosticFit",
    "sparse": "irtlib.sparse:SparseFit",
    "dynamic": "irtlib.sparse.dynamic.fit:DynamicFit",
    "question_mean": "irtlib.experiment.baseline:QuestionMeanFit",
}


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
    for kind, fit_class in FITS.items():
        if saved.get("kind") == kind:
            return resolve_name(fit_class)(**saved["fields"])
    raise DataError(f"{path} does not hold a fitted model.")
