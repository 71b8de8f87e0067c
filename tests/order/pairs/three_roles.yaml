# proves: race deadlock uninitialized
# slip: mbar_wait(&out_empty[k % 2], (k / 2 + 1) % 2);
# with: mbar_wait(&out_empty[k % 2], (k / stages + 1) % 2);
# breaks: race or deadlock
# slow
spec: 1
about: A loader, a group that computes and a group that stores, with a ring between each two.
params:
  tiles:  {min: 1, max: 1 << 16}
  stages: {min: 2, max: 6}
buffers:
  x:         {type: float, size: [tiles, 128], init: random}
  y:         {type: float, size: [tiles, 128], write: once}
  in:        {type: float, size: [stages, 128], space: shared}
  out:       {type: float, size: [2, 128], space: shared}
  in_full:   {type: mbarrier, size: stages, arrivals: 1}
  in_empty:  {type: mbarrier, size: stages, arrivals: 128}
  out_full:  {type: mbarrier, size: 2, arrivals: 128}
  out_empty: {type: mbarrier, size: 2, arrivals: 128}
launch: {grid: 1, block: 288}
kernel: |
  int t = threadIdx.x % 128, group = threadIdx.x / 128;
  if (group == 2) {
    for (int k = 0; t == 0 && k < tiles; k++) {
      int slot = k % stages;
      if (k >= stages) mbar_wait(&in_empty[slot], (k / stages - 1) % 2);
      mbar_arrive_expect(&in_full[slot], 512);
      bulk_copy(&in[slot * 128], &x[k * 128], 512, &in_full[slot]);
    }
  } else if (group == 0) {
    for (int k = 0; k < tiles; k++) {
      mbar_wait(&in_full[k % stages], k / stages % 2);
      float v = in[k % stages * 128 + t];
      mbar_arrive(&in_empty[k % stages]);
      mbar_wait(&out_empty[k % 2], (k / 2 + 1) % 2);
      out[k % 2 * 128 + t] = v * v;
      mbar_arrive(&out_full[k % 2]);
    }
  } else {
    for (int k = 0; k < tiles; k++) {
      mbar_wait(&out_full[k % 2], k / 2 % 2);
      y[k * 128 + t] = out[k % 2 * 128 + 127 - t];
      mbar_arrive(&out_empty[k % 2]);
    }
  }
