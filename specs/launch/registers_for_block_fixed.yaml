# verify: ok
# sim: ok
spec: 1
about: A block of 768 threads with its register count capped.
params:
  regs: {min: 24, max: 80}
launch: {grid: 64, block: 768, registers: regs}
cases:
  - {regs: 64}
  - {regs: 80}
