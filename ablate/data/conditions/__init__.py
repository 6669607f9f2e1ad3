"""The audio to score in, other than clean: noisy, reverberant, or recorded in deployment."""

from pathlib import Path

READY_RECIPES = {file.stem: file for file in sorted(Path(__file__).with_name("recipes").glob("*.yaml"))}
