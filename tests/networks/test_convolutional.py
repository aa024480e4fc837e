import pytest
import torch

from wordgan.networks.dcgan import build_dcgan_1, build_dcgan_2
from wordgan.networks.wgan_1d import build_wgan_1d
from wordgan.networks.wgan_2d import build_wgan_2d
from wordgan.objectives.adversarial import WassersteinGradientPenalty


@pytest.mark.parametrize(
    ("build_networks", "channels", "expected_counts"),
    [
        (build_wgan_1d, 512, [16_440_370, 13_164_033]),
        # The thesis's critic has 2,800 more, because its last layer spans more than one sample.
        (build_wgan_2d, 50, [5_055_151, 5_458_101 - 2_800]),
    ],
)
def test_full_size_wgan_parameter_counts_match_thesis(build_networks, channels, expected_counts):
    with torch.device("meta"):
        networks = build_networks((50, 50), 128, channels)
    counts = [sum(parameter.numel() for parameter in network.parameters()) for network in networks]
    assert counts == expected_counts


@pytest.mark.parametrize("build_networks", [build_dcgan_1, build_dcgan_2, build_wgan_1d, build_wgan_2d])
@pytest.mark.parametrize("size", [(50, 50), (9, 300), (1, 2), (33, 17)])
def test_output_shapes_are_correct_for_any_matrix_size(build_networks, size):
    generator, critic = build_networks(size, 6, 2)
    matrices = generator(torch.randn(3, 6))
    assert matrices.shape == (3, *size)
    assert critic(matrices).shape == (3,)


@pytest.mark.parametrize("build_networks", [build_wgan_1d, build_wgan_2d])
def test_wgan_critic_scores_are_independent_of_batch(build_networks):
    torch.manual_seed(0)
    _, critic = build_networks((20, 10), 6, 4)
    matrices = torch.randn(4, 20, 10)
    single_scores = torch.cat([critic(matrix[None]) for matrix in matrices])
    assert torch.allclose(critic(matrices), single_scores, atol=1e-4)
    assert single_scores.std() > 0.01


def test_custom_relu_matches_pytorch_relu_under_gradient_penalty():
    _, critic = build_wgan_1d((8, 5), 6, 4)
    real, fake = torch.randn(2, 3, 8, 5)

    def compute_gradients():
        torch.manual_seed(0)
        loss = WassersteinGradientPenalty(10).critic_loss(critic, real, fake)["loss"]
        return torch.autograd.grad(loss, list(critic.parameters()))

    gradients = compute_gradients()
    for block in critic.layers[2:-2]:
        block.branch[0] = block.branch[2] = torch.nn.ReLU()
    torch.testing.assert_close(gradients, compute_gradients())


@pytest.mark.parametrize(("scales_input", "expected_gain"), [(False, 1), (True, 0.3**5)])
def test_wgan_1d_scales_the_selected_path(scales_input, expected_gain):
    generator, _ = build_wgan_1d((4, 3), 6, 2, scales_input)
    blocks = generator.layers[2:-1]
    for parameter in blocks.parameters():
        torch.nn.init.zeros_(parameter)
    torch.testing.assert_close(blocks(torch.ones(1, 2, 4)), torch.full((1, 2, 4), float(expected_gain)))
