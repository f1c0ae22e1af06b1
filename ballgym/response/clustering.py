"""Uncertainty that allows for the stimuli and the people being samples.

A posterior treats trials as independent once the model has had its say. No model is exactly true:
it misses something about each stimulus and each person, and all their trials share that error.
So a stimulus, or a person, is a cluster, and the variation between clusters is measured directly.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

from ballgym.arrays import Floats, Ints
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

    `by_group` is for each group of stimuli. `group_sizes` and `person_sizes` count their trials.
    """

    total: float
    by_person: Floats
    by_group: Floats
    by_trial: Floats
    person_sizes: Ints
    group_sizes: Ints

    @classmethod
    def of(cls, estimate: PeopleEstimate, trials: Trials, groups: Ints) -> "ClusterEvidence":
        """Return that of a fit to these trials. `groups` has the group of each stimulus."""
        by_trial = estimate.predict(trials)
        group = groups[trials.rows["stimulus"]]
        return cls(
            estimate.log_evidence,
            estimate.person_evidence,
            np.bincount(group, by_trial).astype(float),
            by_trial,
            np.bincount(trials.rows["person"], minlength=trials.people),
            np.bincount(group),
        )

    def temperature(self, other: "ClusterEvidence") -> float:
        """Return what the difference of two fits' log evidence is divided by (equation 10).

        If one of two models is true, the sampling variance of its lead is about twice that lead.
        Any more variance comes from what both models miss. Averaging the posterior probability
        over that excess, with MacKay's (1992) probit approximation, divides the log odds by this.
        """
        by_person = _variance_of_sum(self.by_person - other.by_person, self.person_sizes)
        by_group = _variance_of_sum(self.by_group - other.by_group, self.group_sizes)
        by_trial = len(self.by_trial) * float(np.var(self.by_trial - other.by_trial))
        # Both clusterings count the trials' own variance (Cameron, Gelbach & Miller, 2011).
        variance = max(by_person + by_group - by_trial, by_person, by_group)
        excess = max(variance - 2 * abs(self.total - other.total), 0)
        return float(np.sqrt(1 + np.pi / 8 * excess))


def _variance_of_sum(values: Floats, sizes: Ints) -> float:
    """Return the sampling variance of a sum over clusters, given each one's value and size."""
    return float((_centred(values, sizes) ** 2).sum())


def _centred(sums: Floats, sizes: Ints) -> Floats:
    """Return each cluster's sum, [cluster, ...], less its share of the total."""
    centred: Floats = sums - np.multiply.outer(sizes / sizes.sum(), sums.sum(axis=0))
    return centred


def robust_covariance(
    estimate: PeopleEstimate, covariance: Floats, trials: Trials, groups: Ints
) -> Floats:
    """Widen a posterior covariance by a sandwich estimator with two-way clusters (equation 9).

    The sandwich can only widen it. With few clusters, a narrower result would mostly be luck.

    Args:
        estimate: A fit to the trials, at which the gradients are taken.
        covariance: [term, term]: the posterior covariance of the group's values.
        groups: [stimulus]: its group. Variants of one stimulus are one cluster.
    """
    process = estimate.process
    free = process.free
    varying = varying_terms(estimate, trials)
    sums = sum_by_person(estimate, trials)
    profile = profile_people(sums, person_step(estimate, sums, varying), varying)
    information = group_information(estimate, profile)

    # How much more the gradient varies between clusters than the model expects.
    person_sizes = np.bincount(trials.rows["person"], minlength=trials.people)
    by_person = _sums_by_person(estimate, profile)
    bread = covariance[np.ix_(free, free)]
    expected = np.linalg.inv(bread) - np.diag(process.prior_precision)
    person_excess = _jackknife_variance(by_person, person_sizes, free, information) - expected

    by_group = _sums_by_group(estimate, profile, varying, trials, groups)
    group_sizes = np.bincount(groups[trials.rows["stimulus"]], minlength=len(by_group.gradient))
    expected = by_group.curvature.sum(axis=0)[np.ix_(free, free)]
    group_excess = _jackknife_variance(by_group, group_sizes, free, information) - expected

    # The contrasts are widened apart from the other terms, whose many noisy variances would
    # otherwise leak into the test of a difference.
    excesses = [bread @ excess @ bread for excess in (person_excess, group_excess)]
    clusters = [int(np.count_nonzero(sizes)) for sizes in (person_sizes, group_sizes)]
    is_contrast = np.array([bool(process.terms[index].contrast_of) for index in free], bool)
    stretch = np.eye(len(covariance))
    for members in (is_contrast, ~is_contrast):
        if members.any():
            block = np.ix_(members, members)
            block_stretch = _stretch(bread[block], [excess[block] for excess in excesses], clusters)
            stretch[np.ix_(free[members], free[members])] = block_stretch
    return stretch @ covariance @ stretch.T


def _sums_by_person(estimate: PeopleEstimate, profile: Profile) -> GradientSums:
    """Return each person's profiled sums, averaged over the strategies that they may follow."""
    gradient = np.einsum("sp,spi->pi", estimate.weights, profile.gradient)
    curvature = np.einsum("sp,spij->pij", estimate.weights, profile.curvature)
    return GradientSums(estimate.person_evidence, gradient, curvature)


def _sums_by_group(
    estimate: PeopleEstimate, profile: Profile, varying: Ints, trials: Trials, groups: Ints
) -> GradientSums:
    """Return the sums, for each group of stimuli, of the trials' efficient scores.

    A trial's efficient score is its gradient, less the part that its person's offsets absorb.
    """
    process = estimate.process
    sums = GradientSums.zeros((groups.max() + 1,), len(process.terms))
    for part in in_parts(trials):
        person = part.rows["person"]
        scores = np.zeros((len(part), len(process.terms)))
        for strategy, weights in enumerate(estimate.weights):
            gradient = process.log_likelihood(part, estimate.values(strategy), strategy).gradient
            absorbed = np.zeros_like(gradient)
            for offset, term in enumerate(varying):
                absorbed += gradient[:, term, None] * profile.compensation[strategy, person, offset]
            scores += weights[person, None] * (gradient - absorbed)
        add_trials(np.zeros(len(part)), scores, groups[part.rows["stimulus"]], sums)
    return sums


def _jackknife_variance(sums: GradientSums, sizes: Ints, free: Ints, information: Floats) -> Floats:
    """Return the variance of the total gradient, as [free, free], from each cluster's sums.

    A fit bends towards each cluster, and so hides part of its gradient. One Newton step with the
    cluster left out undoes that: this is the jackknife, or CR3, form of the sandwich's filling.
    """
    gradients = _centred(sums.gradient[:, free], sizes)
    without_cluster = information - sums.curvature[:, free[:, None], free]
    steps = np.linalg.solve(without_cluster, gradients[..., None])[..., 0]
    corrected = steps @ information
    variance: Floats = corrected.T @ corrected
    return variance


def _stretch(covariance: Floats, excesses: Sequence[Floats], clusters: Sequence[int]) -> Floats:
    """Return the matrix A for which A @ covariance @ A.T adds the positive part of each excess.

    An excess is estimated from so many `clusters`. Even if it is truly 0, its eigenvalues scatter
    with an SD of sqrt(dimensions / clusters), so they are soft-thresholded by that much.
    """
    root = np.linalg.cholesky(covariance)
    whiten = np.linalg.inv(root)
    design_effect = np.eye(len(covariance))
    for excess, count in zip(excesses, clusters, strict=True):
        values, axes = eigh(whiten @ excess @ whiten.T)
        scatter = np.sqrt(len(covariance) / count)
        design_effect += (axes * (values - scatter).clip(0)) @ axes.T
    values, axes = eigh(design_effect)
    stretch: Floats = root @ (axes * np.sqrt(values)) @ axes.T @ whiten
    return stretch
