spec: 1
about: The chunks double up to a limit, so their offsets have no closed form.
params: {n: {min: 0, max: 1 << 28}, most: {min: 1, max: 1 << 20}}
buffers:
  y: {type: float, size: n, write: once}
launch: {grid: 1, block: 2}
kernel: |
  int chunk = 1;
  for (int at = 0; at < n;) {
    int take = min(chunk, n - at);
    for (int i = threadIdx.x; i < take; i += blockDim.x) y[at + i] = 0;
    at += take;
    chunk = min(2 * chunk, most);
  }
