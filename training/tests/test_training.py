import json
from pathlib import Path

import pytest
import torch
from safetensors import safe_open

from trainer.__main__ import predict, train
from trainer.examples import Chat, Segment
from trainer.training import STEPS_A_CHECKPOINT, Run, Schedule


def trained(job, name, **changes):
    out = Path(job["out"]).with_stem(name)
    train(job | changes | {"out": str(out)})
    return out


def test_the_adapter_learns_its_data(job, capsys):
    out = trained(job, "learnt", steps=300)
    capsys.readouterr()
    predict(
        job
        | {
            "start": str(out),
        }
    )
    answers = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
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


def test_an_adapter_keeps_its_start_in_the_local_layers(job):
    start = trained(job, "start", localLayers=0)
    out = trained(job, "next", start=str(start))
    with safe_open(start, "pt") as before, safe_open(out, "pt") as after:
        names = after.keys()
        same = {(n[7], before.get_tensor(n).equal(after.get_tensor(n))) for n in names if n.endswith(".b")}
        assert same == {("0", True), ("1", False), ("2", False)}
        assert json.loads(after.metadata()["yeanay"]) == job["adapter"]


def test_going_on_from_an_adapter_begins_at_its_answers(job):
    start = trained(job, "start")
    assert trained(job, "same", start=str(start), steps=0).read_bytes() == start.read_bytes()


def test_two_passes_see_every_chat_twice():
    chats = [Chat([Segment([token], [0], [])], [], []) for token in range(6)]
    seen = [chat.pieces[0].ids[0] for batch in Schedule(1, 6, 2, 1).batches(chats) for chat in batch]
    assert sorted(seen) == sorted(2 * list(range(6)))


def test_the_rate_warms_up_and_runs_out():
    rates = [Schedule(1, 100, 2, 1).rate(step) for step in (0, 14, 50, 99)]
    assert rates == pytest.approx([1 / 15, 0.86, 0.5, 0.01])
