"""The models of people that `fit` chooses among by default, in the tasks of the papers."""

from ballgym.data.people import People
from ballgym.fitting.candidates import (
    LAPSE,
    LAPSE_PER_BOUNCE,
    MOTOR_SD,
    NOISE,
    Candidate,
    OneAgent,
    Optima,
    RuleClass,
    usual_candidates,
)
from ballgym.parameters import Parameter
from ballgym.physics.model import PRESETS, InternalModel
from ballgym_agents.built_in import SPRT, FallingThresholds, SymmetricSPRT

PRIOR_SD = Parameter("prior_sd", 40, 3000, -1)
SD_SCALE = Parameter("sd_scale", 0.2, 3)
EDGE_TOLERANCE = Parameter("edge_tolerance", -40, 120)

_SPRT, _FALLING, _OPTIMA = RuleClass(SPRT, "sprt"), RuleClass(FallingThresholds), Optima()
_PHYSICS, _PAPER = InternalModel(), PRESETS["hamrick2015"]
_WITH_PRIOR = InternalModel(prior_sd=_PAPER.prior_sd)
_PLAIN, _PRIOR = (*NOISE, EDGE_TOLERANCE), (PRIOR_SD, SD_SCALE)
_LAPSING, _GROWING = (*_PLAIN, LAPSE), (*_PLAIN, LAPSE, LAPSE_PER_BOUNCE)
_TOLERANCES = tuple({EDGE_TOLERANCE.name: px} for px in (0, 12, 25))

HOLE = [
    Candidate(name, model, free, family, _TOLERANCES)
    for name, model, free, family in [
        ("SPRT with lapses", _PHYSICS, _LAPSING, _SPRT),
        ("SPRT", _PHYSICS, _PLAIN, _SPRT),
        ("SPRT with growing lapses", _PHYSICS, _GROWING, _SPRT),
        ("SPRT with lapses and a prior", _WITH_PRIOR, (*_LAPSING, *_PRIOR), _SPRT),
        ("falling thresholds with lapses", _PHYSICS, _LAPSING, _FALLING),
        ("the optimum with lapses", _PHYSICS, _LAPSING, _OPTIMA),
        ("the optimum with growing lapses", _PHYSICS, _GROWING, _OPTIMA),
        ("the paper's model, refitted", _PAPER, (*NOISE, *_PRIOR), RuleClass(SymmetricSPRT)),
    ]
]
# The paddle goes to one draw from the belief.
_ONE_SAMPLE = OneAgent("fixed:1")
SMITH_VUL = Candidate("the paper's model, refitted", _WITH_PRIOR, (*NOISE, PRIOR_SD), _ONE_SAMPLE)


def default_candidates(people: People) -> list[Candidate]:
    """A rule or a model that the user names takes its place in the first of them."""
    if (task := people.task) == "hole":
        return HOLE
    if task == "red-green":  # From the authors' noise, since the default was chosen on smith2017.
        return usual_candidates(task, PRESETS["smith2017"], Parameter("horizon_s", 2, 50, 0.5))
    if task != "catch":
        return usual_candidates(task, task.default_model)
    if people.responses is None:
        # Means show only how wide the prior is beside the noise, so the noise is held.
        name = "the paper's model, with its prior refitted"
        return [Candidate(name, _WITH_PRIOR, (PRIOR_SD,), _ONE_SAMPLE)]
    free = *SMITH_VUL.free, SD_SCALE, MOTOR_SD
    return [
        Candidate("the model with an SD scale and motor noise", _WITH_PRIOR, free, _ONE_SAMPLE),
        SMITH_VUL,
    ]
