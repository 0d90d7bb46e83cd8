import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from kinact_core.skeleton.joints import JOINTS
from kinact_models.backends.cpu import fused
from kinact_models.backends.cpu.engine import CpuEngine
from kinact_models.backends.cuda.engine import TorchEngine
from kinact_models.backends.cuda.graphs import MixedPrecision, training_pass
from kinact_models.backends.devices import choose_device, make_engine
from kinact_models.network import cell
from kinact_models.network.network import Network
from kinact_models.store.config import CELL_BOUND, FEATURES, ModelConfig, NetworkConfig
from support import COUNTS, ended, recognise

gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
joint_lists = st.lists(st.sampled_from(JOINTS), min_size=2, max_size=25, unique=True)
variants = st.builds(
    NetworkConfig,
    joints=joint_lists.map(lambda joints: tuple(joints[:5])),
    traversal=st.sampled_from(["tree", "chain", "double_chain"]),
    trust_gate=st.booleans(),
    link=st.booleans(),
    trust_lambda=st.sampled_from([0.5, 3.0]),
    layers=st.integers(1, 3),
    embedding=st.sampled_from([16, 32]),
    hidden=st.sampled_from([16, 48]),
)


def network_and_input(net, frames, batch):
    torch.manual_seed(0)
    network = Network(ModelConfig(labels=("idle", "a", "b"), network=net))
    return network, torch.randn(frames, batch, len(net.joints), FEATURES)


@given(variants, st.integers(1, 3), st.sampled_from([1, 2, 5, 13, 40, 100]))
def test_fused_equals_the_definition_in_values_and_gradients(net, frames, batch):
    network, x = network_and_input(net, frames, batch)
    # Cell states this large reach the bound, which has a gradient of its own.
    state = (torch.randn_like(network.initial_state(batch)) * 4).requires_grad_()
    inputs = [x.requires_grad_(), state, *network.parameters()]
    results = []
    for definition in (True, False):
        outputs = network(x, state, definition=definition)
        loss = sum((y * torch.arange(y.numel()).view(y.shape).sin()).sum() for y in outputs)
        results.append([*outputs, *torch.autograd.grad(loss, inputs)])
    for expected, got in zip(*results, strict=True):
        assert (got - expected).abs().max() <= 1e-4 * max(expected.abs().max(), 1)


def test_a_second_backward_pass_fails_rather_than_misleads():
    unit, state = cell.Cell(16, 16, True, 0.5), torch.zeros(3, 1, 16)
    loss = fused.sweep(unit, torch.randn(2, 3, 1, 16), state, state, True).h.sum()
    loss.backward(retain_graph=True)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@given(variants, st.sampled_from([1, 3, 30]))
def test_streamed_equals_whole_in_both_engines(net, batch):
    network, x = network_and_input(net, 4, batch)
    with torch.no_grad():
        whole = network(x, network.initial_state(batch), definition=True)
    for engine in (
        CpuEngine(network.to_model("m")),
        TorchEngine(network.to_model("m"), "cpu", (2, 8)),
    ):
        slots = [engine.new_slot() for _ in range(batch + 2)]
        rows = slots[:1:-1]
        for t, frame in enumerate(x.numpy()):
            logits, trust = engine.run(frame, rows)
            np.testing.assert_allclose(logits, whole.logits[t], atol=2e-5)
            np.testing.assert_allclose(trust, whole.trust[t], atol=2e-5)


def test_the_cell_state_stays_bounded_when_both_forget_gates_are_open():
    unit, state = cell.Cell(16, 16, False, 0.5), torch.zeros(5, 1, 16)
    torch.nn.init.constant_(unit.M.bias, 20)
    for sweep in cell.sweep, fused.sweep:
        assert sweep(unit, torch.zeros(80, 5, 1, 16), state, state, True).c.max() == CELL_BOUND


def test_a_freed_slot_starts_the_next_body_afresh(engine):
    x = np.ones((1, len(engine.model.info["joints"]), FEATURES), np.float32)
    slot = engine.new_slot()
    row, first = slot, engine.run(x, [slot])[0]
    engine.release(slot)
    slot = engine.new_slot()
    assert slot == row
    np.testing.assert_array_equal(engine.run(x, [row])[0], first)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=gpu)])
def test_padding_splitting_growing_and_reused_slots_change_no_result(engine, device):
    rng, joints = np.random.default_rng(0), len(engine.model.info["joints"])
    engines = CpuEngine(engine.model), TorchEngine(engine.model, device, (2, 4))
    bodies = []
    for _ in range(25):
        for body in [body for body in bodies if rng.random() <= 0.15]:
            bodies = [other for other in bodies if other is not body]
            for each, slot in zip(engines, body, strict=True):
                each.release(slot)
        bodies += [[each.new_slot() for each in engines] for _ in range(rng.integers(1, 5))]
        stepping = rng.permutation(len(bodies))[: rng.integers(1, len(bodies) + 1)]
        x = rng.normal(size=(len(stepping), joints, FEATURES)).astype(np.float32)
        expected, got = (e.run(x, [bodies[b][n] for b in stepping]) for n, e in enumerate(engines))
        np.testing.assert_allclose(np.hstack(got), np.hstack(expected), atol=1e-3)


def test_the_cell_compiles_as_one_graph():
    unit, parts = cell.Cell(16, 16, True, 0.5), torch.randn(5, 3, 16).unbind()
    compiled = torch.compile(unit, backend="aot_eager", fullgraph=True, dynamic=True)
    torch.testing.assert_close(compiled(*parts), unit(*parts))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=gpu)])
def test_mixed_precision_keeps_the_gradients_direction(device):
    network, x = network_and_input(NetworkConfig(), 3, 4)

    def gradient(forward):
        outputs = forward(x, network.initial_state(4))
        assert {output.dtype for output in outputs} == {torch.float32}
        parts = torch.autograd.grad(
            outputs[0].square().sum() + outputs[1].sum(), [*network.parameters()]
        )
        return torch.cat([part.flatten().cpu() for part in parts])

    exact = gradient(network)
    network, x = network.to(device), x.to(device)
    mixed = (
        training_pass(network, x, network.initial_state(4))
        if x.is_cuda
        else MixedPrecision(network)
    )
    assert torch.cosine_similarity(gradient(mixed), exact, dim=0) > 0.99


@gpu
def test_auto_takes_the_gpu_and_it_agrees_with_the_cpu(engine, frames):
    assert choose_device("auto").name == "cuda"
    assert recognise(make_engine(engine.model, "cuda"), frames)[-1]["counts"] == COUNTS


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a usable GPU")
def test_a_gpu_that_torch_cannot_use_is_reported(tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    device = choose_device("auto")
    assert device.name == "cpu"
    assert "unusable" in device.note


def test_weights_in_16_bits_change_no_event(engine, frames, monkeypatch):
    monkeypatch.setattr("kinact_models.backends.cpu.engine.HALF_FLOATS_FROM", 0)
    exact, halved = (ended(recognise(each, frames)) for each in (engine, CpuEngine(engine.model)))
    assert len(exact) == sum(COUNTS.values())
    for got, expected in zip(halved, exact, strict=True):
        assert got.pop("confidence") == pytest.approx(expected.pop("confidence"), abs=0.002)
        assert got == expected
