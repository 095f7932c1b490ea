from federator.system.backoff import Backoff


def test_the_pause_doubles_up_to_the_longest_and_starts_over_after_a_success():
    backoff = Backoff(2, 9)
    assert [backoff.fail() for _ in range(5000)] == [2, 4, 8] + [9] * 4997
    backoff.reset()
    assert (backoff.left(), backoff.fail()) == (0, 2)


def test_what_is_left_of_a_pause_follows_the_callers_clock():
    times = iter([100, 101.5, 103])
    backoff = Backoff(2, 9, lambda: next(times))
    backoff.fail()
    assert [backoff.left(), backoff.left()] == [0.5, 0]
