"""How balls move: their true paths, and the compiled kernels that simulate them with noise.

A rollout is one noisy simulation. A kernel runs a batch of them, called jobs, side by side. It
keeps each quantity (x, y, ...) as a short array with one entry, or lane, for each running rollout.
Each stage of the motion is a loop over the lanes that only chooses between values, and never jumps,
so the compiler turns it into SIMD instructions that move many balls at once. When a rollout ends,
its lane takes up the next job. A rollout depends on its key alone, and never on its lane.

Units are pixels, with y down. A heading is in degrees from +x towards +y.
"""
