import signal
from itertools import count
from threading import Barrier, Event, main_thread

import pytest

from tallgrass.bulk.ordered_map import ordered_map


def test_calls_overlap_and_their_results_keep_the_order():
    together, done = Barrier(3), [Event() for _ in range(4)]
    done[3].set()

    def last_first(number):
        together.wait(60)
        done[number + 1].wait(60)
        done[number].set()
        return number

    assert list(ordered_map(last_first, range(3), jobs=3)) == [0, 1, 2]


def test_only_a_window_of_items_is_taken_behind_a_slow_call():
    full, over = Event(), Event()

    def call(number):
        if number >= 7:
            (full if number == 7 else over).set()
        return number or (full.wait(60) and not over.wait(0.1))

    results = ordered_map(call, count(), jobs=2)
    assert next(results) is True
    results.close()


@pytest.mark.parametrize(
    ("call", "items"), [(lambda n: 6 // n, [3, 2, 0, 1]), (int, (6 // n for n in [3, 2, 0, 1]))]
)
def test_an_error_is_raised_in_its_place(call, items):
    results = ordered_map(call, items, jobs=4)
    assert [next(results), next(results)] == [2, 3]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_ctrl_c_waits_for_no_call():
    go_on, ended = Event(), Event()

    def call(item):
        signal.pthread_kill(main_thread().ident, signal.SIGINT)
        go_on.wait(60)
        ended.set()

    with pytest.raises(KeyboardInterrupt):
        list(ordered_map(call, count(), jobs=1))
    assert not ended.is_set()
    go_on.set()
