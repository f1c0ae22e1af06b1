"""Train and evaluate with stable-baselines3 alone. Usage: python plain_sb3.py [STEPS]"""

import sys

from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy

import ballgym

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000

env = ballgym.make_sb3_vec_env("ballgym/Hole-v0", n_envs=256, seed=0)
model = PPO(
    "MlpPolicy",
    env,
    gamma=1,  # A discount would be a second cost of simulating.
    n_steps=32,
    batch_size=2048,
    n_epochs=4,
    learning_rate=3e-3,
    ent_coef=0.02,  # With none, PPO settles on one sample before it finds what more are worth.
    seed=0,
    device="cpu",
)
model.learn(steps)
model.save("plain_ppo.zip")

unseen = ballgym.make_sb3_vec_env("ballgym/Hole-v0", n_envs=256, seed=0, purpose="evaluate")
mean_return, _ = evaluate_policy(model, unseen, n_eval_episodes=20_480)
print(f"mean return {mean_return:.3f}; next, try: ballgym compare plain_ppo.zip")
