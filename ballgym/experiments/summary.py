"""How a player did, beside a simple agent on the same trials and a published study."""

from typing import Any

import numpy as np
import pandas as pd

from ballgym.evaluation.running import evaluate_all
from ballgym.experiments.plan import StudyPlan
from ballgym.experiments.schedule import Schedule
from ballgym.physics.streams import Stream
from ballgym.scoring.behaviour import observe_choices
from ballgym.scoring.respondent import Respondent
from ballgym_agents.loading import open_agent
from ballgym_agents.roster import make_roster

_RIVAL_EPISODES = 20_000
_RIVAL_REPEATS = 200
_SHORTEST_RT_MS = 0.1  # An RT of 0 has no logarithm.


def summarise_sitting(
    plan: StudyPlan, schedule: Schedule, records: list[dict[str, Any]]
) -> pd.DataFrame:
    """Return the columns `who`, `accuracy` and `rt_ms`, or no table if no trial was scored."""
    scored = [index for index, record in enumerate(records) if record["phase"] == "test"]
    if not scored:
        return pd.DataFrame()
    responses = pd.DataFrame([records[index] for index in scored])
    seen = plan.study.stimuli.take(schedule.rows[scored])

    keywords = {"task": plan.study.task, "trials": seen}
    roster = make_roster([open_agent(plan.method.rival)], keywords, 0)
    (rival,) = evaluate_all(roster.players, roster.settings, _RIVAL_EPISODES, Stream(0, "evaluate"))
    player_ms = np.nan
    rival_ms = np.nan
    if plan.method.is_timed:
        player_ms = _geometric_mean(responses["rt_ms"])
        respondent = Respondent.of(roster.players[0])
        (behaviour,) = observe_choices([respondent], roster.settings, seen, 0, _RIVAL_REPEATS)
        rival_ms = _geometric_mean(behaviour.predictions()["rt_ms"])

    rows = [("you", responses["correct"].mean(), player_ms)]
    published = plan.procedure.published
    if published is not None:
        rows.append((published.who, published.accuracy, published.rt_ms))
    rows.append((f"{plan.method.rival_title} on your trials", rival.accuracy, rival_ms))
    return pd.DataFrame(rows, columns=["who", "accuracy", "rt_ms"])


def summary_in_words(summary: pd.DataFrame) -> pd.DataFrame:
    """Return a summary with its numbers as text, and with no RT column if nobody has an RT."""
    columns = {"": summary["who"], "accuracy": summary["accuracy"].map("{:.0%}".format)}
    has_rt = summary["rt_ms"].notna()
    if has_rt.any():
        columns["RT"] = summary["rt_ms"].map("{:,.0f} ms".format).where(has_rt, "")
    return pd.DataFrame(columns)


def _geometric_mean(rts_ms: "pd.Series[float]") -> float:
    """Return the geometric mean of the RTs. Time-outs, which are NaN, are left out."""
    return float(np.exp(np.log(rts_ms.clip(lower=_SHORTEST_RT_MS)).mean()))
