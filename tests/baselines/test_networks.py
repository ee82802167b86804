import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from scipy.special import expit

from baselines.neuroevolution.noise import clipped_cauchy
from baselines.policies.controllers import Controllers, sigmoid
from baselines.policies.network import Network
from tests.baselines.copies import through_shared_memory


def test_the_papers_networks_have_200_and_448_weights_within_their_fan_in():
    assert [Network(8, 20).n_weights, Network(12, 32).n_weights] == [200, 448]
    weights = abs(Network(8, 20).random_weights(np.random.default_rng(0), 500))
    assert_allclose([weights[:, :160].max(), weights[:, 160:].max()], [8**-0.5, 20**-0.5], 1e-3)


def test_the_sigmoid_is_within_1e_5():
    x = np.linspace(-40, 40, 100_001, dtype=np.float32)
    assert_allclose(sigmoid(x), expit(x), atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    "network",
    [
        Network(8, 20),
        Network(13, 32, True),
        Network(9, 1, True),
        Network(30, 7, False, 1),
        Network(3, 6, True, 5),
        Network(8, 5, True, 9, discrete=True),
        Network(8, 4, True, 9 + 3, discrete=True),
        Network(30, 5, True, n_layers=2, rectified=True),
        Network(2, 9, False, 3, n_layers=3),
    ],
)
def test_controllers_match_plain_matrix_products(network):
    generator = np.random.default_rng(0)
    weights = generator.normal(size=(3, 19, network.n_weights))
    observations = generator.random((3, 19, network.n_inputs))
    controllers = Controllers(network, 3, 19)
    controllers.load(weights)

    def sums(inputs, matrix):
        return matrix @ np.append(inputs, [1] * network.biases)

    for index in np.ndindex(3, 19):
        units, rest = observations[index], weights[index]
        for _ in range(network.n_layers):
            own, rest = np.split(rest, [network.n_hidden * (len(units) + network.biases)])
            units = sums(units, own.reshape(network.n_hidden, -1))
            units = np.maximum(units, 0) if network.rectified else expit(units)
        outputs = expit(sums(units, rest.reshape(-1, network.n_outputs).T))
        expected = outputs.argmax() if network.discrete else 2 * outputs - 1
        if network.discrete and network.n_outputs > 9:
            expected = outputs[:9].argmax(), outputs[9:].argmax()
        assert_allclose(controllers.act(observations)[index], expected, atol=1e-4)


@pytest.mark.parametrize("rows", [[0] * 6, [0, 0, 1, 1, 2, 2], [0, 1]])
def test_one_team_for_all_worlds_acts_as_a_copy_for_each(rows):
    generator = np.random.default_rng(0)
    team, seen = generator.normal(size=(3, 200))[rows], generator.random((21, len(rows), 8))
    copies, one = (Controllers(Network(8, 20), 21, len(rows), each) for each in (None, team))
    copies.load([team] * 21)
    assert_array_equal(through_shared_memory(one).act(seen), copies.act(seen))


def test_controllers_take_arrays_of_any_form_and_copies_are_apart():
    network, generator = Network(8, 20), np.random.default_rng(0)
    weights, seen = (generator.normal(size=(2, 9, n)).astype(np.float32) for n in (200, 8))
    controllers = Controllers(network, 2, 9)
    controllers.load(weights)
    expected = controllers.act(seen).copy()
    forms = (
        np.asfortranarray,
        np.ndarray.tolist,
        through_shared_memory,
        lambda array: array.astype(">f4"),
        lambda array: array.repeat(2, axis=2)[..., ::2],
    )
    for form in forms:
        copy = through_shared_memory(controllers)
        assert_array_equal(copy.act(form(seen)), expected)
        copy.load(form(-weights))
        assert not np.array_equal(copy.act(seen), expected)
        assert_array_equal(controllers.act(seen), expected)
    for given in (seen.copy(), seen.astype(float)):  # overwritten between calls
        controllers.act(given)
        given[...] = seen[::-1]
        assert_array_equal(controllers.act(given).copy(), controllers.act(seen[::-1]))
    weights[1, 8, 199] = np.nan
    with pytest.raises(ValueError, match="a weight is NaN"):
        controllers.load(weights)


def test_mutations_have_the_quantiles_of_a_clipped_cauchy():
    bits = np.linspace(-(2**31), 2**31 - 1, 4001).astype(np.int32)
    expected = stats.cauchy(scale=0.5).ppf(bits / 2**32 + 0.5).clip(-10, 10)
    drawn = [clipped_cauchy(each) for each in bits]
    assert_allclose(drawn, expected, rtol=1e-5, atol=1e-9)
    assert_array_equal([drawn[0], drawn[-1]], [-10, 10])
