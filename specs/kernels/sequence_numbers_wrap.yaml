# verify: ok
# sim: ok
spec: 1
about: A queue's head counter may wrap past 2^32; only its low bits pick the slot.
params:
  head: {type: uint32_t, min: 0, max: UINT32_MAX}
  count: {type: uint32_t, min: 1, max: 1024}
buffers:
  slots: {type: int, size: 1024, write: at_most_once}
  order: {type: int, size: count, write: once}
launch: {grid: 1, block: 128}
kernel: |
  uint32_t tail = head + count;
  for (uint32_t s = head + threadIdx.x; s - head < tail - head; s += blockDim.x) {
    slots[s & 1023] = 1;
    order[s - head] = 1;
  }
cases:
  - {head: 4294967000, count: 700}
