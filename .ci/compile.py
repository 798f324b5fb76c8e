"""Compile the kernels once. Otherwise pytest's workers, and the servers that they start, would each do so."""

from dateline import Engine
from dateline.demo.newspaper import generate
from dateline.server.runtime.warming import warm_up

warm_up()
engine, paper = Engine(), generate(days=2, sessions_per_day=500, seed=1)
engine.publish(paper.articles)
engine.observe(paper.reads)
engine.refresh(["default", "whole-t"])
engine.near(paper.reads[-1].place or "Leeds")
