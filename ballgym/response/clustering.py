"""Uncertainty that allows for the stimuli and the people being samples.

A posterior treats trials as independent once the model has had its say. No model is exactly true:
it misses something about each stimulus and each person, and all their trials share that error.
So a stimulus, or a person, is a cluster, and the variation between clusters is measured directly.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from ballgym.arrays import Bools, Floats, Ints
from ballgym.response.estimate import PeopleEstimate
from ballgym.response.newton import (
    GradientSums,
    Profile,
    add_trials,
    group_information,
    in_parts,
    person_step,
    profile_people,
    sum_by_person,
    varying_terms,
)
from ballgym.response.trials import Trials


class ClusterEvidence(NamedTuple):
    """A fit's log evidence, and the parts of it that belong to each person, stimulus and trial.

    Variants of one stimulus count as one. `person_sizes` and `stimulus_sizes` count the trials.
    """

    total: float
    by_person: Floats
    by_stimulus: Floats
    by_trial: Floats
    person_sizes: Ints
    stimulus_sizes: Ints

    @classmethod
    def of(cls, estimate: PeopleEstimate, trials: Trials, clusters: Ints) -> "ClusterEvidence":
        """Return that of a fit to these trials. `clusters` has the cluster of each stimulus."""
        by_trial = estimate.predict(trials)
        cluster = clusters[trials.rows["stimulus"]]
        return cls(
            total=estimate.log_evidence,
            by_person=estimate.person_evidence,
            by_stimulus=np.bincount(cluster, by_trial).astype(float),
            by_trial=by_trial,
            person_sizes=np.bincount(trials.rows["person"], minlength=trials.people),
            stimulus_sizes=np.bincount(cluster),
        )

    def temperature(self, other: "ClusterEvidence") -> float:
        """Return what the difference of two fits' log evidence is divided by (equation 10).

        If one of two models is true, the sampling variance of its lead is about twice that lead.
        Any more variance comes from what both models miss. Averaging the posterior probability
        over that excess, with MacKay's (1992) probit approximation, divides the log odds by this.
        """
        by_person = _variance_of_sum(self.by_person - other.by_person, self.person_sizes)
        by_stimulus = _variance_of_sum(self.by_stimulus - other.by_stimulus, self.stimulus_sizes)
        by_trial = len(self.by_trial) * float(np.var(self.by_trial - other.by_trial))
        # Both clusterings count the trials' own variance (Cameron, Gelbach & Miller, 2011).
        variance = max(by_person + by_stimulus - by_trial, by_person, by_stimulus)
        excess = max(variance - 2 * abs(self.total - other.total), 0)
        return float(np.sqrt(1 + np.pi / 8 * excess))


def _variance_of_sum(values: Floats, sizes: Ints) -> float:
    """Return the sampling variance of a sum over clusters, given each one's value and size."""
    return float((_centred(values, sizes) ** 2).sum())


def _centred(sums: Floats, sizes: Ints) -> Floats:
    """Return each cluster's sum, [cluster, ...], less its share of the total."""
    centred: Floats = sums - np.multiply.outer(sizes / sizes.sum(), sums.sum(axis=0))
    return centred


class _Excess(NamedTuple):
    """What one kind of cluster adds to a covariance, and how many clusters that was measured on."""

    covariance: Floats
    clusters: int


def robust_covariance(
    estimate: PeopleEstimate, covariance: Floats, trials: Trials, clusters: Ints
) -> Floats:
    """Widen a posterior covariance C by a sandwich estimator with two-way clusters (equation 9).

    If the log-likelihood's gradient were off by g, the fitted values would be off by C @ g. So if
    the gradient's variance between clusters is greater by E than the model expects, the values'
    covariance is greater by C @ E @ C, which is the "sandwich".

    Args:
        estimate: A fit to the trials, at which the gradients are taken.
        covariance: [term, term]: the posterior covariance of `estimate.group`.
        clusters: [stimulus]: its cluster. Variants of one stimulus share one.
    """
    process = estimate.process
    free = process.free
    free_covariance = covariance[np.ix_(free, free)]
    varying = varying_terms(estimate, trials)
    sums = sum_by_person(estimate, trials)
    profile = profile_people(sums, person_step(estimate, sums, varying), varying)
    information = group_information(estimate, profile)

    def excess(by_cluster: GradientSums, cluster_of_trial: Ints, expected: Floats) -> _Excess:
        sizes = np.bincount(cluster_of_trial, minlength=len(by_cluster.gradient))
        measured = _jackknife_variance(by_cluster, sizes, free, information)
        sandwich = free_covariance @ (measured - expected) @ free_covariance
        return _Excess(sandwich, int(np.count_nonzero(sizes)))

    # The model already lets people differ. So between them it expects a variance as large as all
    # that the data say of the values, which is the posterior's precision less the prior's.
    expected_of_people = np.linalg.inv(free_covariance) - np.diag(process.prior_precision)
    of_people = excess(
        _sums_by_person(estimate, profile), trials.rows["person"], expected_of_people
    )

    # It takes a stimulus's trials as independent. So there it expects only their own variances.
    by_stimulus = _sums_by_stimulus(estimate, profile, varying, trials, clusters)
    expected_of_stimuli = by_stimulus.curvature.sum(axis=0)[np.ix_(free, free)]
    of_stimuli = excess(by_stimulus, clusters[trials.rows["stimulus"]], expected_of_stimuli)

    # The contrasts are widened apart from the other terms, whose many noisy variances would
    # otherwise leak into the test of a difference.
    is_contrast = np.array([bool(process.terms[index].contrast_of) for index in free], bool)
    stretch = np.eye(len(covariance))
    for members in (is_contrast, ~is_contrast):
        if members.any():
            block = _stretch(free_covariance, [of_people, of_stimuli], members)
            stretch[np.ix_(free[members], free[members])] = block
    return stretch @ covariance @ stretch.T


def _sums_by_person(estimate: PeopleEstimate, profile: Profile) -> GradientSums:
    """Return each person's profiled sums, averaged over the strategies that they may follow."""
    gradient = np.einsum("sp,spi->pi", estimate.weights, profile.gradient)
    curvature = np.einsum("sp,spij->pij", estimate.weights, profile.curvature)
    return GradientSums(estimate.person_evidence, gradient, curvature)


def _sums_by_stimulus(
    estimate: PeopleEstimate, profile: Profile, varying: Ints, trials: Trials, clusters: Ints
) -> GradientSums:
    """Return the sums, for each cluster of stimuli, of the trials' efficient scores.

    A trial's efficient score is its gradient, less the part that its person's offsets absorb.
    """
    process = estimate.process
    sums = GradientSums.zeros((clusters.max() + 1,), len(process.terms))
    for part in in_parts(trials):
        person = part.rows["person"]
        scores = np.zeros((len(part), len(process.terms)))
        for strategy, weights in enumerate(estimate.weights):
            gradient = process.log_likelihood(part, estimate.values(strategy), strategy).gradient
            absorbed = np.zeros_like(gradient)
            for offset, term in enumerate(varying):
                absorbed += gradient[:, term, None] * profile.compensation[strategy, person, offset]
            scores += weights[person, None] * (gradient - absorbed)
        add_trials(np.zeros(len(part)), scores, clusters[part.rows["stimulus"]], sums)
    return sums


def _jackknife_variance(sums: GradientSums, sizes: Ints, free: Ints, information: Floats) -> Floats:
    """Return the variance of the total gradient, as [free, free], from each cluster's sums.

    A fit bends towards each cluster, and so hides part of its gradient. One Newton step with the
    cluster left out undoes that, as a jackknife does. `information` is the whole fit's curvature.
    """
    gradients = _centred(sums.gradient[:, free], sizes)
    without_cluster = information - sums.curvature[:, free[:, None], free]
    steps = np.linalg.solve(without_cluster, gradients[..., None])[..., 0]
    corrected = steps @ information
    variance: Floats = corrected.T @ corrected
    return variance


def _stretch(covariance: Floats, excesses: Sequence[_Excess], members: Bools) -> Floats:
    """Return the A for which A @ C @ A.T is C plus the excesses. C is a block of `covariance`.

    It works in whitened units, in which C is the identity, so that an eigenvalue of an excess is
    the share by which a variance grows. Even where the true excess is 0, those eigenvalues scatter
    with an SD of sqrt(dimensions / clusters). Only what is above that counts, so nothing narrows.
    """
    block = np.ix_(members, members)
    dimensions = int(members.sum())
    root = np.linalg.cholesky(covariance[block])
    whiten = np.linalg.inv(root)
    widened = np.eye(dimensions)
    for excess in excesses:
        growths, axes = eigh(whiten @ excess.covariance[block] @ whiten.T)
        scatter = np.sqrt(dimensions / excess.clusters)
        widened += (axes * (growths - scatter).clip(0)) @ axes.T
    variances, axes = eigh(widened)
    square_root = (axes * np.sqrt(variances)) @ axes.T
    stretch: Floats = root @ square_root @ whiten
    return stretch
