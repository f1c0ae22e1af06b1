"""Score two agents against a lab's own table of trials."""

import ballgym

# These simulated trials stand in for yours. Like most labs' tables, they have their own headers.
simulated = ballgym.export("sprt:3", participants=20)
lab_table = simulated.responses.rename(columns={"participant": "Subject", "rt_ms": "Latency"})

# Say which of your headers is which of ballgym's columns.
headers = {"participant": "Subject", "rt_ms": "Latency"}
people = ballgym.load_people(lab_table, simulated.stimuli, columns=headers)

for agent in ("sprt:1", "sprt:3"):
    score = ballgym.score(agent, people)
    print(f"{agent}: RT r {score['rt_r']:.3f}, of a ceiling of {score['rt_ceiling']:.3f}")

# The quantiles of people's response times, beside those of the last agent.
print(score.tables["rt_quantiles"].round(1))
