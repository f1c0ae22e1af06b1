from .envs.sb3 import make_sb3_vec_env as make_sb3_vec_env
from .envs.settings import Settings as Settings
from .errors import InputError as InputError
from .human.datasets import load_people as load_people
from .physics.model import InternalModel as InternalModel
from .physics.model_file import ModelFile as ModelFile
from .studies.audit import audit as audit
from .studies.compare import compare as compare
from .studies.evaluate import evaluate as evaluate
from .studies.export import export as export
from .studies.fit import fit as fit
from .studies.play import play as play
from .studies.replicate import replicate as replicate
from .studies.reporting.comparison_report import write_report as write_report
from .studies.score import score as score
from .studies.simulate import simulate as simulate
from .studies.sweep import sweep as sweep
from .studies.train import train as train
from .studies.watch import watch as watch
from .trials.stimulus_file import read_stimuli as read_stimuli
from .trials.stimulus_file import write_stimuli as write_stimuli
from .trials.trial_set import TrialSet as TrialSet

__version__: str
