import json
from pathlib import Path

import pytest
import torch
from safetensors import safe_open

from trainer.__main__ import decider_for, predict, train
from trainer.examples import pack
from trainer.training import STEPS_A_CHECKPOINT, Run, Schedule


def trained(job, name, **changes):
    out = Path(job["out"]).with_stem(name)
    train(job | changes | {"out": str(out)})
    return out


def test_the_adapter_learns_its_data(job, capsys):
    out = trained(job, "learnt", steps=150)
    capsys.readouterr()
    # With every layer frozen, the adapter is merged into the weights as the SDK merges it.
    predict(job | {"start": str(out), "frozenLayers": 3})
    answers = [json.loads(line)["probabilities"] for line in capsys.readouterr().out.splitlines()]
    assert [[round(first) for first, _ in chat] for chat in answers] == [[1, 0, 1], [1, 0, 0]] * 2


def test_a_seed_fixes_the_file_on_any_number_of_cores(job):
    cores = torch.get_num_threads()
    files = []
    for threads in (1, 3):
        torch.set_num_threads(threads)
        files.append(trained(job, f"on-{threads}").read_bytes())
    torch.set_num_threads(cores)
    assert files[0] == files[1] != trained(job, "reseeded", seed=2).read_bytes()


def test_an_interrupted_run_resumes_to_the_same_file(job, monkeypatch, capsys):
    update = Run._update

    def interrupt(run, gradients):
        if run.step == STEPS_A_CHECKPOINT + 2:
            raise KeyboardInterrupt
        update(run, gradients)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Run, "_update", interrupt)
        trained(job, "resumed")
    resumed = trained(job, "resumed")
    assert f"resuming after step {STEPS_A_CHECKPOINT}" in capsys.readouterr().out
    assert resumed.read_bytes() == trained(job, "whole").read_bytes()


def test_an_adapter_keeps_its_start_in_frozen_layers_and_drops_the_layers_past_its_own(job):
    start = trained(job, "start", frozenLayers=0)
    header = {"version": 1, "layers": 2}
    out = trained(job, "next", start=str(start), adapter=header)
    with safe_open(start, "pt") as before, safe_open(out, "pt") as after:
        names = after.keys()
        same = {(name.split(".")[2], before.get_tensor(name).equal(after.get_tensor(name))) for name in names}
        assert same == {("0", True), ("1", False)}
        assert json.loads(after.metadata()["yeanay"]) == header


def test_going_on_from_an_adapter_begins_at_its_answers(job):
    start = str(trained(job, "start"))
    chat = pack([[2, 4, 6, 7, 2, 8]], [])
    merged, trainable = (
        decider_for(job | {"start": start, "frozenLayers": n}).log_odds(chat) for n in (3, 1)
    )
    torch.testing.assert_close(trainable, merged, atol=1e-4, rtol=0)


def test_every_chat_is_seen_before_any_is_seen_again():
    chats = [pack([[token]], []) for token in range(6)]
    seen = [chat.tokens[0] for batch in Schedule(1, 6, 2, 1, 0).batches(chats) for chat in batch]
    assert sorted(seen[:6]) == sorted(seen[6:]) == list(range(6))


def test_the_rate_warms_up_and_runs_out():
    rates = [Schedule(1, 100, 1, 1, 0).rate(step) for step in (0, 14, 50, 99)]
    assert rates == pytest.approx([1 / 15, 0.86, 0.5, 0.01])
