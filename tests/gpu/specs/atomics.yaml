spec: 1
about: Tickets and a float sum depend on the order of atomics, so only the keys can judge them.
buffers:
  x:      {type: float, size: 1000, init: random, read: once}
  total:  {type: float, size: 1, init: 0, expect: "sum(k, 0, 1000, x[k])", tolerance: auto}
  next:   {type: uint32_t, size: 1, init: 0, expect: 1000}
  wide:   {type: uint64_t, size: 1, init: 5, expect: 499505}
  halves: {type: half, size: 3, init: 0, expect: "i == 0 ? 334 : 333"}
  order:  {type: int, size: 1000, write: once}
launch: {grid: 10, block: 100}
kernel: |
  int at = blockIdx.x * 100 + threadIdx.x;
  atomicAdd(total, x[at]);
  atomicAdd(wide, (uint64_t)at);
  atomicAdd(halves + at % 3, (half)1.0f);
  order[atomicAdd(next, 1u)] = at;
