# proves: race deadlock uninitialized
# slip: if (lane == 0) mbar_arrive(&empty[last]); // the tile's last
# with: if (lane == 0 && tile < 40) mbar_arrive(&empty[last]);
# breaks: deadlock
# slow
spec: 1
about: Persistent tiles, in which each warp frees a stage one step after it has used it.
params:
  tiles:  {min: 1, max: 4096}
  steps:  {min: 1, max: 256}
  stages: {min: 2, max: 8}
buffers:
  x:     {type: float, size: [tiles, steps, 128], init: random}
  y:     {type: float, size: [tiles, 128], write: once}
  ring:  {type: float, size: [stages, 128], space: shared}
  full:  {type: mbarrier, size: stages, arrivals: 1}
  empty: {type: mbarrier, size: stages, arrivals: 4}
launch: {grid: "min(tiles, 4)", compute: 128, pad: {axis: x, threads: 32}}
kernel:
  loader:
    threads: padding
    code: |
      if (teamIdx != 0) return;
      int slot = 0, phase = 1;
      for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x)
        for (int k = 0; k < steps; k++) {
          mbar_wait(&empty[slot], phase);
          mbar_arrive_expect(&full[slot], 512);
          bulk_copy(&ring[slot * 128], &x[(tile * steps + k) * 128], 512, &full[slot]);
          if (++slot == stages) { slot = 0; phase ^= 1; }
        }
  math:
    threads: compute
    code: |
      int slot = 0, phase = 0, lane = teamIdx % 32;
      for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        float sum = 0;
        int last = 0;
        for (int k = 0; k < steps; k++) {
          mbar_wait(&full[slot], phase);
          sum += ring[slot * 128 + teamIdx];
          __syncwarp();
          if (k > 0 && lane == 0) mbar_arrive(&empty[last]);
          last = slot;
          if (++slot == stages) { slot = 0; phase ^= 1; }
        }
        if (lane == 0) mbar_arrive(&empty[last]); // the tile's last
        y[tile * 128 + teamIdx] = sum;
      }
