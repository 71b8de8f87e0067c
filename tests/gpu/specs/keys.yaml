spec: 1
about: An update in place of a region, through a table, with one buffer's init made from another's.
buffers:
  seed:  {type: short, size: 300, init: random, align: 2}
  twice: {type: int, size: 300, init: "2 * seed[i]", region: "i < 200", write: once, expect: "twice[i] + 1"}
  order: {type: int, size: 200, init: random, values: {min: 0, max: 199, distinct: true}, read: once}
launch: {grid: 2, block: 100}
kernel: twice[order[blockIdx.x * 100 + threadIdx.x]] += 1;
