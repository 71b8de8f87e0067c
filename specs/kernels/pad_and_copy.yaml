# verify: ok
# sim: ok
spec: 1
about: One role copies a tensor into a padded one, while the other zeroes the four margins.
params:
  h: {min: 1, max: 4096}
  w: {min: 1, max: 4096}
  pad: {min: 0, max: 16}
host: |
  int H = h + 2 * pad, W = w + 2 * pad;
buffers:
  in:  {type: float, size: [h, w], init: random, read: once}
  out: {type: float, size: [H, W], write: once}
launch: {grid: 9, block: 128}
kernel:
  copy:
    blocks: {first: 0, count: 8}
    code: |
      for (int i = groupIdx * 128 + teamIdx; i < h * w; i += groupDim * 128) out[(i / w + pad) * W + i % w + pad] = in[i];
  margins:
    blocks: {first: 8, count: 1}
    code: |
      for (int i = teamIdx; i < pad * W; i += 128) {
        out[i] = 0.0f;
        out[(H - pad) * W + i] = 0.0f;
      }
      for (int i = teamIdx; i < h * 2 * pad; i += 128) {
        int y = i / (2 * pad), x = i % (2 * pad);
        out[(y + pad) * W + (x < pad ? x : x + w)] = 0.0f;
      }
cases:
  - {h: 5, w: 7, pad: 2}
