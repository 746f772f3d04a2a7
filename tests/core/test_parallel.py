"""Borrowing NumPy's cores."""

from threading import Barrier, get_ident

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import irtlib
from irtlib.core.parallel import cores, in_threads


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.fixture(autouse=True)
def two_cores():
    irtlib.TwoPL().fit(irtlib.datasets.load("lsat7"))  # which loads every library
    with threadpool_limits(2, "blas"):
        yield


def test_loans_that_overlap_hand_the_cores_back_at_the_end():
    before, first, second = blas_threads(), cores.borrowed(), cores.borrowed()
    assert first.__enter__() == second.__enter__() == 2
    first.__exit__(None, None, None)
    assert 1 in blas_threads()
    second.__exit__(None, None, None)
    assert blas_threads() == before


def test_a_fit_that_fails_hands_the_cores_back():
    before = blas_threads()
    with pytest.raises(irtlib.DataError):
        irtlib.TwoPL(prior=None).fit([[1, 0], [1, 1], [1, 0]])
    assert blas_threads() == before


def test_a_part_may_be_split_again_and_stays_on_its_thread():
    def threads_used(_):
        return len({get_ident(), *in_threads(lambda _: get_ident(), range(4))})

    assert list(in_threads(threads_used, range(4))) == [1] * 4


def test_one_allowed_core_means_no_threads():
    with threadpool_limits(1, "blas"):
        assert set(in_threads(lambda _: get_ident(), range(4))) == {get_ident()}


def test_parts_run_side_by_side_within_a_loan():
    both = Barrier(2, timeout=10)
    with cores.borrowed():
        assert sorted(in_threads(lambda _: both.wait(), range(2))) == [0, 1]
