# verify: ok
# sim: ok
spec: 1
about: Warps copy whole hunks of 16-byte packs, then what is left in words, then in bytes.
params:
  bytes: {type: int64_t, min: 0, max: 1 << 30}
  warps: {min: 1, max: 20}
buffers:
  src: {type: uint8_t, size: bytes, init: random}
  dst: {type: uint8_t, size: bytes, write: once, expect: "src[i]"}
launch: {grid: 1, block: warps * 32}
kernel: |
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  int64_t behind = 0, ahead = bytes;
  int64_t hunks = ahead / 2048;
  for (int64_t h = warp; h < hunks; h += warps)
    for (int u = 0; u < 4; u++) {
      int64_t at = h * 2048 + u * 512 + lane * 16;
      *(int4 *)(dst + at) = *(const int4 *)(src + at);
    }
  behind += hunks * 2048;
  ahead -= hunks * 2048;
  int rotated = warp - (int)(hunks % warps);
  if (rotated < 0) rotated += warps;
  int thread = rotated * 32 + lane;
  for (int64_t w = thread; w < ahead / 4; w += blockDim.x) ((int *)(dst + behind))[w] = ((const int *)(src + behind))[w];
  behind += ahead & ~3ll;
  ahead &= 3;
  if (thread < ahead) dst[behind + thread] = src[behind + thread];
cases:
  - {bytes: 7003, warps: 2}
