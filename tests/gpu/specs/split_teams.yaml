spec: 1
about: Two teams of one block each meet by themselves, and then as groups, in three dimensions.
buffers:
  x:     {type: int, size: [3, 64], init: random}
  y:     {type: int, size: [3, 64], write: once, expect: "x[191 - i]"}
  mid:   {type: int, size: [3, 64]}
  z:     {type: int, size: [3, 32], write: once, expect: "31 - i % 32"}
  stage: {type: int, size: 64, space: shared}
  spare: {type: int, size: 32, space: shared}
launch:
  grid: [1, 3]
  compute: [8, 4, 2]
  pad: {axis: z, threads: 32}
kernel:
  math:
    threads: compute
    code: |
      team_copy(stage, x + 64 * groupIdx, 64);
      team_sync();
      mid[64 * groupIdx + teamIdx] = stage[63 - teamIdx];
      group_sync();
      y[64 * groupIdx + teamIdx] = mid[64 * (2 - groupIdx) + teamIdx];
  helper:
    threads: padding
    code: |
      spare[teamIdx] = teamIdx;
      team_sync();
      z[32 * groupIdx + teamIdx] = spare[31 - teamIdx];
