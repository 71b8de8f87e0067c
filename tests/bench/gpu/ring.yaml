spec: 1
about: In each block a padded warp group feeds a ring of four 8 KiB stages. 1 GiB passes through.
params:
  blocks: 128
  items:  1024
  stages: 4
  width:  2048
buffers:
  x:     {type: float, size: [blocks, items, width], init: random}
  y:     {type: float, size: [blocks, items, width], write: once, expect: "x[i] + x[i]"}
  ring:  {type: float, size: [stages, width], space: shared}
  full:  {type: mbarrier, size: stages, arrivals: 1}
  empty: {type: mbarrier, size: stages, arrivals: 256}
launch:
  grid: blocks
  compute: 256
  pad: {axis: x, threads: 128}
  registers: 168
kernel:
  loader:
    threads: padding
    registers: 40
    code: |
      if (teamIdx != 0) return;
      for (int k = 0; k < items; k++) {
        int slot = k % stages;
        mbar_wait(&empty[slot], (k / stages + 1) % 2);
        mbar_arrive_expect(&full[slot], width * sizeof(float));
        bulk_copy(&ring[slot * width], &x[(blockIdx.x * items + k) * width], width * sizeof(float), &full[slot]);
      }
  math:
    threads: compute
    registers: 232
    code: |
      for (int k = 0; k < items; k++) {
        int slot = k % stages;
        mbar_wait(&full[slot], k / stages % 2);
        for (int at = 4 * teamIdx; at < width; at += 4 * 256) {
          float4 v = *(const float4 *)&ring[slot * width + at];
          v.x += v.x; v.y += v.y; v.z += v.z; v.w += v.w;
          *(float4 *)&y[(blockIdx.x * items + k) * width + at] = v;
        }
        mbar_arrive(&empty[slot]);
      }
