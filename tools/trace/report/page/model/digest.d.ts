// What digest.cpp writes. Times are nanoseconds, and trace/analysis.hpp explains the figures.

interface Excerpt<Row> {
  count: number;  // of which `rows` are the first
  rows: Row[];
}

interface Device {
  id: string;
  name: string;
  lanes: number;
  busy: number;
  idle: number[];  // for each cause
  roof?: { flops: number, singleFlops: number, bytes: number };
}

interface Kernel {
  name: string;
  style: number;
  device: number;
  tasks: number;
  busy: number;
  declaredBusy: number;
  flops: number;
  bytes: number;
  single: boolean;
}

interface Digest {
  program: string;
  scheduler: string;
  split: string;
  platform: string;
  isCutOff: boolean;
  cpu: number;
  devices: Device[];
  start: number;
  end: number;
  tasks: number;
  joules: number;
  whyNoJoules: string;  // empty if there are any
  criticalPath: number;
  causes: string[];
  bounds: { kind: string, of: string, time: number }[];
  findings: { atStake: number, what: string, advice: string }[];
  legend: string[];
  tracks: { kind: string, label: string, device: number, count: number }[];
  splits: Excerpt<string>;
  kernels: Excerpt<Kernel>;
  declared: Excerpt<Kernel>;
  links: Excerpt<{
    from: number, to: number, copies: number, bytes: number, hiddenBytes: number, busy: number
  }>;
  phases: Excerpt<{ name: string, count: number, tasks: number, elapsed: number, busy: number }>;
}
