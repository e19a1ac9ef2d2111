import platform
from pathlib import Path

import pytest
import torch

from trainer.__main__ import decider_for
from trainer.attention import Mix
from trainer.examples import Chat, Segment, joined, read_chats
from trainer.frozen import frozen_product

needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the int8 kernel is for x86")


def test_a_claim_gets_the_answer_that_it_gets_alone(job):
    model = decider_for(job)
    long = Segment([3] * 300, [0] * 300, [])
    chats = [*read_chats(Path(job["chats"])), Chat([long], [Segment([4] * 40, [3] * 40, [[0, 0]])], [])]
    alone = torch.cat([model.log_odds(Chat(c.pieces, [claim], [])) for c in chats for claim in c.claims])
    assert len(set(alone.tolist())) == len(alone)
    torch.testing.assert_close(model.log_odds(joined(chats)), alone, atol=1e-4, rtol=0)


def test_the_fused_softmax_has_the_gradient_of_the_plain_one():
    inputs = [torch.randn(2, 3, 5, requires_grad=True), torch.randn(2, 5, 4, requires_grad=True)]
    plain = (inputs[0].softmax(-1) @ inputs[1], inputs[0].logsumexp(-1, keepdim=True))
    fused, upstream = Mix.apply(*inputs), [torch.randn_like(result) for result in plain]
    torch.testing.assert_close(fused, plain)
    torch.testing.assert_close(
        *(torch.autograd.grad(results, inputs, upstream) for results in (fused, plain))
    )


def test_in_bfloat16_the_gradients_of_a_row_of_scores_cancel_despite_a_large_shared_value():
    torch.manual_seed(0)
    scores = torch.randn(50, 40).requires_grad_()
    mixed, _ = Mix.apply(scores.bfloat16(), (torch.randn(40, 64) + 50).bfloat16())
    (gradient,) = torch.autograd.grad(mixed, scores, torch.randn_like(mixed))
    assert (gradient.sum(-1).abs() / gradient.abs().sum(-1)).max() < 0.01


def test_no_stands_at_even_odds_only_where_it_is_allowed(job):
    model = decider_for(job)
    chat = read_chats(Path(job["chats"]))[0]
    odds = model.log_odds(chat)
    statement, _, choice = model.log_probabilities(chat)
    torch.testing.assert_close(statement[0].exp(), odds[0].sigmoid())
    torch.testing.assert_close(choice.exp(), odds[2:].softmax(0))


@needs_x86
def test_int8_stays_near_float32_despite_a_huge_activation():
    torch.manual_seed(0)
    weight, x, upstream = torch.randn(96, 128), torch.randn(20, 128), torch.randn(20, 96)
    weight[:, 3] = 0
    x[:, 3] = 30
    x[0] *= 1000
    x.requires_grad_()
    exact, rough = (frozen_product(weight, precision)(x) for precision in ("float32", "int8"))
    assert ((rough - exact).norm(dim=1) / exact.norm(dim=1)).max() < 0.08
    exact, rough = (torch.autograd.grad(product, x, upstream)[0] for product in (exact, rough))
    assert (rough - exact).norm() / exact.norm() < 0.03
