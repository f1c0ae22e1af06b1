from .commands.audit import audit as audit
from .commands.compare import compare as compare
from .commands.evaluate import evaluate as evaluate
from .commands.export import export as export
from .commands.replicate import replicate as replicate
from .commands.score import score as score
from .commands.simulate import simulate as simulate
from .commands.train import train as train
from .commands.watch import watch as watch
from .data.datasets import load_people as load_people
from .envs.sb3 import make_sb3_vec_env as make_sb3_vec_env
from .envs.settings import Settings as Settings
from .errors import InputError as InputError
from .experiments.play import play as play
from .fitting.cross_validation import fit as fit
from .physics.model import InternalModel as InternalModel
from .physics.model_file import ModelFile as ModelFile
from .reports.comparison_report import write_report as write_report
from .sweeps.running import sweep as sweep
from .tasks.box.stimulus_file import read_stimuli as read_stimuli
from .tasks.box.stimulus_file import write_stimuli as write_stimuli
from .tasks.box.trial_set import TrialSet as TrialSet

__version__: str
