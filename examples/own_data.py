"""Score against a lab's own table. The trials here are simulated, and stand in for yours."""

import ballgym

simulated = ballgym.export("sprt:3", participants=20)
lab_table = simulated.responses.rename(columns={"participant": "Subject", "rt_ms": "Latency"})

people = ballgym.load_people(
    lab_table, simulated.stimuli, columns={"participant": "Subject", "rt_ms": "Latency"}
)
for agent in ("sprt:1", "sprt:3"):
    score = ballgym.score(agent, people)
    print(f"{agent}: RT r {score['rt_r']:.3f}, of a ceiling of {score['rt_ceiling']:.3f}")
print(score.tables["rt_quantiles"].round(1))
