import threading

from threadpoolctl import threadpool_limits

from irtlib.core.parallel import _blas, in_threads, serial_algebra


def threads():
    return {library.get_num_threads() for library in _blas()}


def test_parts_still_share_the_cores_while_linear_algebra_is_held_to_one():
    both = threading.Barrier(2, timeout=10)
    with threadpool_limits(2, "blas"), serial_algebra():
        assert sorted(in_threads(lambda _: both.wait(), range(2))) == [0, 1]
        assert threads() == {1}


def test_the_threads_come_back_when_holds_overlap():
    first, second = serial_algebra(), serial_algebra()
    with threadpool_limits(2, "blas"):
        assert first.__enter__() == second.__enter__() == 2
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == {2}
