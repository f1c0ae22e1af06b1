"""The models of people that `fit` chooses among by default, in the tasks of the papers."""

from ballgym.data.people import People
from ballgym.fitting.candidates import PHYSICS_NOISES, Candidate, usual_candidates
from ballgym.fitting.families import Family, OneAgent, RuleClass, TunedFamily
from ballgym.fitting.policies import LAPSE, MOTOR_SD
from ballgym.parameters import Parameter
from ballgym.tasks.models import PRESETS, InternalModel
from ballgym_agents.built_in import SPRT, FallingThresholds, SymmetricSPRT

PRIOR_SD = Parameter("prior_sd", 40, 3000, power=-1)
SD_SCALE = Parameter("sd_scale", 0.2, 3)
EDGE_TOLERANCE = Parameter("edge_tolerance", -40, 120)
LAPSE_PER_BOUNCE = Parameter("lapse_per_bounce", 0, 0.6)
HORIZON = Parameter("horizon_s", 2, 50, power=0.5)

_PAPERS_MODEL = PRESETS["hamrick2015"]
_PHYSICS = InternalModel()
_WITH_PRIOR = InternalModel(prior_sd=_PAPERS_MODEL.prior_sd)
_TOLERANCES = tuple({EDGE_TOLERANCE.name: px} for px in (0, 12, 25))

_SPRT = RuleClass(SPRT, "sprt")
_OPTIMUM = TunedFamily("optimal")
_ONE_SAMPLE = OneAgent("fixed:1")  # The paddle goes to one draw from the belief.


def _hole_candidate(
    name: str, family: Family, *more: Parameter, model: InternalModel = _PHYSICS
) -> Candidate:
    """Return a candidate that fits the four noises, the edge tolerance, and any `more`."""
    return Candidate(name, model, (*PHYSICS_NOISES, EDGE_TOLERANCE, *more), family, _TOLERANCES)


HOLE = [
    _hole_candidate("SPRT with lapses", _SPRT, LAPSE),
    _hole_candidate("SPRT", _SPRT),
    _hole_candidate("SPRT with growing lapses", _SPRT, LAPSE, LAPSE_PER_BOUNCE),
    _hole_candidate(
        "SPRT with lapses and a prior", _SPRT, LAPSE, PRIOR_SD, SD_SCALE, model=_WITH_PRIOR
    ),
    _hole_candidate("falling thresholds with lapses", RuleClass(FallingThresholds), LAPSE),
    _hole_candidate("the optimum with lapses", _OPTIMUM, LAPSE),
    _hole_candidate("the optimum with growing lapses", _OPTIMUM, LAPSE, LAPSE_PER_BOUNCE),
    Candidate(
        "the paper's model, refitted",
        _PAPERS_MODEL,
        (*PHYSICS_NOISES, PRIOR_SD, SD_SCALE),
        RuleClass(SymmetricSPRT),
    ),
]
SMITH_VUL = Candidate(
    "the paper's model, refitted", _WITH_PRIOR, (*PHYSICS_NOISES, PRIOR_SD), _ONE_SAMPLE
)


def default_candidates(people: People) -> list[Candidate]:
    """Return the candidates for some data. A rule or model that the user names joins the first."""
    task = people.task
    if task == "hole":
        return HOLE
    if task == "catch":
        return _catch_candidates(people)
    if task == "red-green":
        # The search starts from the authors' noise, since our default was chosen on smith2017.
        return usual_candidates(task, PRESETS["smith2017"], HORIZON)
    return usual_candidates(task, task.default_model)


def _catch_candidates(people: People) -> list[Candidate]:
    if people.responses is None:
        # Means show only how wide the prior is beside the noise, so the noise is held.
        name = "the paper's model, with its prior refitted"
        return [Candidate(name, _WITH_PRIOR, (PRIOR_SD,), _ONE_SAMPLE)]
    name = "the model with an SD scale and motor noise"
    free = (*SMITH_VUL.free, SD_SCALE, MOTOR_SD)
    return [Candidate(name, _WITH_PRIOR, free, _ONE_SAMPLE), SMITH_VUL]
