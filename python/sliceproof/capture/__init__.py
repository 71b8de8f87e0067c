"""Takes a test's Triton launches for all sizes, in a process of its own.

The test runs on fake tensors whose sizes are symbols. Each branch on a size leaves a guard, and Z3
picks the next sizes from outside the guards of all paths so far, until there are none.

    device       answers for a GPU that is not there
    backward     runs autograd's graph without its engine
    operators    follows what torch's operators put in tensors, and runs custom ones
    sizes        keeps a size symbolic through bit_length, next_power_of_2 and caches
    launcher     stands in for Triton's
    calls        a launch and its arguments
    trace        runs the test once, and holds its launches and guards
    expressions  sizes and guards, for Z3 and for a spec
    explore      covers the ranges, and checks each path against a run on plain integers
    region       a set of sizes, as ranges and conditions
    merge        finds the launches that one spec can stand for
    specs        writes them as specs
"""
