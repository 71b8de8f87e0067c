# proves: race deadlock uninitialized result
# slip: if (k < tiles) { // math
# with: if (k < tiles || slot == 5) {
# breaks: race or deadlock or bounds
spec: 1
about: An outer loop counts the laps, and an inner one the stages.
params:
  tiles:  {min: 1, max: 1 << 16}
  stages: {min: 2, max: 8}
buffers:
  x:     {type: float, size: [tiles, 128], init: random}
  y:     {type: float, size: [tiles, 128], write: once, expect: "x[i]"}
  ring:  {type: float, size: [stages, 128], space: shared}
  full:  {type: mbarrier, size: stages, arrivals: 1}
  empty: {type: mbarrier, size: stages, arrivals: 128}
launch: {grid: 1, compute: 128, pad: {axis: x, threads: 32}}
kernel:
  loader:
    threads: padding
    code: |
      if (teamIdx != 0) return;
      for (int base = 0, phase = 1; base < tiles; base += stages, phase ^= 1)
        for (int slot = 0; slot < stages && base + slot < tiles; slot++) {
          mbar_wait(&empty[slot], phase);
          mbar_arrive_expect(&full[slot], 512);
          bulk_copy(&ring[slot * 128], &x[(base + slot) * 128], 512, &full[slot]);
        }
  math:
    threads: compute
    code: |
      for (int base = 0, phase = 0; base < tiles; base += stages, phase ^= 1)
        for (int slot = 0; slot < stages; slot++) {
          int k = base + slot;
          if (k < tiles) { // math
            mbar_wait(&full[slot], phase);
            if (k < tiles) y[k * 128 + teamIdx] = ring[slot * 128 + teamIdx];
            mbar_arrive(&empty[slot]);
          }
        }
