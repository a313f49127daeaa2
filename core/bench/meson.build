bench_sources = files('cases.c', 'check.c', 'inputs.c', 'live.c', 'step.c', 'stream.c', 'timing.c', 'trial.c')
