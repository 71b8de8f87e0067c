# proves: race deadlock
# slip: __syncthreads(); // all have read the count
# with: ;
# breaks: race
spec: 1
about: The elements that pass a test get their places from a counter in shared memory.
params:
  tiles: {min: 1, max: 1 << 16}
buffers:
  x:      {type: float, size: [tiles, 128], init: random}
  y:      {type: float, size: [tiles, 128]}
  counts: {type: int, size: tiles, write: once}
launch: {grid: "min(tiles, 8)", block: 128}
kernel: |
  __shared__ unsigned count;
  for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
    if (threadIdx.x == 0) count = 0;
    __syncthreads();
    float v = x[tile * 128 + threadIdx.x];
    if (v > 0) {
      unsigned place = atomicAdd(&count, 1);
      if (place < 128) y[tile * 128 + place] = v;
    }
    __syncthreads();
    if (threadIdx.x == 127) counts[tile] = count;
    __syncthreads(); // all have read the count
  }
