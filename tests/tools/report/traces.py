"""Writes traces as docs/trace-format.md describes them. Times are microseconds."""
import json


class Trace:
    def __init__(self, workers=2, gpus=0, roof=None, **header):
        devices = [{"id": "cpu", "name": "Test CPU", "units": workers}]
        devices += [{"id": f"gpu:{i}", "name": "Test GPU", "units": 8} for i in range(gpus)]
        for device in devices[1:] if roof else []:
            device["roof"] = roof
        self.header = {"format": "hetra-trace", "version": 1, "program": "test", "window": 8192,
                       "scheduler": "auto", "split": "auto", "devices": devices, **header}
        self.events = []
        self.thread = self.lane("thread 0", "thread")
        self.workers = [self.lane(f"worker {i}", "worker", 0) for i in range(workers)]
        self.compute, self.copy, self.compiler = (
            [self.lane(role, role, 1 + i) for i in range(gpus)]
            for role in ("compute", "copy", "compiler"))

    def lane(self, name, role, device=None):
        lane = {"pid": 1 if device is None else 2 + device, "tid": len(self.events) + 1}
        args = {"name": name, "role": role} | ({} if device is None else {"device": device})
        self.add("M", "", "thread_name", lane, 0, args)
        return lane

    def add(self, ph, cat, name, lane, ts, args, **more):
        self.events.append(json.dumps(
            {"ph": ph, "cat": cat, "name": name, **lane, "ts": ts, **more, "args": args},
            ensure_ascii=False, separators=(",", ":")))

    def slice(self, cat, name, lane, start, end, **args):
        self.add("X", cat, name, lane, start, args, dur=round(end - start, 3))

    def instant(self, cat, name, time, **args):
        self.add("i", cat, name, self.thread, time, args)

    def task(self, id, name, worker, start, end, **args):
        args = {"id": id, "submitted": 0, **({"ready": start} if "after" in args else {}), **args}
        self.slice("task", name, self.workers[worker], start, end, **args)

    def launch(self, id, name, start, end, shares, flops=0, bytes=0, **args):
        """Shared between every worker and the first GPU, in these two shares."""
        parts = [{"device": device, "work": share, "flops": share * flops, "bytes": share * bytes}
                 for device, share in enumerate(shares)]
        self.instant("submit", name, start, id=id, submitted=start, ended=end, devices=[0, 1],
                     parts=parts, **args)
        for lane in [*self.workers, self.compute[0]]:
            self.slice("chunk", name, lane, start, end, id=id, range="[0, 64)")

    def phase(self, id, name, start, end):
        for ph, time in (("b", start), ("e", end)):
            self.add(ph, "phase", name, self.thread, time, {}, id=id)

    def text(self):
        header = json.dumps(self.header, ensure_ascii=False, separators=(",", ":"))
        return ('{"otherData":' + header + ',\n"displayTimeUnit":"ns","traceEvents":[\n'
                + ",\n".join(self.events) + "\n]}\n")


def diamond():
    """Its critical path is load, left, sum: all of its 8 ms. The workers are busy for 10 of 16."""
    trace = Trace()
    trace.task(1, "load", 0, 0, 1000)
    trace.task(2, "left", 0, 1000, 4000, after=[1])
    trace.task(3, "right", 1, 1000, 2000, after=[1])
    trace.instant("join", "join", 0, id=4, after=[2, 3])
    trace.task(5, "sum", 0, 4000, 8000, after=[4])
    trace.task(6, "aside", 1, 2000, 3000)
    trace.slice("wait", "wait", trace.thread, 0, 8000)
    return trace


def offload(kernel="axpy", buffer="x", phase="solve", **options):
    """A copy and a compilation, then two launches, of which the GPU takes 50% and then 75%."""
    trace = Trace(gpus=1, **options)
    trace.phase(1, phase, 0, 6000)
    trace.instant("submit", "start", 0, id=1, submitted=0, ended=0)
    trace.slice("transfer", buffer, trace.copy[0], 0, 2000, **{"from": 0}, to=1, bytes=4_000_000,
                buffer=1, buffer_bytes=4_000_000)
    trace.slice("compile", kernel, trace.compiler[0], 0, 1500)
    trace.launch(2, kernel, 2000, 4000, (0.5, 0.5), flops=32e6, bytes=16e6)
    trace.launch(3, kernel, 4000, 6000, (0.25, 0.75), flops=32e6, bytes=16e6, after=[2])
    trace.instant("eviction", buffer, 5000, device=1, bytes=1000, buffer=1)
    return trace
