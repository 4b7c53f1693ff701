"""The Snakemake workflow for jobs that are too large for one machine."""
