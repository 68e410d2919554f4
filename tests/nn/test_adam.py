import pytest
import torch

from reprolib.nn.adam import AdamW


@pytest.mark.parametrize("warm_up", [0, 1, 5])
def test_its_steps_are_those_of_torchs_optimiser_and_schedule(warm_up):
    torch.manual_seed(0)
    start, targets = torch.randn(3, 4), torch.randn(9, 4)
    ours, theirs = ([row.clone().requires_grad_() for row in start] for _ in range(2))
    optimisers = AdamW(ours, 0.1, 0.3, warm_up), torch.optim.AdamW(theirs, 0.1, weight_decay=0.3)
    schedule = torch.optim.lr_scheduler.LinearLR(optimisers[1], 1 / max(warm_up, 1), total_iters=warm_up)
    for target in targets:
        for (first, second, _), optimiser in zip((ours, theirs), optimisers, strict=True):
            optimiser.zero_grad()
            (first * second - target).square().sum().backward()
            optimiser.step()
        schedule.step()
        torch.testing.assert_close(ours, theirs)
    assert not ours[0].equal(start[0]) and ours[2].equal(start[2])
