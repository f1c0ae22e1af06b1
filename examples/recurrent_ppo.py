"""Train a policy with a memory on the last vote alone, and set it beside Wald's test.

With observation="latest" the agent must count the votes for itself. This needs sb3-contrib.
Usage: python recurrent_ppo.py [STEPS]
"""

import sys

from sb3_contrib import RecurrentPPO

import ballgym


def train(steps):
    """Return a RecurrentPPO model, whose memory is an LSTM, after so many env steps."""
    env = ballgym.make_sb3_vec_env("ballgym/Hole-v0", n_envs=250, seed=0, observation="latest")
    model = RecurrentPPO(
        "MlpLstmPolicy",
        env,
        policy_kwargs={"lstm_hidden_size": 16, "net_arch": []},
        gamma=1,  # A discount would be a second cost of simulating.
        n_steps=8,
        batch_size=2000,
        n_epochs=4,
        learning_rate=0.01,
        ent_coef=0.05,  # With none, PPO settles on one vote before it finds what more are worth.
        seed=0,
        device="cpu",
    )
    return model.learn(steps)


if __name__ == "__main__":
    model = train(int(sys.argv[1]) if len(sys.argv) > 1 else 200_000)
    # Wald's test sees the counts of votes. Both agents meet the same episodes and simulations.
    recurrent = ballgym.evaluate(model)
    wald = ballgym.evaluate("wald")
    lead = recurrent.minus(wald)
    print(recurrent, wald, sep="\n\n")
    print(f"\nRecurrentPPO minus wald: {lead.mean:+.4f} ± {lead.se:.4f}")
