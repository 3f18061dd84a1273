"""Train the network that moves the demo's particles.

    pip install torch onnx
    python apps/demo/scripts/train-flow.py

It learns the flow map of the Langford (or Aizawa) system: given where a particle is
and a span of time, where the particle is after that time.
"""

import math
from pathlib import Path

import torch
from torch import Tensor, nn

MODEL = Path(__file__).resolve().parent.parent / "assets" / "flow.onnx"
SEED = 0
WIDTH = 48
STEPS = 30_000
BATCH = 256

# The network knows the flow within a ball, for spans up to LONGEST_TIME.
# src/flow/particles.ts keeps to the same limits.
CENTRE = torch.tensor([0, 0, 0.7])
RADIUS = 1.9
LONGEST_TIME = 0.05


def velocity(positions: Tensor) -> Tensor:
    x, y, z = (positions + CENTRE).unbind(1)
    rise = 0.6 + 0.95 * z - z**3 / 3 - (x**2 + y**2) * (1 + z / 4) + 0.1 * z * x**3
    return torch.stack([(z - 0.7) * x - 3.5 * y, 3.5 * x + (z - 0.7) * y, rise], 1)


def advance(positions: Tensor, times: Tensor) -> Tensor:
    """One step of the classical Runge-Kutta method."""
    k1 = velocity(positions)
    k2 = velocity(positions + times * k1 / 2)
    k3 = velocity(positions + times * k2 / 2)
    k4 = velocity(positions + times * k3)
    return positions + times * (k1 + 2 * k2 + 2 * k3 + k4) / 6


class FlowMap(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(4, WIDTH),
            nn.SiLU(),
            nn.Linear(WIDTH, WIDTH),
            nn.SiLU(),
            nn.Linear(WIDTH, 3),
        )

    def forward(self, positions: Tensor, times: Tensor) -> Tensor:
        mean_velocity = self.layers(torch.cat([positions, times / LONGEST_TIME], 1))
        return positions + times * mean_velocity


def sample(count: int) -> tuple[Tensor, Tensor]:
    directions = nn.functional.normalize(torch.randn(count, 3))
    positions = directions * RADIUS * torch.rand(count, 1).sqrt()
    return positions, torch.empty(count, 1).uniform_(0.001, LONGEST_TIME)


def velocity_error(network: FlowMap, count: int) -> Tensor:
    positions, times = sample(count)
    missed = network(positions, times) - advance(positions, times)
    return (missed / times).square().sum(1).mean()


def main() -> None:
    torch.manual_seed(SEED)
    torch.set_num_threads(1)
    network = FlowMap()
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=STEPS)
    for _ in range(STEPS):
        optimiser.zero_grad()
        velocity_error(network, BATCH).backward()
        optimiser.step()
        schedule.step()

    error = math.sqrt(velocity_error(network, 100_000).item())
    print(f"The velocity is off by {error:.4f} (root mean square) at new points")
    torch.onnx.export(
        network.eval(),
        sample(1),
        MODEL,
        input_names=["positions", "times"],
        output_names=["moved"],
        dynamic_axes={name: {0: "n"} for name in ("positions", "times", "moved")},
        opset_version=17,
        dynamo=False,
    )


if __name__ == "__main__":
    main()
