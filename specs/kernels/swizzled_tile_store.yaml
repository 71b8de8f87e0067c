# verify: ok
# sim: ok
spec: 1
about: Tiles are stored with the 128-byte swizzle, where address bits 4 to 6 are xored with bits 7 to 9.
params:
  tiles: {min: 1, max: 65536}
buffers:
  out: {type: uint8_t, size: tiles * 8192, write: once}
launch: {grid: tiles, block: 128}
kernel: |
  uint4 v;
  v.x = v.y = v.z = v.w = 0;
  for (int i = 0; i < 4; i++) {
    uint32_t offset = (i * 128 + threadIdx.x) * 16;
    offset ^= (offset & 0x380) >> 3;
    *(uint4 *)(out + blockIdx.x * 8192 + offset) = v;
  }
cases:
  - {tiles: 2}
