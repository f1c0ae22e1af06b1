"""The likelihood of every choice and response time, with parameters for each person."""
