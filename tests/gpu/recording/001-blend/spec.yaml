spec: 1
about: Launch 1 of this kernel, as recorded on the NVIDIA H200.
target: h100
notes:
  - "kernel.ptx has the multiply-adds fused as ptxas does by default; for a program built with `ptxas --fmad=false`, make `file` unfused.ptx"
source:
  file: kernel.ptx
  kernel: "_Z5blendPf4Rows14CUtensorMap_st"
  arguments:
    - argument1
    - [buffer2, 2u, 0u]
    - map1
buffers:
  argument1: {type: float, size: 32}
  buffer3: {type: float, size: 48}
  buffer2: {type: pointer, size: 2, init: "i < 1 ? ((char *)(buffer3 + 16)) : ((char *)(buffer3))"}
tensor_maps:
  map1: {buffer: buffer3, size: [16, 3], strides: [64], box: [16, 2], swizzle: 0}
launch:
  grid: [1, 1, 1]
  block: [32, 1, 1]
  shared_bytes: 0
recording:
  version: 1
  before:
    argument1: argument1.before.npy
    buffer3: buffer3.before.npy
  after:
    argument1: argument1.after.npy
    buffer3: buffer3.before.npy
