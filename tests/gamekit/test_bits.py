import random

import numpy as np

from gamekit.jit import Compiled, bits, brief_kernel, nth_member


class Nothing(Compiled):
    state_layout = np.dtype([])


@brief_kernel
def both_ways(rules: Nothing, word: int, rank: int, is_portable: bool) -> int:
    return bits._nth_member_by_bytes(word, rank) if is_portable else nth_member(word, rank)


def test_the_nth_member_is_that_of_the_sorted_list_and_64_beyond_its_end():
    find, rng = both_ways.bind(Nothing()), random.Random(1)
    for size in [*range(65)] * 10:
        listed = sorted(rng.sample(range(64), size))
        word = sum(1 << member for member in listed) - (63 in listed) * (1 << 64)
        for is_portable in (False, True):
            found = [find(word, rank, is_portable) for rank in range(64)]
            assert found == listed + [64] * (64 - size)
