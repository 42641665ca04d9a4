"""Records a PyTorch program's steps, with no change to its code.

Nightjar puts this folder first on PYTHONPATH. NIGHTJAR_TRACES names the folder for the traces. A step ends with each step
of the optimizer or, without one, with each call of the model. With NIGHTJAR_TRACE_WHOLE set, the whole run is recorded.
"""

import atexit
import importlib.machinery
import importlib.util
import os
import sys
import weakref
from typing import Any

STEPS = 10


class Recorder:
    def __init__(self, torch: Any) -> None:
        self.torch = torch
        self.profiler: Any = None
        self.clock: Any = None  # a weak reference to the optimizer or module whose calls end the steps
        self.has_optimizer = False
        self.ticks = 0
        self.module_hook: Any = None

    def watch_steps(self) -> None:
        from torch.optim.optimizer import register_optimizer_step_post_hook

        optimizer = self.torch.optim.Optimizer
        construct = optimizer.__init__

        def note_optimizer(*arguments: Any, **options: Any) -> None:
            self.has_optimizer = True
            construct(*arguments, **options)

        optimizer.__init__ = note_optimizer
        register_optimizer_step_post_hook(self.after_optimizer)
        self.module_hook = self.torch.nn.modules.module.register_module_forward_pre_hook(self.before_first_module)

    def before_first_module(self, module: Any, _inputs: Any) -> None:
        # A hook on every module would slow the host down, and break up what torch.compile makes.
        self.module_hook.remove()
        if not self.has_optimizer and not isinstance(module, self.torch.jit.ScriptModule):
            self.clock = weakref.ref(module)
            module.register_forward_hook(after_model)

    def after_optimizer(self, optimizer: Any, *_: Any) -> None:
        if self.clock is None or not isinstance(self.clock(), self.torch.optim.Optimizer):
            self.restart()
            self.clock = weakref.ref(optimizer)
        self.tick(optimizer)

    def tick(self, source: Any) -> None:
        if self.clock is None or source is not self.clock() or self.torch.compiler.is_compiling():
            return
        self.ticks += 1
        if self.ticks == 1:
            self.start(self.torch.profiler.schedule(wait=0, warmup=1, active=STEPS, repeat=1))
        elif self.profiler is not None:
            if self.ticks > 2:
                # The program's end leaves a last step that is no step.
                self.profiler.add_metadata_json("finishedSteps", str(self.ticks - 2))
            self.profiler.step()
            if self.ticks == STEPS + 2:
                self.stop()

    def start(self, schedule: Any = None) -> None:
        self.profiler = self.torch.profiler.profile(schedule=schedule, record_shapes=True, on_trace_ready=self.save)
        self.profiler.start()
        atexit.register(self.stop)

    def stop(self) -> None:
        profiler, self.profiler = self.profiler, None
        if profiler is not None:
            profiler.stop()

    def restart(self) -> None:
        """What ran before the first optimizer did was no step."""
        self.ticks = 0
        self.stop()
        if os.path.exists(self.path()):
            os.remove(self.path())

    def path(self) -> str:
        return os.path.join(os.environ["NIGHTJAR_TRACES"], f"rank{os.environ.get('RANK', '0')}-{os.getpid()}.json.gz")

    def save(self, profiler: Any) -> None:
        if self.ticks > 2 or "NIGHTJAR_TRACE_WHOLE" in os.environ:
            profiler.export_chrome_trace(self.path())


recorder: Any = None


def after_model(module: Any, *_: Any) -> None:
    """A plain function, so that a model that holds it can still be copied and saved."""
    recorder.tick(module)


class AfterTorch:
    """Waits for the program's own import, before which it may choose its GPUs."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = importlib.machinery.PathFinder.find_spec(name) if name == "torch" else None
        if spec is None or spec.loader is None:
            return None
        load = spec.loader.exec_module

        def load_and_watch(torch: Any) -> None:
            global recorder
            load(torch)
            recorder = Recorder(torch)
            if "NIGHTJAR_TRACE_WHOLE" in os.environ:
                recorder.start()
            else:
                recorder.watch_steps()

        spec.loader.exec_module = load_and_watch
        return spec


def run_hidden_sitecustomize() -> None:
    here = os.path.dirname(__file__)
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != here])
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


run_hidden_sitecustomize()
sys.meta_path.insert(0, AfterTorch())
