# verify: limits
# sim: limits
spec: 1
about: A block of 768 threads with whatever register count the compiler chose.
params:
  regs: {min: 24, max: 85}
launch: {grid: 64, block: 768, registers: regs}
cases:
  - {regs: 64}
  - {regs: 81}
