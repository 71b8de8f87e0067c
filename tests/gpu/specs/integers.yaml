spec: 1
about: Every integer operation, with mixed widths and signs, on random operands.
buffers:
  a: {type: int64_t, size: 512, init: random}
  b: {type: uint32_t, size: 512, init: random, read: all}
  y: {type: uint64_t, size: [512, 16], write: once}
launch: {grid: [2, 2], block: [8, 4, 4]}
kernel: |
  int at = (blockIdx.y * 2 + blockIdx.x) * 128 + teamIdx;
  int64_t wide = a[at] >> 2;
  uint32_t word = b[at];
  short small = (short)wrapping(wide);
  int8_t tiny = (int8_t)(word >> 3);
  uint64_t *out = y + 16 * at;
  out[0] = small * tiny - word;
  out[1] = wide / (tiny | 1) + small % (tiny | 1);
  out[2] = word * word + (uint64_t)wide * word;
  out[3] = small < word;
  out[4] = (small >> (word & 15)) ^ (word << (tiny & 31));
  out[5] = ~tiny & wide | word;
  out[6] = min(small, tiny) + max(word, 77u);
  out[7] = ceil_div(small, 7) + ceil_div(word, 1000u);
  out[8] = -word;
  out[9] = !small || (tiny && word % 3);
  out[10] = tiny > 0 ? word : small;
  out[11] = (uint8_t)small + (uint16_t)tiny;
  out[12] = (uintptr_t)(b + at) % 256;
  out[13] = &out[13] - y;
  int table[4] = {3, 1, 4, 1};
  table[word % 4] += tiny;
  out[14] = table[small & 3];
  out[15] = 0;
  for (int k = 0; k < 9; k++) {
    if (k == 7) break;
    if (word >> k & 1) continue;
    word ^= k;
  }
