spec: 1
about: A sequence number may wrap, and only its low bits and its distance from the first are used.
params:
  back: {type: uint32_t, min: 0, max: UINT32_MAX}
  count: {type: uint32_t, min: 1, max: 1024}
buffers:
  slots: {type: int, size: 1024, write: at_most_once}
  order: {type: int, size: count, write: once}
launch: {grid: 1, block: 2}
kernel: |
  uint32_t head = UINT32_MAX - back;
  for (uint32_t s = head + threadIdx.x; s - head < count; s += 2) {
    slots[s & 1023] = 1;
    order[s - head] = 1;
  }
