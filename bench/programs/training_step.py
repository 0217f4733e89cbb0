"""A transformer's training step: `large` fills the GPU, and `small` is launch-bound.

For each number on standard input it makes that many steps, and prints the milliseconds that they took.
With `torch.profiler` as a second argument it runs under that, and ends by printing the seconds that its summary took.
"""

import contextlib
import importlib
import sys
import time

torch = importlib.import_module("torch")
# The large step must keep the GPU busy for longer than a slow, traced host takes to launch it.
WIDTH_BATCH_AND_LENGTH = {"large": (1024, 64, 512), "small": (128, 4, 64)}


def main() -> None:
    width, batch, length = WIDTH_BATCH_AND_LENGTH[sys.argv[1]]
    layer = torch.nn.TransformerEncoderLayer(width, 8, 4 * width, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 6, enable_nested_tensor=False).cuda().bfloat16()
    optimiser = torch.optim.AdamW(model.parameters())
    inputs = torch.randn(batch, length, width, device="cuda", dtype=torch.bfloat16)

    def train(steps: int) -> float:
        start = time.perf_counter()
        # All launches then come from one thread, which the benchmark keeps on one core.
        with torch.autograd.set_multithreading_enabled(False):
            for _ in range(steps):
                optimiser.zero_grad()
                model(inputs).float().square().mean().backward()
                optimiser.step()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) * 1000

    train(3)
    with contextlib.ExitStack() as stack:
        profiler = None
        if "torch.profiler" in sys.argv:
            profiler = stack.enter_context(torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]))
        for line in sys.stdin:
            print(train(int(line)), flush=True)
        end = time.perf_counter()
    if profiler:
        profiler.key_averages().table()
        print(time.perf_counter() - end, flush=True)


if __name__ == "__main__":
    main()
