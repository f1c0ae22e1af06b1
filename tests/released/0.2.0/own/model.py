"""A model of a user's own, which the sweep in this folder was trained on."""

import ballgym


class Doubtful(ballgym.Model):
    def sample(self, stimuli, n, rng):
        return ballgym.Samples(vote=rng.random((len(stimuli), n)) < 0.7, bounces=1)
