import pyro
import torch

from irtlib.sparse.adam import Adam


def test_its_steps_are_those_of_torchs_adam():
    sizes, target = [0.3, 0.2, 0.05], torch.tensor([2.0, -1.0])
    with pyro.get_param_store().scope():
        ours, theirs = pyro.param("x", torch.zeros(2)), torch.zeros(2, requires_grad=True)
        adam = Adam(lambda name: {"x": size}[name], (0.7, 0.95))
        reference = torch.optim.Adam([theirs], betas=(0.7, 0.95))
        for size in sizes:
            ours.grad, theirs.grad = ours.detach() - target, theirs.detach() - target
            reference.param_groups[0]["lr"] = size
            adam([ours])
            reference.step()
    torch.testing.assert_close(ours, theirs)
    assert ours[0] > 0.5
