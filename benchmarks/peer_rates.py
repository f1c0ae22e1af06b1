"""Steps a second of gymnax and EnvPool, as JSON. `peers` runs it in their own environment.

Each is stepped from Python, as a training loop steps it, and may use every core.
"""

import json
import time
from importlib.metadata import version

import envpool
import gymnax
import jax
import numpy as np

NUM_ENVS = 1024
_SCRIPT_STEPS = 251
_SECONDS = 0.5


def rate(step, script):
    """Return the steps a second of a function that steps all the envs, after a warm-up."""
    for actions in script[:20]:
        step(actions)
    calls = 0
    started = time.perf_counter()
    while time.perf_counter() - started < _SECONDS:
        step(script[calls % len(script)])
        calls += 1
    return calls * NUM_ENVS / (time.perf_counter() - started)


def random_script(action_count):
    shape = (_SCRIPT_STEPS, NUM_ENVS)
    return np.random.default_rng(0).integers(action_count, size=shape, dtype=np.int32)


def gymnax_rate(name):
    env, parameters = gymnax.make(name)
    key = jax.random.key(0)
    _, states = jax.vmap(env.reset, (0, None))(jax.random.split(key, NUM_ENVS), parameters)

    @jax.jit
    def step_all(key, states, actions):
        key, step_key = jax.random.split(key)
        keys = jax.random.split(step_key, NUM_ENVS)
        observations, states, *outcomes = jax.vmap(env.step, (0, 0, 0, None))(
            keys, states, actions, parameters
        )
        return key, states, observations, outcomes

    def step(actions):
        nonlocal key, states
        key, states, observations, _ = step_all(key, states, actions)
        observations.block_until_ready()

    return rate(step, [jax.device_put(actions) for actions in random_script(env.num_actions)])


def envpool_rate(name):
    env = envpool.make(name, env_type="gymnasium", num_envs=NUM_ENVS)
    env.reset()
    return rate(env.step, random_script(env.action_space.n))


if __name__ == "__main__":
    rates = {
        f"gymnax {version('gymnax')}, CartPole": gymnax_rate("CartPole-v1"),
        f"gymnax {version('gymnax')}, BernoulliBandit": gymnax_rate("BernoulliBandit-misc"),
        f"EnvPool {version('envpool')}, CartPole": envpool_rate("CartPole-v1"),
    }
    print(json.dumps(rates))
