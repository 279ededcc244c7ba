"""Work given to this machine's cores or to SLURM. Nothing here knows of studies or projects."""
