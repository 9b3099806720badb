import numpy as np
import pytest

from listnet_fast.features.models.networks.prefix_tree import prefix_trees


def random_sequences(seed):
    """With many shared prefixes, some repeats, and a stem."""
    random = np.random.default_rng(seed)
    return [[7, 7, *random.integers(2, size=random.integers(9)).tolist()] for _ in range(40)]


@pytest.mark.parametrize("most", [1, 12, 40, 1000])
@pytest.mark.parametrize("seed", range(3))
def test_a_node_stands_for_one_prefix_and_sees_just_that(seed, most):
    sequences = random_sequences(seed)
    trees = prefix_trees(sequences, most)
    assert sorted(number for tree in trees for number in tree.paths) == list(range(40))
    for tree in trees:
        assert len(tree.tokens) <= most or len(tree.paths) == 1
        prefixes, visible = set(), tree.ancestors()
        for number, path in tree.paths.items():
            assert tree.depths[path].tolist() == list(range(len(path)))
            for length, node in enumerate(path, 1):
                assert tree.tokens[visible[node]].tolist() == sequences[number][:length]
                prefixes.add(tuple(sequences[number][:length]))
        assert len(prefixes) == len(tree.tokens)
        assert np.array_equal(tree.ancestors(2), visible[2:])
    assert (len(trees) == 1) == (most == 1000)


def test_a_list_just_too_large_for_one_tree_makes_two_of_like_size():
    sequences = [[0, number, 1, 1] for number in range(34)]
    small, large = sorted(len(tree.tokens) for tree in prefix_trees(sequences, 100))
    assert small + large == 2 + 3 * 34 and large - small < 10
