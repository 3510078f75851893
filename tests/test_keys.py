import numpy as np
import pytest

from ctc.keys import among, distinct, find_keys, numbered_from_zero, pack_keys, take_or, unpack_keys


def test_keys_unpack_to_their_pairs_and_sort_like_them():
    rng = np.random.default_rng(0)
    first = rng.choice([0, 1, 7, 2**31 - 1], 200).astype(np.int32)
    second = np.append(rng.integers(2**32, size=198), [0, 2**32 - 1]).astype(np.uint32)
    keys = pack_keys(first, second)
    np.testing.assert_array_equal(unpack_keys(keys), [first, second])
    np.testing.assert_array_equal(np.argsort(keys, kind="stable"), np.lexsort((second, first)))


def test_absent_keys_are_found_at_minus_one():
    wanted = np.array([-1, 3, 4, 8, 9])
    assert find_keys(np.array([3, 5, 8]), wanted).tolist() == [-1, 0, -1, 2, -1]
    assert find_keys(np.zeros(0, int), wanted).tolist() == [-1] * 5


def test_minus_one_takes_the_fill():
    assert take_or(np.array([5, 6]), np.array([1, -1, 0]), 9).tolist() == [6, 9, 5]
    assert take_or(np.zeros(0, bool), np.array([-1]), True).tolist() == [True]


@pytest.mark.parametrize("count", [0, 1, 200])
def test_the_quick_routines_agree_with_numpy(count):
    indices, others = np.random.default_rng(0).integers(500, 700, (2, count))
    values, places = np.unique(indices, return_inverse=True)
    np.testing.assert_array_equal(distinct(indices), values)
    np.testing.assert_array_equal(numbered_from_zero(indices), places)
    for some in others, others[:0]:
        np.testing.assert_array_equal(among(indices, some), np.isin(indices, some))
