"""The envs: one episode core, behind Gymnasium's two APIs and that of stable-baselines3.

Begin with `single.py`, which calls `core.py`, which calls the compiled functions in `steps.py`.
These terms are used throughout.

stimulus
    One arrangement of the ball and its surroundings, with a right answer.
trial
    One showing of a stimulus. Trials are numbered, and a *design* generates fresh ones.
scene
    A place in an episode at which a trial is shown. Most episodes have one scene. The observation
    called "scene" is another thing: it adds a *percept*, which is a noisy view of the whole trial.
sample
    What one simulation returns: a vote, the place where the ball landed, and the work it took.
kernel
    The compiled function that draws a built-in model's samples. It reads a *kernel input* for each
    trial, which is a record of what it needs, such as where the ball starts.
slot
    One env's place in the core's arrays.
"""
