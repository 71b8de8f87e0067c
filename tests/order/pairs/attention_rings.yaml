# proves: race deadlock uninitialized
# slip: mbar_wait(&q_empty[0], round % 2 ^ 1);
# with: if (round < 3) mbar_wait(&q_empty[0], round % 2 ^ 1);
# breaks: race or deadlock
# slow
spec: 1
about: A query for each tile, and rings of keys and of values inside it.
params:
  tiles: {min: 1, max: 4096}
  steps: {min: 1, max: 1024}
buffers:
  q: {type: float, size: [tiles, 128], init: random}
  k: {type: float, size: [steps, 128], init: random}
  v: {type: float, size: [steps, 128], init: random}
  y: {type: float, size: [tiles, 128], write: once}
  qs: {type: float, size: 128, space: shared}
  ks: {type: float, size: [2, 128], space: shared}
  vs: {type: float, size: [2, 128], space: shared}
  q_full:  {type: mbarrier, size: 1, arrivals: 1}
  q_empty: {type: mbarrier, size: 1, arrivals: 128}
  k_full:  {type: mbarrier, size: 2, arrivals: 1}
  k_empty: {type: mbarrier, size: 2, arrivals: 128}
  v_full:  {type: mbarrier, size: 2, arrivals: 1}
  v_empty: {type: mbarrier, size: 2, arrivals: 128}
launch: {grid: "min(tiles, 8)", compute: 128, pad: {axis: x, threads: 32}}
kernel:
  loader:
    threads: padding
    code: |
      if (teamIdx != 0) return;
      int item = 0, round = 0;
      for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x, round++) {
        mbar_wait(&q_empty[0], round % 2 ^ 1);
        mbar_arrive_expect(&q_full[0], 512);
        bulk_copy(qs, &q[tile * 128], 512, &q_full[0]);
        for (int j = 0; j < steps; j++, item++) {
          int slot = item & 1, phase = item >> 1 & 1;
          mbar_wait(&k_empty[slot], phase ^ 1);
          mbar_arrive_expect(&k_full[slot], 512);
          bulk_copy(&ks[slot * 128], &k[j * 128], 512, &k_full[slot]);
          mbar_wait(&v_empty[slot], phase ^ 1);
          mbar_arrive_expect(&v_full[slot], 512);
          bulk_copy(&vs[slot * 128], &v[j * 128], 512, &v_full[slot]);
        }
      }
  math:
    threads: compute
    code: |
      int item = 0, round = 0;
      for (int tile = blockIdx.x; tile < tiles; tile += gridDim.x, round++) {
        float sum = 0;
        mbar_wait(&q_full[0], round % 2);
        for (int j = 0; j < steps; j++, item++) {
          int slot = item & 1, phase = item >> 1 & 1;
          mbar_wait(&k_full[slot], phase);
          float score = qs[teamIdx] * ks[slot * 128 + teamIdx];
          mbar_arrive(&k_empty[slot]);
          mbar_wait(&v_full[slot], phase);
          sum += score * vs[slot * 128 + teamIdx];
          mbar_arrive(&v_empty[slot]);
        }
        mbar_arrive(&q_empty[0]);
        y[tile * 128 + teamIdx] = sum;
      }
